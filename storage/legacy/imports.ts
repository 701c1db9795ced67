import type { TranscriptEntry } from "../../machines/transcript.ts";
import { deletedImportKey } from "../agent/erasing.ts";
import type { Session } from "../agent/sessions.ts";
import type { AgentStore } from "../agent/store.ts";
import { appendImported, Merge, noteImported, type Window } from "./merge.ts";
import type { Scratch } from "./scratch.ts";
import type { Sink } from "./transcript.ts";

type Counter = "inputTokens" | "outputTokens" | "contextTokens" | "compactionCount";

export interface LegacyTranscript {
  sessionId: string;
  /** What a report calls it. For a file, that is its path. */
  name: string;
  /** Whatever is appended beyond this is left for the next import. With 0 there is nothing to read. */
  bytes: number;
  startedAt?: number;
  endedAt?: number;
}

/** A row of one of OpenClaw's stores, in our terms. */
export interface LegacySession extends Pick<Session, "key" | "origin" | "lastRoute" | "overrides" | Counter> {
  current: LegacyTranscript;
  /** Those that it had before, oldest first. */
  ended: LegacyTranscript[];
  updatedAt: number;
  startedAt?: number;
  lastInteractionAt: number;
}

/** Gives a transcript's events to the sink, and returns how many there were. */
export type ReadEvents = (transcript: LegacyTranscript, sink: Sink) => Promise<number>;

/**
 * `changed`: it went on in OpenClaw after its import. `kept`: OpenClaw has more of it, but it has been used here, so
 * that is added and nothing is replaced.
 */
export type Standing = "new" | "changed" | "current" | "kept";

interface Earlier {
  sessionId: string;
  updatedAt: number;
  bytes: number;
  firstId: number;
  lastId: number;
  firstAsideId: number;
}

const NEW_SESSION: TranscriptEntry = { role: "reset", reason: "OpenClaw began a new session" };
/** After a merge no range of IDs holds the import alone, and every entry counts as use. */
const NO_RANGE = { firstId: 0, lastId: -1 };

/** OpenClaw's sessions in one agent's database, and what is known of where they came from. */
export class Imports {
  constructor(private readonly store: AgentStore) {}

  standing({ key, current: { sessionId, bytes }, updatedAt }: LegacySession): Standing {
    if (!this.store.sessions.get(key)) return "new";
    const earlier = this.#earlier(key);
    if (!earlier) return "kept";
    const isSame = sessionId === earlier.sessionId;
    const isNewer =
      updatedAt > earlier.updatedAt || (isSame && updatedAt === earlier.updatedAt && bytes !== earlier.bytes);
    // A transcript that has since been deleted must not take its copy with it.
    if (!isNewer || (isSame && bytes === 0 && earlier.bytes > 0)) return "current";
    const sql = `SELECT 1 FROM messages WHERE session_key = ? UNION ALL SELECT 1 FROM transcript WHERE session_key = ? AND id > ?`;
    return this.store.db.get(sql, key, key, earlier.lastId) ? "kept" : "changed";
  }

  /** Whether an operator or retention has deleted any of it since its import. It is then never imported again. */
  wasDeleted(key: string): boolean {
    return this.#earlier(deletedImportKey(key)) !== undefined;
  }

  noteDeleted(key: string): void {
    this.store.erasing.noteDeletedImport(key);
  }

  /** How many events the current transcript has, and how many of them are really in the database. */
  async compare(
    { key, current }: LegacySession,
    read: ReadEvents,
    scratch: Scratch,
  ): Promise<{ events: number; stored: number }> {
    const sql = "SELECT count(*) AS count FROM legacy_entries WHERE session_key = ? AND id >= ?";
    let stored = this.store.db.get<{ count: number }>(sql, key, this.#earlier(key)?.firstAsideId ?? 0)?.count ?? 0;
    noteImported(this.store, scratch, key);
    const entry: Sink["entry"] = (at, { role }) => (stored += scratch.takeStored(at, role) === undefined ? 0 : 1);
    return { events: await read(current, { entry, aside: () => undefined }), stored };
  }

  /** Writes a `new` or `changed` session in one transaction, and returns how many events it had. */
  write(session: LegacySession, read: ReadEvents): Promise<number> {
    return this.#inTransaction(async () => {
      let events = 0;
      for (const transcript of this.#outstanding(session)) events += await this.#append(session, transcript, read);
      return events;
    });
  }

  /** Adds to a `kept` session what it lacks, in one transaction, and returns how many entries that was. */
  merge(session: LegacySession, read: ReadEvents, scratch: Scratch): Promise<number> {
    const { sessions, transcript: entries } = this.store;
    const { key } = session;
    return this.#inTransaction(async () => {
      const here = sessions.get(key);
      if (!here) throw new Error("is no longer in the database");
      const isFirst = this.#earlier(key) === undefined;
      const merge = new Merge(this.store, scratch, here);
      for (const transcript of this.#outstanding(session)) await this.#mergeOne(session, transcript, read, merge);
      const window = merge.finish();
      const [older, newer] = session.lastInteractionAt > here.lastInteractionAt ? [here, session] : [session, here];
      sessions.save({
        ...here,
        ...window,
        origin: newer.origin ?? older.origin,
        lastRoute: newer.lastRoute ?? older.lastRoute,
        lastInteractionAt: newer.lastInteractionAt,
        // What an earlier import brought may have been switched off here.
        overrides: isFirst || newer === session ? { ...older.overrides, ...newer.overrides } : here.overrides,
        windowTurns: entries.userTurnsFrom(key, window.windowStart),
        contextTokens: merge.added > 0 ? 0 : here.contextTokens,
      });
      return merge.added;
    });
  }

  /** Leaves the syncing of many small transactions to `settle`. A power cut before that only undoes whole sessions. */
  deferSync(): void {
    this.store.db.run("PRAGMA synchronous = NORMAL");
  }

  settle(): void {
    this.store.db.get("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  /** Whether the store was imported to its end when it had this fingerprint. */
  isDone(file: string, fingerprint: string): boolean {
    const sql = "SELECT 1 FROM legacy_stores WHERE file = ? AND fingerprint = ?";
    return this.store.db.get(sql, file, fingerprint) !== undefined;
  }

  markDone(file: string, fingerprint: string): void {
    this.store.db.run("INSERT OR REPLACE INTO legacy_stores VALUES (?, ?)", file, fingerprint);
  }

  /** Unlike `atomically` this may wait, so that process signals are handled. Nothing else uses the import's connection. */
  async #inTransaction<T>(work: () => Promise<T>): Promise<T> {
    const { db } = this.store;
    db.run("BEGIN IMMEDIATE");
    try {
      const result = await work();
      db.run("COMMIT");
      return result;
    } catch (error) {
      try {
        db.run("ROLLBACK");
      } catch {
        // After a full disk, SQLite has already rolled back.
      }
      throw error;
    }
  }

  /**
   * The transcript that the last import ended in, and those after it. After a rewind a copy of that transcript has
   * taken its place, and is noted as standing for it.
   */
  #outstanding({ key, ended, current }: LegacySession): LegacyTranscript[] {
    const all = [...ended, current];
    const earlier = this.#earlier(key);
    const last = all.findIndex(({ sessionId }) => sessionId === earlier?.sessionId);
    if (!earlier || last >= 0) return all.slice(Math.max(0, last));
    const later = ended.filter(({ endedAt = Infinity }) => endedAt > earlier.updatedAt);
    const { sessionId, bytes, startedAt = Infinity } = later[0] ?? current;
    if (bytes > 0 && startedAt < earlier.updatedAt)
      this.store.db.run("UPDATE legacy_sessions SET session_id = ? WHERE key = ?", sessionId, key);
    return [...later, current];
  }

  /** A longer copy of a transcript replaces the earlier one. One that OpenClaw began afresh goes after it. */
  async #append(session: LegacySession, transcript: LegacyTranscript, read: ReadEvents): Promise<number> {
    const { db, sessions, transcript: entries } = this.store;
    const { key } = session;
    const earlier = this.#earlier(key);
    let nextId = db.lastId("transcript") + 1;
    if (earlier?.sessionId === transcript.sessionId)
      db.run("DELETE FROM transcript WHERE session_key = ? AND id >= ?", key, earlier.firstId);
    else if (earlier) {
      const at = transcript.startedAt ?? session.lastInteractionAt;
      entries.append(key, { id: nextId++, at, turn: null, entry: NEW_SESSION });
    }

    const firstId = nextId;
    let window: Window = { windowStart: firstId, summaryId: null };
    let { startedAt } = session;
    const { aside, firstAsideId } = this.#asides(key, transcript);
    const events = await read(transcript, {
      aside,
      entry: (at, entry, keptId) => {
        const id = nextId++;
        window = appendImported(this.store, key, { id, at, entry }, keptId) ?? window;
        startedAt = entry.role === "reset" ? Math.max(at, startedAt ?? 0) : (startedAt ?? at);
        return id;
      },
    });

    const windowTurns = entries.userTurnsFrom(key, window.windowStart);
    sessions.save({ ...session, ...window, windowTurns, startedAt: startedAt ?? session.lastInteractionAt });
    this.#note(session, transcript, { firstId, lastId: nextId - 1, firstAsideId });
    return events;
  }

  async #mergeOne(session: LegacySession, transcript: LegacyTranscript, read: ReadEvents, merge: Merge): Promise<void> {
    const earlier = this.#earlier(session.key);
    let beginsAfresh = earlier !== undefined && earlier.sessionId !== transcript.sessionId;
    const { aside, firstAsideId } = this.#asides(session.key, transcript);
    await read(transcript, {
      aside,
      entry(at, entry, keptId) {
        // A transcript whose first entry is here already is a copy of the last one, and no new start.
        const found = merge.find(at, entry);
        if (beginsAfresh && found === undefined) merge.add(at, NEW_SESSION);
        beginsAfresh = false;
        return found ?? merge.add(at, entry, keptId);
      },
    });
    this.#note(session, transcript, { ...NO_RANGE, firstAsideId });
  }

  /** Makes room for a transcript's lines that are not part of the conversation. */
  #asides(key: string, { sessionId }: LegacyTranscript): Pick<Sink, "aside"> & Pick<Earlier, "firstAsideId"> {
    const { db } = this.store;
    const earlier = this.#earlier(key);
    if (earlier?.sessionId === sessionId)
      db.run("DELETE FROM legacy_entries WHERE session_key = ? AND id >= ?", key, earlier.firstAsideId);
    return {
      firstAsideId: db.lastId("legacy_entries") + 1,
      aside: (line) => void db.run("INSERT INTO legacy_entries (session_key, line) VALUES (?, ?)", key, line),
    };
  }

  #note(
    { key, updatedAt }: LegacySession,
    { sessionId, bytes }: LegacyTranscript,
    { firstId, lastId, firstAsideId }: Pick<Earlier, "firstId" | "lastId" | "firstAsideId">,
  ): void {
    const sql = "INSERT OR REPLACE INTO legacy_sessions VALUES (?, ?, ?, ?, ?, ?, ?)";
    this.store.db.run(sql, key, sessionId, updatedAt, bytes, firstId, lastId, firstAsideId);
  }

  #earlier(key: string): Earlier | undefined {
    const sql = `SELECT session_id AS sessionId, updated_at AS updatedAt, bytes, first_id AS firstId, last_id AS lastId,
                   first_aside_id AS firstAsideId
                 FROM legacy_sessions WHERE key = ?`;
    return this.store.db.get(sql, key);
  }
}
