import type { SessionEvent } from "../../machines/session/events.ts";
import { type Database, fromJson } from "../database.ts";

/** `rebuilt` is the host's own note: the session began afresh from this entry's checkpoint. */
export type JournalEvent = SessionEvent | { type: "rebuilt"; at: number };

export interface JournalEntry {
  id: number;
  /** The snapshot format that the event was applied to. */
  version: number;
  event: JournalEvent;
  /** The snapshot before the event, if the session was idle. */
  checkpoint: string | null;
}

const OF_SESSION = "FROM journal WHERE session_key = ? AND version <= ? AND id < ?";

/** Every event that a session took, in order. Events hold IDs and small facts, never message text. */
export class Journal {
  constructor(private readonly db: Database) {}

  append(sessionKey: string, { id, version, event, checkpoint }: JournalEntry): void {
    const sql = "INSERT INTO journal (id, session_key, version, event, checkpoint) VALUES (?, ?, ?, ?, ?)";
    this.db.run(sql, id, sessionKey, version, JSON.stringify(event), checkpoint);
  }

  lastAt(sessionKey: string): number | undefined {
    const sql = "SELECT event ->> 'at' AS at FROM journal WHERE session_key = ? ORDER BY id DESC LIMIT 1";
    return this.db.get<{ at: number }>(sql, sessionKey)?.at;
  }

  /** The entries up to `before`, from the first checkpoint on, or from the last one that leaves at least `latest` of them. */
  replayable(sessionKey: string, version: number, latest?: number, before = Number.MAX_SAFE_INTEGER): JournalEntry[] {
    const idOf = (rest: string, ...values: number[]): number | undefined =>
      this.db.get<{ id: number }>(`SELECT id ${OF_SESSION} ${rest}`, sessionKey, version, before, ...values)?.id;
    const oldestWanted = latest && idOf("ORDER BY id DESC LIMIT 1 OFFSET ?", latest - 1);
    const start =
      (oldestWanted && idOf("AND checkpoint NOT NULL AND id <= ? ORDER BY id DESC LIMIT 1", oldestWanted)) ||
      idOf("AND checkpoint NOT NULL ORDER BY id LIMIT 1");
    if (start === undefined) return [];
    const sql = `SELECT id, version, event, checkpoint ${OF_SESSION} AND id >= ? ORDER BY id`;
    const rows = this.db.all<Omit<JournalEntry, "event"> & { event: string }>(sql, sessionKey, version, before, start);
    return rows.map((row) => ({ ...row, event: fromJson(row.event) }));
  }
}
