import type { Database } from "../database.ts";
import { IS_PENDING } from "./messages.ts";

const NEWEST = Number.MAX_SAFE_INTEGER;

/** What a session can be found by. */
export interface SessionLabels {
  key: string;
  lastInteractionAt: number;
  state: string;
  channel: string | null;
  label: string | null;
}

/** Reads for the console. Each walks an index, so its cost does not grow with the store. */
export class Browsing {
  constructor(private readonly db: Database) {}

  /** The most recently used first. */
  sessions(limit: number, before = { lastInteractionAt: NEWEST, key: "" }): SessionLabels[] {
    const sql = `SELECT key, last_interaction_at AS lastInteractionAt, state, origin ->> 'channel' AS channel,
                   origin ->> 'label' AS label
                 FROM sessions WHERE (last_interaction_at, key) < (?, ?)
                 ORDER BY last_interaction_at DESC, key DESC LIMIT ?`;
    return this.db.all(sql, before.lastInteractionAt, before.key, limit);
  }

  /** How many of a session's messages no run has taken yet. */
  countWaiting(sessionKey: string): number {
    // The query repeats the index's own condition, or SQLite would not use it.
    const sql = `SELECT count(*) AS count FROM messages INDEXED BY messages_pending
                 WHERE session_key = ? AND ${IS_PENDING} AND fate NOT IN ('running', 'replying')`;
    return this.db.get<{ count: number }>(sql, sessionKey)?.count ?? 0;
  }

  /** The newest first. */
  messageIds(sessionKey: string, limit: number, before = NEWEST): number[] {
    const sql = "SELECT id FROM messages WHERE session_key = ? AND id < ? ORDER BY id DESC LIMIT ?";
    return this.db.all<{ id: number }>(sql, sessionKey, before, limit).map(({ id }) => id);
  }

  /** 0 if the session's journal is empty. */
  lastJournalId(sessionKey: string): number {
    const sql = "SELECT id FROM journal WHERE session_key = ? ORDER BY id DESC LIMIT 1";
    return this.db.get<{ id: number }>(sql, sessionKey)?.id ?? 0;
  }
}
