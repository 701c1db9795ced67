import { ChannelError, type Destination, type MessageRequest } from "../contract.ts";
import type { Bot } from "./bot.ts";
import { UpgradedError } from "./errors.ts";
import { upgradeWarning } from "./supergroups.ts";

// The chat, topic and message of a request, in Telegram's terms.

const LARGEST_ID = 2 ** 31 - 1;

export type ChatId = number | string;

interface MessageAddress {
  chat_id: ChatId;
  message_id: number;
}

export function chatOf({ to }: Destination): ChatId {
  return /^-?\d+$/.test(to) ? Number(to) : to;
}

/** Makes a request of the destination's chat, or of the supergroup that it has become. */
export async function toLiveChat<T>(bot: Bot, to: Destination, request: (chat: ChatId) => Promise<T>): Promise<T> {
  const chat = chatOf(to);
  if (typeof chat !== "number" || chat > 0) return request(chat);
  try {
    return await request(bot.supergroups.laterId(chat) ?? bot.redirects.get(chat) ?? chat);
  } catch (error) {
    if (!(error instanceof UpgradedError)) throw error;
    bot.redirects.set(chat, error.chatId);
    // A gateway that only sends cannot tell that the upgrade is known, and leaves the warning to the one that listens.
    bot.link?.warn?.(...upgradeWarning({ from: chat, to: error.chatId }));
    return request(error.chatId);
  }
}

export function topicOf({ threadId }: Destination): number | undefined {
  if (threadId === undefined) return undefined;
  const topic = idOf(threadId);
  if (topic === undefined)
    throw new ChannelError("permanent", `${JSON.stringify(threadId)} is not a Telegram topic ID`);
  return topic;
}

/** A message stays in the chat where it was written, so only an ID that names its chat leads to a supergroup. */
export function findMessage(destination: Destination, messageId: string): MessageAddress | undefined {
  const [, chat, number = messageId] = /^(-\d+)\/(.*)$/.exec(messageId) ?? [];
  const id = idOf(number);
  return id === undefined ? undefined : { chat_id: chat ? Number(chat) : chatOf(destination), message_id: id };
}

export function messageOf(request: MessageRequest): MessageAddress {
  const message = findMessage(request, request.messageId);
  if (!message)
    throw new ChannelError("permanent", `${JSON.stringify(request.messageId)} is not a Telegram message ID`);
  return message;
}

function idOf(text: string): number | undefined {
  return /^[1-9]\d*$/.test(text) && Number(text) <= LARGEST_ID ? Number(text) : undefined;
}
