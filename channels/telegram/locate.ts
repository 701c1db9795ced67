import type { Conversation, PlatformRequest } from "../contract.ts";
import { toLiveChat, topicOf } from "./address.ts";
import type { Bot } from "./bot.ts";
import { placeOf } from "./place.ts";

/** An `@name` hides the chat's ID, and a group's ID does not say that it is a forum, where a send lands in General. */
export async function locate(bot: Bot, request: PlatformRequest): Promise<Conversation | undefined> {
  if (/^\d+$/.test(request.to)) return undefined;
  const chat = await toLiveChat(bot, request, (chat_id) => bot.client.call("getChat", { chat_id }, request.signal));
  return placeOf(chat, topicOf(request), { bot });
}
