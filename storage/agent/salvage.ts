import { unlessDamaged } from "../damage.ts";
import type { Database } from "../database.ts";
import { IS_PENDING } from "./messages.ts";

/** A session's messages that have no final fate, from whichever index can be read. Their rows may be damaged. */
export function pendingIds(db: Database, sessionKey: string): number[] {
  const idsBy = (index: string): { id: number }[] | undefined => {
    const sql = `SELECT id FROM messages INDEXED BY ${index} WHERE session_key = ? AND ${IS_PENDING} ORDER BY id`;
    return unlessDamaged(() => db.all(sql, sessionKey));
  };
  return (idsBy("messages_pending") ?? idsBy("messages_by_session") ?? []).map(({ id }) => id);
}
