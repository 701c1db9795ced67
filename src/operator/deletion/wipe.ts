import type { ChannelRegistry } from "../../../channels/registry.ts";
import type { Environment } from "../../../channels/contract.ts";
import type { Incoming, Sender } from "../../../machines/message.ts";
import type { Database } from "../../../storage/database.ts";
import { readMembership } from "../../../storage/replica/membership.ts";
import { emptyLog, rewrite } from "../../../storage/rewrite.ts";
import type { Deletion, Leftovers } from "../../../storage/shared/deletions.ts";
import { reviseUnstored, type Unstored, unstoredFile } from "../../../storage/unstored.ts";
import { inboxesOf } from "../../agent/media/inbox.ts";
import type { Clock } from "../../clock.ts";
import { enabledAccounts } from "../../config/accounts.ts";
import { isInside } from "../../config/paths.ts";
import type { Config } from "../../config/schema.ts";
import type { Stores } from "../../decisions/stores.ts";
import { messageOf } from "../../errors.ts";
import { senderDigest, sessionDigest } from "../../inbound/deleted.ts";
import type { Log } from "../../log.ts";
import type { Unreached } from "./copies.ts";
import { removeUploads } from "./uploads.ts";

export interface WipePorts {
  stores: Stores;
  setups: { current: { config: Config; env: Environment; channels: ChannelRegistry } };
  clock: Clock;
  log: Log;
  /** Set for a copy inside a state directory. The folders that the config names elsewhere are the original's. */
  isKeptCopy?: boolean;
}

const BEING_READ = "another process is reading it, and until that ends its write-ahead log keeps what was deleted";

/** Removes what deletions leave in one state directory once their rows are gone. */
export class Wiper {
  /** For each database, the deletions that it has been rewritten after. Another try then only empties its log. */
  readonly #rewritten = new Map<Database, string>();
  /** Resolves when no thread is rewriting a database. */
  idle: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly ports: WipePorts,
    private readonly signal: AbortSignal,
  ) {}

  /** Returns what has to be tried again. */
  async wipe(deletions: Deletion[]): Promise<Unreached[]> {
    const { stores } = this.ports;
    const all = deletions.map(({ leftovers }) => leftovers);
    const left: Unreached[] = [];
    const attempt = async (path: string, work: () => Promise<void>): Promise<void> => {
      this.signal.throwIfAborted();
      await work().catch((error: unknown) => left.push({ path, why: messageOf(error) }));
    };
    const agents = stores
      .openAll()
      .filter((store) => all.some(({ agentId }) => (agentId ?? store.agentId) === store.agentId));
    for (const { agentId } of agents)
      for (const inbox of this.#inboxesOf(agentId))
        await attempt(inbox, () => removeUploads(inbox, ofAgent(all, agentId)));
    await attempt(stores.stateDir, () => this.#discardSent(all.flatMap(({ sends }) => sends)));
    await attempt(unstoredFile(stores.stateDir), () => reviseUnstored(stores.stateDir, (line) => this.#unstored(line)));

    const senders = new Set(all.flatMap((leftovers) => leftovers.senders));
    const batch = deletions.map(({ id }) => id).join();
    for (const store of [...agents, stores.shared].filter(({ db }) => !stores.health.isDamaged(db))) {
      await attempt(store.db.file, async () => {
        if ("erasing" in store) store.erasing.forgetSenders(senders);
        await this.#rewrite(store.db, batch);
      });
    }
    return left;
  }

  async #rewrite(db: Database, batch: string): Promise<void> {
    // A cluster's gateway leaves it at the first write that its copy turns away.
    const inThread = readMembership(this.ports.stores.stateDir) === undefined;
    const isRewritten = this.#rewritten.get(db) === batch;
    if (!isRewritten) this.ports.log.info(`rewriting ${db.file} after a deletion. Writes to it wait meanwhile`);
    const rewriting = isRewritten ? undefined : rewrite(db, { inThread });
    this.idle = Promise.allSettled([rewriting]);
    await rewriting;
    this.#rewritten.set(db, batch);
    if (!(await emptyLog(db, this.signal))) throw new Error(BEING_READ);
  }

  #inboxesOf(agentId: string): string[] {
    const { setups, stores, isKeptCopy } = this.ports;
    const inboxes = inboxesOf(setups.current.config, stores.stateDir, agentId);
    return [inboxes.inWorkspace, inboxes.private].filter((inbox) => !isKeptCopy || isInside(stores.stateDir, inbox));
  }

  async #discardSent(sends: Leftovers["sends"]): Promise<void> {
    const { setups, stores, log } = this.ports;
    const { config, channels, env } = setups.current;
    for (const account of enabledAccounts(config, channels, env)) {
      const keys = sends.flatMap(({ channel, key }) => (channel === account.channel ? key : []));
      const context = { accountId: account.id, settings: account.merged(), env: account.variables(env), log };
      if (keys.length > 0)
        await channels
          .get(account.channel)
          ?.discardFiles?.({ ...context, stateDir: stores.stateDir, commands: [] }, keys);
    }
  }

  #unstored(line: Unstored): Unstored | undefined {
    const { stores, clock } = this.ports;
    const { receivedAt, sessionKey, message } = line;
    const wasDeleted = (digest: string): boolean =>
      receivedAt <= (stores.shared.deletions.deletedAt(digest, clock.now()) ?? -1);
    const isForgotten = (sender: Sender | undefined): boolean =>
      [sender?.id ?? [], sender?.aliases ?? []].flat().some((id) => wasDeleted(senderDigest(message.channel, id)));
    if (wasDeleted(sessionDigest(sessionKey)) || isForgotten(message.sender)) return undefined;
    const quotesThem = isForgotten(message.ReplyToSender);
    const recent = message.recent?.filter(({ sender }) => !isForgotten(sender));
    if (!quotesThem && recent?.length === message.recent?.length) return line;
    const noQuote: Partial<Incoming> = {
      ReplyToBody: undefined,
      ReplyToSender: undefined,
      ReplyToAttachments: undefined,
    };
    return { ...line, message: { ...message, recent, ...(quotesThem && noQuote) } };
  }
}

function ofAgent(all: Leftovers[], agentId: string): Pick<Leftovers, "folders" | "looseFiles"> {
  return {
    folders: all.flatMap(({ folders }) => folders.filter((folder) => folder.agentId === agentId)),
    looseFiles: all.flatMap(({ looseFiles }) => looseFiles.filter((file) => file.agentId === agentId)),
  };
}
