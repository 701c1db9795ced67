import type { Database } from "../database.ts";
import { IS_CALL, IS_PENDING } from "./messages.ts";

/** The session of each webhook's call whose run has not ended. */
export function sessionsOfOpenCalls(db: Database): string[] {
  const sql = `SELECT session_key AS key FROM messages INDEXED BY messages_pending
               WHERE ${IS_PENDING} AND fate <> 'replying' AND ${IS_CALL}`;
  return db.all<{ key: string }>(sql).map(({ key }) => key);
}
