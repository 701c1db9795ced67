import { z } from "zod";
import type { Peer } from "../../machines/message.ts";
import { ChannelError } from "../contract.ts";
import { maybe } from "./content.ts";

/** imsg cannot look one chat up, and lists the most recently active first. */
export const CHATS_SEARCHED = 1000;

const chatList = z.object({
  chats: z.array(z.object({ id: z.int(), identifier: z.string(), guid: maybe, is_group: z.boolean().nullish() })),
});

/** Any chat, a direct one too, can be named by its row, GUID or identifier. A direct chat's identifier is a handle. */
export function peerIn(list: unknown, to: string): Peer {
  const chat = chatList
    .parse(list)
    .chats.find(({ id, guid, identifier }) =>
      [`chat_id:${id}`, `chat_guid:${guid}`, `chat_identifier:${identifier}`].includes(to),
    );
  if (!chat) throw new ChannelError("permanent", `imsg does not list ${to} among its recent chats`);
  return chat.is_group ? { kind: "group", id: String(chat.id) } : { kind: "direct", id: chat.identifier.toLowerCase() };
}
