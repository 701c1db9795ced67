import type { Database } from "../database.ts";
import { IS_PENDING } from "./messages.ts";

/** For each table, when a row was written and whether it has to stay however old it is. */
const TABLES = {
  messages: {
    writtenAt: "received_at",
    isNeeded: `${IS_PENDING} OR EXISTS (SELECT 1 FROM pending_history h WHERE h.source = messages.source AND message_id = id)
      OR EXISTS (SELECT 1 FROM tasks t INDEXED BY tasks_by_session WHERE t.session_key = messages.session_key
                 AND outcome IS NULL AND content ->> 'messageId' = messages.id)`,
  },
  outbox: {
    writtenAt: "created_at",
    isNeeded: `status IN ('pending', 'sending', 'held') OR EXISTS (SELECT 1 FROM messages WHERE id = turn AND ${IS_PENDING})`,
  },
  tasks: { writtenAt: "created_at", isNeeded: "outcome IS NULL" },
  journal: { writtenAt: "event ->> 'at'", isNeeded: "FALSE" },
};

export type PrunedTable = keyof typeof TABLES;

export interface Slice {
  afterId: number;
  size: number;
  /** Rows from before this time go. */
  cutoff: number;
}

/** Rows of one session that are past their retention. */
export interface OldRows {
  table: PrunedTable;
  sessionKey: string | null;
  ids: number[];
}

/** Looks at the next few rows. `lastId` is where to go on, and is unset once none of them is old. */
export function findOld(db: Database, table: PrunedTable, slice: Slice): { found: OldRows[]; lastId?: number } {
  const { writtenAt, isNeeded } = TABLES[table];
  const rows = db.all<{ id: number; sessionKey: string | null; isNeeded: number }>(
    `SELECT * FROM (SELECT id, session_key AS sessionKey, ${writtenAt} AS at, ${isNeeded} AS isNeeded
                    FROM ${table} WHERE id > ? ORDER BY id LIMIT ?) WHERE at < ?`,
    slice.afterId,
    slice.size,
    slice.cutoff,
  );
  const found = new Map<string | null, OldRows>();
  for (const { id, sessionKey } of rows.filter((row) => !row.isNeeded))
    found.set(sessionKey, { table, sessionKey, ids: [...(found.get(sessionKey)?.ids ?? []), id] });
  return { found: [...found.values()], lastId: rows.at(-1)?.id };
}

/** One that has been retried since it was found stays. */
export function deleteOld(db: Database, { table, sessionKey, ids }: OldRows): void {
  const sql = `DELETE FROM ${table} WHERE id IN (SELECT value FROM json_each(?)) AND +session_key IS ?
               AND NOT (${TABLES[table].isNeeded})`;
  db.run(sql, JSON.stringify(ids), sessionKey);
}
