import { EventEmitter, once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { AccountContext, ChannelAdapter, ChannelDefinition, Environment } from "../../channels/contract.ts";
import type { ChannelRegistry } from "../../channels/registry.ts";
import { accountKey, type Attachment } from "../../machines/message.ts";
import { atMost } from "../clock.ts";
import type { Account } from "../config/accounts.ts";
import { type AccountRef, type ChannelHealth, Connection, type ConnectionOptions } from "./connection.ts";

export interface ConnectionsOptions extends Omit<ConnectionOptions, "channel" | "accountId" | "open"> {
  channels: ChannelRegistry;
  stateDir: string;
  commandsOf(account: Account): AccountContext["commands"];
  removed(account: AccountRef): void;
}

interface Opened {
  ref: AccountRef;
  /** The platform's keys that the adapter was built from. The shared keys are read afresh for each message instead. */
  keys: unknown[];
  env: NotedEnvironment;
  connection: Connection;
}

/** For a host that leaves some accounts to other gateways. Each is given by its `accountKey`. */
export interface Sharing {
  connects(account: string): boolean;
  standIn(account: string, adapter: ChannelAdapter): ChannelAdapter;
}

const CONNECT_WAIT_MS = 20_000;

const refOf = ({ channel, id }: Account): AccountRef => ({ channel, accountId: id });

/** A connection for each enabled account. One that fails leaves the others running. */
export class Connections {
  readonly #accounts = new Map<string, Opened>();
  readonly #health = new EventEmitter().setMaxListeners(0);
  #sharing: Sharing | undefined;

  constructor(private readonly options: ConnectionsOptions) {}

  /** Connects these accounts and no others. One whose platform keys and variables are unchanged stays as it is. */
  update(accounts: readonly Account[], env: Environment): void {
    const wanted = new Set(accounts.map((account) => accountKey(refOf(account))));
    for (const [key, { ref, connection }] of this.#accounts) {
      if (wanted.has(key)) continue;
      connection.stop();
      this.#accounts.delete(key);
      this.options.removed(ref);
    }
    for (const account of accounts) {
      const definition = this.options.channels.get(account.channel);
      if (definition) this.#connect(definition, account, account.variables(env));
    }
  }

  share(sharing: Sharing): void {
    this.#sharing = sharing;
  }

  /** Connects an account or has it stand by, whichever applies now. */
  review(account: string): void {
    const sharing = this.#sharing;
    const connection = this.#accounts.get(account)?.connection;
    if (sharing?.connects(account) === false) connection?.standBy((adapter) => sharing.standIn(account, adapter));
    else connection?.start();
  }

  stop(): void {
    for (const { connection } of this.#accounts.values()) connection.stop();
    this.#accounts.clear();
  }

  /** By `<channel>/<accountId>`. */
  snapshots(): [string, Connection["snapshot"]][] {
    return [...this.#accounts].map(([key, { connection }]) => [key, connection.snapshot]);
  }

  /** What sends for the account, while it can. */
  online(account: AccountRef): ChannelAdapter | undefined {
    return this.#accounts.get(accountKey(account))?.connection.online;
  }

  /** The account's adapter, connected or not. Rejects if the account is not configured or cannot be opened. */
  async #opened(account: AccountRef): Promise<ChannelAdapter> {
    const connection = this.#accounts.get(accountKey(account))?.connection;
    if (!connection) throw new Error(`The account ${accountKey(account)} is not configured`);
    return connection.opened();
  }

  /** Resolves with nothing if the adapter has no downloads. */
  async download(account: AccountRef, file: Attachment, signal: AbortSignal): Promise<Uint8Array | undefined> {
    // Work that a restart takes up begins before the accounts connect, and some adapters can download only once they have.
    await atMost(this.options.clock, CONNECT_WAIT_MS, async (late) => {
      const given = AbortSignal.any([signal, late]);
      while (!this.online(account)) await once(this.#health, "change", { signal: given });
    });
    return (await this.#opened(account)).download?.(file, signal);
  }

  #connect(definition: ChannelDefinition, account: Account, variables: Environment): void {
    const { stateDir } = this.options;
    const commands = this.options.commandsOf(account);
    const ref = refOf(account);
    const settings = account.merged();
    const keys = [commands, ...Object.keys(definition.settings.shape).map((name) => settings[name])];
    const known = this.#accounts.get(accountKey(ref));
    if (known && isDeepStrictEqual(known.keys, keys) && known.env.tryUpdate(variables)) return;
    known?.connection.stop();

    const env = new NotedEnvironment(variables);
    const log = this.options.log.child({ channel: ref.channel, account: ref.accountId });
    const open = (): Promise<ChannelAdapter> =>
      definition.open({ accountId: account.id, settings, env: env.variables, stateDir, commands, log });
    const healthChanged = (health: ChannelHealth): void => {
      this.options.healthChanged(health);
      this.#health.emit("change");
    };
    const connection = new Connection({ ...this.options, ...ref, log, open, healthChanged });
    this.#accounts.set(accountKey(ref), { ref, keys, env, connection });
    this.review(accountKey(ref));
  }
}

/** An adapter's variables. It notes which of them are read, so that a change to any other costs no reconnect. */
class NotedEnvironment {
  readonly variables: Environment;
  readonly #latest: Record<string, string | undefined>;
  readonly #read = new Set<string>();

  constructor(env: Environment) {
    this.#latest = { ...env };
    this.variables = new Proxy(this.#latest, {
      get: (latest, name: string) => (this.#read.add(name), latest[name]),
    });
  }

  /** Takes the new values, unless one that was read has changed. */
  tryUpdate(env: Environment): boolean {
    if ([...this.#read].some((name) => env[name] !== this.#latest[name])) return false;
    for (const name of Object.keys({ ...this.#latest, ...env })) this.#latest[name] = env[name];
    return true;
  }
}
