import type { Database } from "../database.ts";

// The sessions that jobs and webhooks make for runs with a fresh context. Their keys alone are no proof of that, since
// an operator or a program may choose such a key. Only their messages are.

const KINDS = ["cron", "hook"];
const IS_FRESH = `EXISTS (SELECT 1 FROM messages WHERE session_key = key)
  AND NOT EXISTS (SELECT 1 FROM messages WHERE session_key = key AND prompt ->> '$.trigger.isFresh' IS NULL)`;
const NEWEST = "FROM messages WHERE session_key = key ORDER BY id DESC LIMIT 1";

export const freshKeyStarts = (agentId: string): string[] => KINDS.map((kind) => `agent:${agentId}:${kind}:`);

export interface FreshSession {
  key: string;
  /** Null if it has no transcript. */
  firstEntryAt: number | null;
  lastMessageAt: number;
}

/** The fresh ones of the next `size` sessions whose keys begin with `start`. `lastKey` is where to go on, if anywhere. */
export function findFresh(
  db: Database,
  { start, afterKey, size }: { start: string; afterKey: string; size: number },
): { found: FreshSession[]; lastKey?: string } {
  const rows = db.all<FreshSession & { isFresh: number }>(
    `SELECT key, ${IS_FRESH} AS isFresh, (SELECT received_at ${NEWEST}) AS lastMessageAt,
       (SELECT at FROM transcript WHERE session_key = key ORDER BY id LIMIT 1) AS firstEntryAt
     FROM sessions WHERE key > ? AND key < ? ORDER BY key LIMIT ?`,
    afterKey,
    start.replace(/:$/, ";"),
    size,
  );
  return { found: rows.filter(({ isFresh }) => isFresh), lastKey: rows.at(-1)?.key };
}

/** The ID of a session's newest message, if that is of a fresh run and the session has such a key. */
export function lastFreshMessage(db: Database, agentId: string, key: string): number | undefined {
  if (!freshKeyStarts(agentId).some((start) => key.startsWith(start))) return undefined;
  const sql = `SELECT (SELECT iif(prompt ->> '$.trigger.isFresh', id, NULL) ${NEWEST}) AS id FROM sessions WHERE key = ?`;
  return db.get<{ id: number | null }>(sql, key)?.id ?? undefined;
}
