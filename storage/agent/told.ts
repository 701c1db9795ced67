import type { Database } from "../database.ts";

/** A notice that is not to be repeated before `until`. */
export interface ToldRow {
  /** Empty for one that belongs to no session. */
  sessionKey: string;
  subject: string;
  until: number;
}

/** The notices about budgets that have been given. */
export class Told {
  constructor(private readonly db: Database) {}

  /** How many of the subjects that begin with `start` are still in force. */
  count(sessionKey: string, start: string, now: number): number {
    const sql = "SELECT count(*) AS count FROM told WHERE session_key = ? AND subject BETWEEN ? AND ? AND until > ?";
    return this.db.get<{ count: number }>(sql, sessionKey, start, `${start}~`, now)?.count ?? 0;
  }

  add({ sessionKey, subject, until }: ToldRow, now: number): void {
    this.db.run("DELETE FROM told WHERE session_key = ? AND until <= ?", sessionKey, now);
    this.db.run("REPLACE INTO told VALUES (?, ?, ?)", sessionKey, subject, until);
  }
}
