import type { Sender } from "../../machines/message.ts";
import { type Database, fromJson } from "../database.ts";
import { IS_PENDING } from "./messages.ts";

/** No index has senders, so only this many of the newest messages are read. */
const LOOK_BACK = 20_000;

/** How the platform last described the sender who has this ID, as their own or as another of theirs. */
export function lastSeenAs(db: Database, channel: string, id: string): Sender | undefined {
  // Of a reaction, for one, the other IDs are not kept.
  const sql = `SELECT message -> 'sender' AS sender
               FROM (SELECT id, message FROM messages ORDER BY id DESC LIMIT ${LOOK_BACK})
               WHERE instr(message, json_quote(?)) AND message ->> 'channel' = ?
               AND (message ->> '$.sender.id' = ? OR ? IN (SELECT value FROM json_each(message, '$.sender.aliases')))
               ORDER BY message ->> 'about' NOT NULL, id DESC LIMIT 1`;
  const row = db.get<{ sender: string }>(sql, id, channel, id, id);
  return row && fromJson(row.sender);
}

/** The sessions in which somebody waits for an answer. */
export function sessionsWithPending(db: Database): string[] {
  const sql = `SELECT DISTINCT session_key AS key FROM messages INDEXED BY messages_pending WHERE ${IS_PENDING}`;
  return db.all<{ key: string }>(sql).map(({ key }) => key);
}
