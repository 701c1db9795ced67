import type { Database } from "../database.ts";

export interface HistoryLine {
  id: number;
  sessionKey: string | null;
}

/** For each room and thread, the messages that triggered no run and that its next turn will be shown. */
export class PendingHistory {
  constructor(private readonly db: Database) {}

  /** Oldest first, each with the session of its message. A line can outlast its message. */
  lines(source: string): HistoryLine[] {
    const sql = `SELECT message_id AS id, session_key AS sessionKey FROM pending_history h
                 LEFT JOIN messages ON id = message_id WHERE h.source = ? ORDER BY message_id`;
    return this.db.all(sql, source);
  }

  add(source: string, messageId: number): void {
    this.db.run("INSERT OR IGNORE INTO pending_history (source, message_id) VALUES (?, ?)", source, messageId);
  }

  remove(source: string, messageId: number): void {
    this.db.run("DELETE FROM pending_history WHERE source = ? AND message_id = ?", source, messageId);
  }
}
