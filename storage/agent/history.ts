import type { Database } from "../database.ts";

/** For each room and thread, the messages that triggered no run and that its next turn will be shown. */
export class PendingHistory {
  constructor(private readonly db: Database) {}

  /** Keeps only the newest `limit`. */
  add(source: string, messageId: number, limit: number): void {
    this.db.run("INSERT OR IGNORE INTO pending_history (source, message_id) VALUES (?, ?)", source, messageId);
    this.db.run(
      `DELETE FROM pending_history WHERE source = ? AND message_id <=
         (SELECT message_id FROM pending_history WHERE source = ? ORDER BY message_id DESC LIMIT 1 OFFSET ?)`,
      source,
      source,
      limit,
    );
  }

  /** Removes and returns the entries from before a message, oldest first. */
  take(source: string, beforeId: number): number[] {
    const sql = "DELETE FROM pending_history WHERE source = ? AND message_id < ? RETURNING message_id AS id";
    const ids = this.db.all<{ id: number }>(sql, source, beforeId).map((row) => row.id);
    // On a cluster, a line that another session took can come back with a room's copy, after its message has gone.
    const exists = (id: number): boolean => this.db.get("SELECT 1 FROM messages WHERE id = ?", id) !== undefined;
    return ids.filter(exists).sort((a, b) => a - b);
  }
}
