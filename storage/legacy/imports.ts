import { deletedImportKey } from "../agent/erasing.ts";
import type { Session } from "../agent/sessions.ts";
import type { AgentStore } from "../agent/store.ts";
import type { LegacyEvent } from "./transcript.ts";

type Counter = "inputTokens" | "outputTokens" | "contextTokens" | "compactionCount";

/** A row of a legacy store, in our terms. */
export interface LegacySession extends Pick<Session, "key" | "origin" | "lastRoute" | "overrides" | Counter> {
  sessionId: string;
  updatedAt: number;
  startedAt?: number;
  lastInteractionAt: number;
}

/** `changed`: it went on in OpenClaw after its import. `kept`: it has been used here, so it is never replaced. */
export type Standing = "new" | "changed" | "current" | "kept";

interface Earlier {
  sessionId: string;
  updatedAt: number;
  bytes: number;
  firstId: number;
  lastId: number;
}

/** Legacy sessions in one agent's database, and what is known of where they came from. */
export class Imports {
  constructor(private readonly store: AgentStore) {}

  /** `bytes` is the size of the legacy transcript, or 0 if there is none. */
  standing({ key, sessionId, updatedAt }: LegacySession, bytes: number): Standing {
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

  /** How many events of the legacy transcript are really in the database. Unset if the session was never imported. */
  storedEvents(key: string): number | undefined {
    const sql = `SELECT (SELECT count(*) FROM transcript WHERE session_key = key AND id BETWEEN first_id AND last_id)
                      + (SELECT count(*) FROM legacy_entries WHERE session_key = key AND id >= first_aside_id) AS count
                 FROM legacy_sessions JOIN sessions USING (key) WHERE key = ?`;
    return this.store.db.get<{ count: number }>(sql, key)?.count;
  }

  /** Writes a `new` or `changed` session in one transaction, and returns how many events it had. */
  write(
    session: LegacySession,
    bytes: number,
    events: (firstId: number) => AsyncIterable<LegacyEvent>,
  ): Promise<number> {
    const { db, sessions, transcript } = this.store;
    const { key, sessionId, updatedAt } = session;
    return this.#inTransaction(async () => {
      this.#makeRoom(session);
      const firstId = db.lastId("transcript") + 1;
      const firstAsideId = db.lastId("legacy_entries") + 1;
      let window: { start: number; summaryId: number | null } = { start: firstId, summaryId: null };
      let { startedAt } = session;
      let count = 0;
      let nextId = firstId;
      for await (const event of events(firstId)) {
        count++;
        if ("aside" in event) {
          db.run("INSERT INTO legacy_entries (session_key, line) VALUES (?, ?)", key, event.aside);
          continue;
        }
        const { at, entry, windowStart } = event;
        const id = nextId++;
        transcript.append(key, { id, at, turn: null, entry });
        if (windowStart !== undefined) window = { start: windowStart, summaryId: entry.role === "reset" ? null : id };
        startedAt = entry.role === "reset" ? Math.max(at, startedAt ?? 0) : (startedAt ?? at);
      }

      sessions.save({
        ...session,
        startedAt: startedAt ?? session.lastInteractionAt,
        windowStart: window.start,
        summaryId: window.summaryId,
        windowTurns: transcript.userTurnsFrom(key, window.start),
      });
      const sql = "INSERT OR REPLACE INTO legacy_sessions VALUES (?, ?, ?, ?, ?, ?, ?)";
      db.run(sql, key, sessionId, updatedAt, bytes, firstId, nextId - 1, firstAsideId);
      return count;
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

  /** A longer copy of a transcript replaces the earlier one. One that OpenClaw began afresh goes after it. */
  #makeRoom({ key, sessionId, lastInteractionAt: at }: LegacySession): void {
    const { db, transcript } = this.store;
    const earlier = this.#earlier(key);
    if (!earlier) return;
    if (earlier.sessionId !== sessionId) {
      const entry = { role: "reset", reason: "OpenClaw began a new session" } as const;
      transcript.append(key, { id: db.lastId("transcript") + 1, at, turn: null, entry });
      return;
    }
    db.run("DELETE FROM transcript WHERE session_key = ? AND id >= ?", key, earlier.firstId);
    const sql = `DELETE FROM legacy_entries WHERE session_key = ?
                 AND id >= (SELECT first_aside_id FROM legacy_sessions WHERE key = ?)`;
    db.run(sql, key, key);
  }

  #earlier(key: string): Earlier | undefined {
    const sql = `SELECT session_id AS sessionId, updated_at AS updatedAt, bytes, first_id AS firstId, last_id AS lastId
                 FROM legacy_sessions WHERE key = ?`;
    return this.store.db.get(sql, key);
  }
}
