import type { Chat, Message, UserFromGetMe } from "grammy/types";
import type { EventBase, Sender } from "../../machines/message.ts";
import type { Bot } from "./bot.ts";
import { GENERAL_TOPIC } from "./target.ts";
import { fullName } from "./wording.ts";

// Where something happened and who did it, which is the same for a message and for any other event.

/** What it takes to read a message. */
export interface Viewer {
  bot: Pick<Bot, "account" | "supergroups">;
  me: Pick<UserFromGetMe, "id" | "username">;
}

/** What it takes to read an update. */
export interface Reader extends Viewer {
  bot: Bot;
  me: UserFromGetMe;
  /** Every update comes to this gateway. Several may serve one webhook. */
  seesAll: boolean;
}

export function placeOf(
  chat: Chat,
  topic: number | undefined,
  { bot }: Pick<Viewer, "bot">,
): Omit<EventBase, "sender"> {
  const threadId = (topic ?? (chat.is_forum ? GENERAL_TOPIC : undefined))?.toString();
  const formerId = bot.supergroups.formerId(chat.id)?.toString();
  return {
    channel: "telegram",
    accountId: bot.account.accountId,
    peer: { kind: chat.type === "private" ? "direct" : "group", id: String(chat.id) },
    threadId,
    roomName: chat.title,
    ...(formerId !== undefined && {
      // Turning topics on upgrades a group, whose talk then goes on in General.
      formerly: { peerId: formerId, threadId: threadId === String(GENERAL_TOPIC) ? undefined : threadId },
      // Replies keep their address, and so their order. Sending redirects them.
      to: formerId,
    }),
  };
}

/** Outside a topic, `message_thread_id` only names the first message of a chain of replies. */
export function topicOf({ is_topic_message, message_thread_id }: Message): number | undefined {
  return is_topic_message ? message_thread_id : undefined;
}

/** For anonymous admins and people writing as a channel, `from` is a placeholder that all of them share. */
export function senderOf(
  { sender_chat: chat, from, author_signature }: Pick<Message, "sender_chat" | "from" | "author_signature">,
  { bot, me }: Viewer,
): Sender | undefined {
  if (chat) {
    const formerId = bot.supergroups.formerId(chat.id);
    const name = author_signature ?? chat.title ?? fullName(chat);
    return { id: String(chat.id), name, ...(formerId !== undefined && { aliases: [String(formerId)] }) };
  }
  if (!from) return undefined;
  return {
    id: String(from.id),
    name: fullName(from),
    ...(from.username && { username: from.username }),
    ...(from.is_bot && { isBot: true }),
    ...(from.id === me.id && { isSelf: true }),
  };
}
