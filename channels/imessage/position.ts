import { z } from "zod";
import type { Imsg } from "./rpc.ts";

/** The latest chat alone will not do: a message that is set to be sent later can put an idle one first. */
const CHATS_READ = 5;

const position = z.object({
  /** Rows mean nothing in another database. */
  database: z.string(),
  row: z.int(),
  /** The last row that was not a tapback, if `row` is one. A chat's history, which shows its end, leaves those out. */
  messageRow: z.int().optional(),
  /** iCloud gives old messages new rows when it restores them, and they must not be answered. */
  notBefore: z.string().optional(),
});

const chatList = z.object({ chats: z.array(z.object({ id: z.int() })) });
const history = z.object({ messages: z.array(z.object({ id: z.int(), created_at: z.string() })) });

/** How far a Messages database has been stored. */
export type Position = z.output<typeof position>;

export function after(before: Position, row: number, isTapback: boolean): Position {
  return { ...before, row, messageRow: isTapback ? (before.messageRow ?? before.row) : undefined };
}

/** To imsg the row 0 means the end, and -1 the beginning. */
async function endOf(imsg: Imsg, database: string): Promise<Position> {
  const { chats } = chatList.parse(await imsg.call("chats.list", { limit: CHATS_READ }));
  const end = new Date().toISOString();
  const latest = await Promise.all(
    chats.map(({ id }) => imsg.call("messages.history", { chat_id: id, limit: 1, end })),
  );
  const messages = latest.flatMap((answer) => history.parse(answer).messages);
  const dates = messages.map(({ created_at }) => created_at).sort();
  return { database, row: Math.max(-1, ...messages.map(({ id }) => id)), notBefore: dates.at(-1) };
}

/** The saved position. On the first start, or in a database that was replaced by a shorter one, it is the end. */
export async function startingPosition(imsg: Imsg, database: string, cursor: string | undefined): Promise<Position> {
  const end = await endOf(imsg, database);
  const saved = cursor === undefined ? undefined : position.parse(JSON.parse(cursor));
  return saved?.database === database && (saved.messageRow ?? saved.row) <= end.row ? saved : end;
}
