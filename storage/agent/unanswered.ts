import type { FinalFate } from "../../machines/fate.ts";
import type { Database } from "../database.ts";

// The inbox's reads. Each repeats the condition of the index that it names, or SQLite could not use it.

export const IS_UNANSWERED = `instr('refused failed set_aside dropped withheld stopped', fate) > 0 AND joined IS NULL
  AND instr(message, '"revised":"deleted"') = 0
  AND (fate <> 'refused' OR instr(message, '"about":{') + instr(timeline, '"it is the bot''s own message"') = 0)`;
const WAITING = `messages INDEXED BY messages_waiting WHERE instr('failed set_aside dropped', fate) > 0
  AND joined IS NULL
  AND instr(message, '"revised":"deleted"') = 0 AND instr(timeline, '"dismissed":true}]') = 0
  AND (fate <> 'dropped' OR entry_id IS NULL AND instr(timeline, '"retryable":true') > 0)`;
const BEFORE = "(received_at, id) < (?, ?) ORDER BY received_at DESC, id DESC LIMIT ?";

/** A row's place in a list that runs from the newest. */
export interface Place {
  at: number;
  id: number;
}

/** The messages with a fate that have not been retried. Refused events and the bot's own messages are left out. */
export function unansweredWith(db: Database, fate: FinalFate, before: Place, limit: number): Place[] {
  const sql = `SELECT received_at AS at, id FROM messages INDEXED BY messages_unanswered
               WHERE fate = ? AND ${IS_UNANSWERED} AND ${BEFORE}`;
  return db.all(sql, fate, before.at, before.id, limit);
}

/** The messages that were owed an answer, and have been neither retried nor dismissed. */
export function waitingFailures(db: Database, before: Place, limit: number): (Place & { sessionKey: string })[] {
  const sql = `SELECT received_at AS at, id, session_key AS sessionKey FROM ${WAITING} AND ${BEFORE}`;
  return db.all(sql, before.at, before.id, limit);
}

export function countWaitingFailures(db: Database, atMost: number): number {
  const sql = `SELECT count(*) AS count FROM (SELECT 1 FROM ${WAITING} LIMIT ?)`;
  return db.get<{ count: number }>(sql, atMost)?.count ?? 0;
}

export function isWaitingFailure(db: Database, id: number): boolean {
  const sql = `SELECT 1 FROM ${WAITING} AND received_at = (SELECT received_at FROM messages WHERE id = ?) AND id = ?`;
  return db.get(sql, id, id) !== undefined;
}

/** The sends that were given up, from `since` on, but for the replies that are listed as their message's failure. */
export function straySends(db: Database, before: Place, since: number, limit: number): Place[] {
  const sql = `SELECT created_at AS at, id FROM outbox INDEXED BY outbox_failed
               WHERE status = 'failed' AND kind <> 'aside' AND (created_at, id) < (?, ?) AND created_at >= ?
                 AND NOT EXISTS (SELECT 1 FROM messages WHERE id = outbox.turn AND fate = 'failed'
                                 AND timeline ->> '$[#-2].fate' = 'replying')
               ORDER BY created_at DESC, id DESC LIMIT ?`;
  return db.all(sql, before.at, before.id, since, limit);
}

/** What one channel account has yet to send. */
export interface Unsent {
  channel: string;
  accountId: string;
  count: number;
  /** When the oldest that has failed an attempt was written, and what its last attempt met. */
  since: number | null;
  error: string | null;
}

/** Among the oldest `limit` unsent entries. */
export function unsentByAccount(db: Database, limit: number): Unsent[] {
  // Beside a lone `min`, SQLite takes a bare column from the row that has the minimum.
  const sql = `SELECT address ->> 'channel' AS channel, address ->> 'accountId' AS accountId, count(*) AS count,
                 min(iif(error IS NULL, NULL, created_at)) AS since, error
               FROM (SELECT address, created_at, error FROM outbox INDEXED BY outbox_unsent
                     WHERE status IN ('pending', 'sending') ORDER BY id LIMIT ?)
               GROUP BY 1, 2`;
  return db.all(sql, limit);
}
