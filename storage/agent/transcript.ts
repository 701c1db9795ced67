import type { TranscriptEntry } from "../../machines/transcript.ts";
import type { Database } from "../database.ts";
import { Files } from "./files.ts";

export interface StoredEntry {
  id: number;
  at: number;
  /** The message whose run wrote it. */
  turn: number | null;
  entry: TranscriptEntry;
}

type Row = Omit<StoredEntry, "entry"> & { entry: string };

const SELECT = "SELECT id, at, turn, entry FROM transcript";

/**
 * What was said in each session. Resets and compactions delete nothing: they move the model's window. Reading an
 * entry reads none of its files: each is read when its `data` is, so the database has to be open then.
 */
export class Transcript {
  readonly #files: Files;
  readonly #toEntry = (row: Row): StoredEntry => ({ ...row, entry: this.#files.entryIn(row.entry) });

  constructor(private readonly db: Database) {
    this.#files = new Files(db);
  }

  append(sessionKey: string, { id, at, turn, entry }: StoredEntry): void {
    const sql = "INSERT INTO transcript (id, session_key, at, turn, role, entry) VALUES (?, ?, ?, ?, ?, ?)";
    this.db.run(sql, id, sessionKey, at, turn, entry.role, this.#files.store(id, entry));
  }

  /** Writes a user entry anew: with its attachments once they are downloaded, or after an edit or a deletion. */
  complete(sessionKey: string, id: number, entry: TranscriptEntry): void {
    if (!this.db.get("SELECT 1 FROM transcript WHERE id = ? AND session_key = ?", id, sessionKey)) return;
    this.db.run("UPDATE transcript SET entry = ? WHERE id = ?", this.#files.replace(id, entry), id);
  }

  remove(sessionKey: string, ids: number[]): void {
    for (const id of ids) this.db.run("DELETE FROM transcript WHERE id = ? AND session_key = ?", id, sessionKey);
  }

  get(id: number): StoredEntry | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    return row && this.#toEntry(row);
  }

  /** Up to `limit` entries from `firstId` on, in order. */
  from(sessionKey: string, firstId: number, limit = -1): StoredEntry[] {
    // The plus and the cast hide the values from SQLite's planner, which would prepare this anew on every turn.
    const sql = `${SELECT} WHERE session_key = +? AND id >= ? ORDER BY id LIMIT CAST(? AS INTEGER)`;
    return this.db.all<Row>(sql, sessionKey, firstId, limit).map(this.#toEntry);
  }

  /** The last `limit` entries before `beforeId`, in order. */
  latest(sessionKey: string, limit: number, beforeId = Number.MAX_SAFE_INTEGER): StoredEntry[] {
    const sql = `${SELECT} WHERE session_key = ? AND id < ? ORDER BY id DESC LIMIT ?`;
    return this.db.all<Row>(sql, sessionKey, beforeId, limit).map(this.#toEntry).reverse();
  }

  lastWithRole(sessionKey: string, role: TranscriptEntry["role"]): StoredEntry | undefined {
    const sql = `${SELECT} WHERE session_key = ? AND role = ? ORDER BY id DESC LIMIT 1`;
    const row = this.db.get<Row>(sql, sessionKey, role);
    return row && this.#toEntry(row);
  }

  /** What a session's replies and summaries have cost in US dollars, as far as their prices were known. */
  costOf(sessionKey: string): number {
    const sql = `SELECT total(entry ->> '$.usage.cost') AS cost FROM transcript
      WHERE session_key = ? AND role IN ('assistant', 'compaction')`;
    return this.db.get<{ cost: number }>(sql, sessionKey)?.cost ?? 0;
  }

  userTurnsFrom(sessionKey: string, firstId: number): number {
    const sql = "SELECT count(*) AS count FROM transcript WHERE session_key = ? AND id >= ? AND role = 'user'";
    return this.db.get<{ count: number }>(sql, sessionKey, firstId)?.count ?? 0;
  }

  /** The entry that opens the `count`th user turn from the end. Read from the index alone. */
  userTurnFromEnd(sessionKey: string, count: number): number | undefined {
    const sql = "SELECT id FROM transcript WHERE session_key = ? AND role = 'user' ORDER BY id DESC LIMIT 1 OFFSET ?";
    return this.db.get<{ id: number }>(sql, sessionKey, count - 1)?.id;
  }
}
