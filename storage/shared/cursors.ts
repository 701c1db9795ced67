import type { Database } from "../database.ts";

/** Where each channel account has read up to. Only its adapter knows what a cursor means. */
export class Cursors {
  constructor(private readonly db: Database) {}

  get(channel: string, accountId: string): string | undefined {
    const sql = "SELECT cursor FROM cursors WHERE channel = ? AND account_id = ?";
    return this.db.get<{ cursor: string }>(sql, channel, accountId)?.cursor;
  }

  save(channel: string, accountId: string, cursor: string): void {
    this.db.run(
      "INSERT OR REPLACE INTO cursors (channel, account_id, cursor) VALUES (?, ?, ?)",
      channel,
      accountId,
      cursor,
    );
  }
}
