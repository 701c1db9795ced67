import type { ChannelDefinition, Environment } from "../channels/contract.ts";
import { ChannelRegistry } from "../channels/registry.ts";
import { webchat } from "../channels/webchat/definition.ts";
import { type StateLock, tryLockState } from "../storage/lock.ts";
import { Typing } from "./agent/display/typing.ts";
import { Runs } from "./agent/runs.ts";
import type { ConversationOwner, Runtime, Services } from "./agent/services.ts";
import { Setups } from "./agent/setups.ts";
import type { Tool } from "./agent/tools/tool.ts";
import { type Clock, systemClock } from "./clock.ts";
import { Account } from "./config/accounts.ts";
import { agentIds } from "./config/agents.ts";
import { enabledAccounts } from "./config/enabled-accounts.ts";
import { DEFAULT_ACCOUNT } from "./config/ids.ts";
import type { Config } from "./config/schema.ts";
import { UserError } from "./errors.ts";
import { Connections } from "./host/connections.ts";
import { Feed } from "./host/feed.ts";
import type { Host, HostFactory } from "./host/host.ts";
import { Ledger } from "./host/ledger.ts";
import { createLiveView, type LiveView } from "./host/live-view.ts";
import { localHost } from "./host/local-host.ts";
import { Pruner } from "./host/pruner.ts";
import { Stores } from "./host/stores.ts";
import { Webhooks } from "./host/webhooks.ts";
import { COMMAND_MENU } from "./inbound/commands/catalogue.ts";
import { Intake } from "./inbound/intake.ts";
import { Relay } from "./inbound/relay.ts";
import { type Log, silentLog } from "./log.ts";
import { Transmitter } from "./outbound/transmit.ts";
import { WEBCHAT } from "./routing/subject.ts";

export interface GatewayOptions {
  config: Config;
  stateDir: string;
  env: Environment;
  channels: readonly ChannelDefinition[];
  /** Replaces the models of the config. */
  runtime?: Runtime;
  /** Offered beside the MCP servers' tools. */
  tools?: readonly Tool[];
  owners?: readonly ConversationOwner[];
  /** By default, this process and SQLite. */
  host?: HostFactory;
  clock?: Clock;
  log?: Log;
}

export class StateInUseError extends UserError {
  override readonly name = "StateInUseError";

  constructor(stateDir: string) {
    super(`Another gateway is using ${stateDir}. Stop it first, or choose another directory with --state-dir.`);
  }
}

/**
 * Wires the stages together. Constructing one claims the state directory and opens its stores; nothing connects or
 * runs until `start`, so a command can also use it to change the stores of a gateway that is not running.
 */
export class Gateway {
  readonly services: Services;
  readonly host: Host;
  readonly intake: Intake;
  readonly live: LiveView;
  readonly webhooks = new Webhooks();
  readonly #lock: StateLock;
  readonly #typing: Typing;
  readonly #runs: Runs;
  readonly #pruner: Pruner;

  constructor(private readonly options: GatewayOptions) {
    const { config, stateDir, clock = systemClock, log = silentLog, host = localHost } = options;
    const lock = tryLockState(stateDir);
    if (!lock) throw new StateInUseError(stateDir);
    this.#lock = lock;
    try {
      this.live = createLiveView(config);
      const services = (this.services = this.#wire(clock, log));
      const relay = new Relay(services);
      this.#typing = new Typing(services);
      this.#runs = new Runs(services, this.#typing);
      this.#pruner = new Pruner(services);
      this.intake = new Intake(services, relay);
      this.host = host({ services, runs: this.#runs, relay });
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** Picks up what the last process left unfinished, and then connects the channels. */
  async start(): Promise<void> {
    const { stores, setups } = this.services;
    stores.openAll(agentIds(this.services.config()));
    setups.current.mcp.start();
    await this.host.start();
    this.#pruner.start();
    this.#connect();
  }

  /** Puts another config in force. Messages that were admitted before keep the one that they had. */
  reload(next: Config, env: Environment): void {
    const { stores, setups } = this.services;
    // The host is chosen at start-up.
    const config = { ...next, cluster: this.options.config.cluster };
    stores.openAll(agentIds(config));
    setups.replace(config, env);
    this.live.trigger.configChanged({ config });
    this.#connect();
  }

  /** Lets runs and sends that are nearly done finish. Messages that arrive meanwhile are stored for the next start. */
  async stop(): Promise<void> {
    await this.host.drain();
    await this.close();
  }

  /** Stops at once. This is as safe as `stop`, but a send in flight will be repeated. */
  async close(): Promise<void> {
    this.services.connections.stop();
    this.#pruner.stop();
    this.host.close();
    this.#runs.close();
    this.#typing.close();
    this.#lock.release();
    await this.services.setups.close();
  }

  #connect(): void {
    const { channels, setups } = this.services;
    const { config, env } = setups.current;
    this.host.connect([new Account(config, WEBCHAT, DEFAULT_ACCOUNT), ...enabledAccounts(config, channels, env)], env);
  }

  #wire(clock: Clock, log: Log): Services {
    const { options, live } = this;
    const { stateDir, owners = [] } = options;
    const config = (): Config => live.getSnapshot().context.config;
    const host = (): Host => this.host;
    const feed = new Feed();
    feed.on("fate", ({ verdict }) => live.trigger.fateReached(verdict));
    const toOperator = webchat(({ to, content, media }) =>
      feed.emit("reply", { sessionKey: to, text: content.text, media }),
    );
    const channels = new ChannelRegistry([...options.channels, toOperator]);
    const stores = new Stores(stateDir, clock, log);
    const ledger = new Ledger(feed);
    const base = { config, channels, stores, ledger, feed, clock, log };

    const connections = new Connections({
      ...base,
      stateDir,
      writer: () => host().writer,
      webhooks: this.webhooks,
      commands: COMMAND_MENU,
      receive: (messages) => this.intake.receive(messages),
      removed: (account) => live.trigger.channelRemoved(account),
      healthChanged: (health) => {
        live.trigger.channelChanged({ health });
        host().courier.connectionChanged(health.channel, health.accountId);
      },
    });
    const transmitter = new Transmitter({ ...base, connections });
    const setups = new Setups({ ...options, stores, clock, log });
    return {
      ...base,
      stateDir,
      connections,
      transmitter,
      setups,
      owners,
      get writer() {
        return host().writer;
      },
      get sessions() {
        return host().sessions;
      },
      get courier() {
        return host().courier;
      },
    };
  }
}
