import { findFresh, freshKeyStarts, lastFreshMessage } from "../../storage/agent/fresh-sessions.ts";
import { findOld, type OldRows, type PrunedTable } from "../../storage/agent/pruning.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { inboxesOf, pruneInbox } from "../agent/media/inbox.ts";
import { type Clock, sleep } from "../clock.ts";
import type { Config } from "../config/schema.ts";
import { getOrCreate } from "../config/setting.ts";
import { parseDuration } from "../config/times.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import { scopeOfRow } from "../decisions/scope-keys.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf } from "../errors.ts";
import { DEDUPE_MS } from "../inbound/dedupe.ts";
import { RefusalQuota } from "../inbound/refusals.ts";
import type { Log } from "../log.ts";
import { deleteOldEntries } from "./deletion/old-entries.ts";
import { deleteSpentSession } from "./deletion/spent-session.ts";

const DAY_MS = 24 * 60 * 60_000;
const FIRST_SWEEP_MS = 5 * 60_000;
const BETWEEN_SWEEPS_MS = 60 * 60_000;
const BETWEEN_SLICES_MS = 10;
const SLICE_ROWS = 200;

export function retentionDays({ retention }: Config): Record<PrunedTable, number> {
  const { fateDays = 30, journalDays = 7, transcriptDays = Infinity } = retention ?? {};
  // They hold the same words as a transcript.
  const days = Math.min(fateDays, transcriptDays);
  return { outbox: days, messages: days, tasks: days, journal: journalDays };
}

/** How long the sessions of fresh runs keep their transcripts. Unset is for ever. */
function freshRetentionMs({ cron }: Config): number | undefined {
  const written = cron?.sessionRetention ?? "24h";
  return (written !== false && parseDuration(written, "h")) || undefined;
}

export interface PrunerPorts {
  config(): Config;
  stores: Stores;
  reader: Reader;
  writer: Writer;
  clock: Clock;
  log: Log;
}

export function prune(scope: Scope, rows: OldRows): void {
  scope.records.push({ type: "pruned", rows });
}

/** Deletes old received files, fates, sends, and journal and transcript entries, a few rows to a commit so that no message waits for it. */
export class Pruner {
  readonly #stopping = new AbortController();

  constructor(private readonly ports: PrunerPorts) {}

  start(): void {
    this.#sweepForever().catch(() => {});
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** Ends only by rejecting, when it is stopped. */
  async #sweepForever(): Promise<never> {
    const { signal } = this.#stopping;
    const complain = (error: unknown): void => {
      if (!signal.aborted) this.ports.log.warn(`Could not prune what is past its retention: ${messageOf(error)}`);
    };
    for (let pauseMs = FIRST_SWEEP_MS; ; pauseMs = BETWEEN_SWEEPS_MS) {
      await sleep(this.ports.clock, pauseMs, signal);
      await Promise.all([...this.#sweepInboxes(), this.#sweepStores()].map((sweep) => sweep.catch(complain)));
    }
  }

  #sweepInboxes(): Promise<void>[] {
    const { stores, clock } = this.ports;
    const config = this.ports.config();
    const { inboxDays = 30, transcriptDays = Infinity } = config.retention ?? {};
    const cutoff = clock.now() - Math.min(inboxDays, transcriptDays) * DAY_MS;
    const inboxes = stores.agents().map(({ agentId }) => inboxesOf(config, stores.stateDir, agentId));
    const folders = new Set(inboxes.flatMap((pair) => [pair.inWorkspace, pair.private]));
    return [...folders].map((folder) => pruneInbox(folder, cutoff));
  }

  async #sweepStores(): Promise<void> {
    await this.ports.reader.read("own", () => this.#sweep());
  }

  async #sweep(): Promise<void> {
    const { stores, writer, clock } = this.ports;
    const tables = Object.entries(retentionDays(this.ports.config())) as [PrunedTable, number][];
    for (const store of stores.agents()) {
      if (stores.health.isDamaged(store.db)) continue;
      for (const [table, days] of tables) {
        const cutoff = clock.now() - days * DAY_MS;
        for (let next: number | undefined = 0; next !== undefined;) {
          const { found, lastId } = findOld(store.db, table, { afterId: next, size: SLICE_ROWS, cutoff });
          const due = found.map((rows) => this.#withoutLastFresh(store, rows)).filter(({ ids }) => ids.length > 0);
          await Promise.all(due.map((rows) => writer.request(scopeOfRow(store.agentId, rows), prune, rows)));
          next = lastId;
          await this.#pause();
        }
      }
      await this.#sweepRefusals(store);
      await this.#sweepTranscripts(store);
      await this.#sweepFreshSessions(store);
    }
  }

  /** Nothing else shows that a session was made for fresh runs, so its last message goes only with it. */
  #withoutLastFresh({ db, agentId }: AgentStore, rows: OldRows): OldRows {
    const { table, sessionKey, ids } = rows;
    if (table !== "messages" || sessionKey === null || freshRetentionMs(this.ports.config()) === undefined) return rows;
    const last = lastFreshMessage(db, agentId, sessionKey);
    return { ...rows, ids: ids.filter((id) => id !== last) };
  }

  async #sweepFreshSessions({ db, agentId }: AgentStore): Promise<void> {
    const { writer, clock } = this.ports;
    const keptMs = freshRetentionMs(this.ports.config());
    if (keptMs === undefined) return;
    const ofEntries = clock.now() - keptMs;
    const ofMessages = clock.now() - retentionDays(this.ports.config()).messages * DAY_MS;
    for (const start of freshKeyStarts(agentId)) {
      for (let afterKey = start; ; await this.#pause()) {
        const { found, lastKey } = findFresh(db, { start, afterKey, size: SLICE_ROWS });
        if (lastKey === undefined) break;
        await Promise.all(
          found.map(async ({ key, firstEntryAt, lastMessageAt }) => {
            if ((firstEntryAt ?? Infinity) < ofEntries) await this.#deleteEntries(key, ofEntries);
            if (lastMessageAt < ofMessages) await writer.request(key, deleteSpentSession, { cutoff: ofMessages });
          }),
        );
        afterKey = lastKey;
      }
    }
  }

  async #deleteEntries(key: string, cutoff: number): Promise<void> {
    while (await this.ports.writer.request(key, deleteOldEntries, { cutoff })) await this.#pause();
  }

  #pause(): Promise<void> {
    return sleep(this.ports.clock, BETWEEN_SLICES_MS, this.#stopping.signal);
  }

  /** It goes by session, since an imported transcript has old entries under new IDs. */
  async #sweepTranscripts({ erasing }: AgentStore): Promise<void> {
    const { clock } = this.ports;
    const days = this.ports.config().retention?.transcriptDays;
    if (days === undefined) return;
    const cutoff = clock.now() - days * DAY_MS;
    for (let next: string | undefined = ""; next !== undefined; await this.#pause()) {
      const { keys, lastKey } = erasing.withOldEntries(next, SLICE_ROWS, cutoff);
      await Promise.all(keys.map((key) => this.#deleteEntries(key, cutoff)));
      next = lastKey;
    }
  }

  /** A decision limits only its own session's refusals, and every stranger may have a session of their own. */
  async #sweepRefusals({ messages }: AgentStore): Promise<void> {
    const { writer, clock } = this.ports;
    const quota = new RefusalQuota();
    for (let next = Number.MAX_SAFE_INTEGER; ;) {
      const { found, nextId } = messages.refusalsBefore(next, SLICE_ROWS);
      const bySession = new Map<string, number[]>();
      for (const { id, sessionKey } of quota.surplus(found, clock.now() - DEDUPE_MS))
        getOrCreate(bySession, sessionKey, () => []).push(id);
      await Promise.all(
        [...bySession].map(([sessionKey, ids]) =>
          writer.request(sessionKey, prune, { table: "messages", sessionKey, ids }),
        ),
      );
      if (nextId === undefined) return;
      next = nextId;
      await this.#pause();
    }
  }
}
