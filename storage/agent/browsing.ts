import type { Database } from "../database.ts";
import { IS_PENDING } from "./messages.ts";

const NEWEST = Number.MAX_SAFE_INTEGER;

/** A session's place in the list. */
export interface SessionPlace {
  key: string;
  /** Unlike the last interaction, it counts a room's messages that do not address the bot. */
  lastMessageAt: number;
}

/** What a session can be found by. */
export interface SessionLabels extends SessionPlace {
  state: string;
  channel: string | null;
  label: string | null;
  /** Everyone who has written there, one to a line, as `name @username`. */
  people: string | null;
}

const LABELS = `state, origin ->> 'channel' AS channel, origin ->> 'label' AS label,
  (SELECT group_concat(trim(name || iif(username = '', '', ' @' || username)), char(10))
   FROM senders WHERE senders.session_key = key) AS people`;
const OVERHEARD_AT = "coalesce((SELECT at FROM overheard WHERE session_key = key), 0)";

/** Reads for the console. Each walks an index, so its cost does not grow with the store. */
export class Browsing {
  constructor(private readonly db: Database) {}

  /** Those with the latest message first. */
  sessions(limit: number, before: SessionPlace = { lastMessageAt: NEWEST, key: "" }): SessionLabels[] {
    // SQLite merges the two indexes as it walks them.
    const sql = `SELECT key, ${LABELS}, last_interaction_at AS lastMessageAt FROM sessions
                 WHERE (last_interaction_at, key) < (?, ?) AND last_interaction_at >= ${OVERHEARD_AT}
                 UNION ALL
                 SELECT session_key, ${LABELS}, at FROM overheard CROSS JOIN sessions ON key = session_key
                 WHERE (at, session_key) < (?, ?) AND at > last_interaction_at
                 ORDER BY lastMessageAt DESC, key DESC LIMIT ?`;
    const { lastMessageAt, key } = before;
    return this.db.all(sql, lastMessageAt, key, lastMessageAt, key, limit);
  }

  session(key: string): SessionLabels | undefined {
    const sql = `SELECT key, ${LABELS}, max(last_interaction_at, ${OVERHEARD_AT}) AS lastMessageAt
                 FROM sessions WHERE key = ?`;
    return this.db.get(sql, key);
  }

  /** 0 if there has been no such message. */
  overheardAt(sessionKey: string): number {
    return this.db.get<{ at: number }>("SELECT at FROM overheard WHERE session_key = ?", sessionKey)?.at ?? 0;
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
