import { crc32 } from "node:zlib";
import type { CallbackQuery, Message, MessageReactionUpdated, ReactionType, Update } from "grammy/types";
import type { InboundEvent, Reaction } from "../../machines/message.ts";
import { fileIn } from "./files.ts";
import { toInbound } from "./inbound.ts";
import { placeOf, type Reader, senderOf, topicOf } from "./place.ts";

/** Telegram Desktop cuts a long paste at the best break after the first half of the 4,096 characters. */
const SHORTEST_PART = 2000;
const COMMENT_GAP_SECONDS = 2;

/** What an update means to the gateway. `next` is the one after it in the same poll. */
export function eventsIn(update: Update, next: Update | undefined, reader: Reader): InboundEvent[] {
  const { update_id: updateId, message, edited_message: edited, message_reaction: reaction } = update;
  if (message) return newMessage(message, updateId, next?.message, reader);
  if (edited) return edit(edited, updateId, reader);
  if (reaction) return reactions(reaction, updateId, reader);
  return update.callback_query ? press(update.callback_query, reader) : [];
}

function newMessage(message: Message, updateId: number, next: Message | undefined, reader: Reader): InboundEvent[] {
  const inbound = toInbound(message, reader);
  if (!inbound) return [];
  const content = checksum(inbound.Body, message);
  reader.bot.remember(message.chat.id, message.message_id, { topic: topicOf(message), content, updateId });
  const isLong = (message.text?.length ?? 0) >= SHORTEST_PART;
  if (isLong || message.forward_origin || isCommentOn(message, next)) inbound.mayContinue = true;
  return [inbound];
}

/** The apps send a comment as a message of its own, just ahead of what is forwarded. */
function isCommentOn({ chat, from, date }: Message, next: Message | undefined): boolean {
  if (!next?.forward_origin) return false;
  return next.chat?.id === chat.id && next.from?.id === from?.id && next.date - date <= COMMENT_GAP_SECONDS;
}

function checksum(body: string, message: Message): number {
  return crc32(body + (fileIn(message)?.file_unique_id ?? ""));
}

/** Telegram also reports a live location's every move as an edit, and at times a reaction or a link's preview. */
function edit(message: Message & Update.Edited, updateId: number, reader: Reader): InboundEvent[] {
  const inbound = message.location ? undefined : toInbound(message, reader);
  if (inbound?.id === undefined || inbound.sender.isSelf) return [];
  const { chat, message_id: id, edit_date: editedAt } = message;
  const content = checksum(inbound.Body, message);
  const known = reader.bot.recall(chat.id, id);
  // The same update comes again if it could not be stored.
  if (reader.seesAll && known.content === content && known.updateId !== updateId) return [];
  reader.bot.remember(chat.id, id, { topic: topicOf(message), content, updateId });
  const own = { id: `${inbound.id}:edit:${editedAt}:${content}`, sentAt: editedAt * 1000, firstSentAt: inbound.sentAt };
  return [{ ...inbound, ...own, type: "edit", messageId: inbound.id }];
}

/** Telegram gives all of a person's reactions to the message, before and after. */
function reactions(change: MessageReactionUpdated, updateId: number, reader: Reader): Reaction[] {
  const { chat, message_id: id } = change;
  const sender = senderOf({ from: change.user, sender_chat: change.actor_chat }, reader);
  if (!sender) throw new Error("the reaction has no sender");
  if (sender.isSelf) return [];
  const before = change.old_reaction.map(emojiOf);
  const after = change.new_reaction.map(emojiOf);
  const removed = before.filter((emoji) => !after.includes(emoji)).map((emoji) => ({ emoji, removed: true }));
  const added = after.filter((emoji) => !before.includes(emoji)).map((emoji) => ({ emoji }));
  const place = placeOf(chat, reader.bot.recall(chat.id, id).topic, reader);
  const messageId = reader.bot.supergroups.messageId(chat.id, id);
  return [...removed, ...added].map((reaction, index) => ({
    ...place,
    ...reaction,
    type: "reaction",
    id: `${messageId}:reaction:${updateId}:${index}`,
    messageId,
    sender,
    sentAt: change.date * 1000,
  }));
}

function emojiOf(reaction: ReactionType): string {
  if (reaction.type === "emoji") return reaction.emoji;
  return reaction.type === "paid" ? "⭐" : "a custom emoji";
}

/** A client can send any data with a press, so the label comes from Telegram's copy of the message. */
function press({ id, from, message, data: value }: CallbackQuery, reader: Reader): InboundEvent[] {
  const sender = senderOf({ from }, reader);
  if (!message || !sender) throw new Error("the press names no message or no sender");
  // Of a message that was deleted, Telegram gives only the chat and the ID.
  const shown: Message = message;
  const { chat, message_id: number } = shown;
  const topic = shown.date === 0 ? reader.bot.recall(chat.id, number).topic : topicOf(shown);
  const event = { ...placeOf(chat, topic, reader), id: `press:${id}`, sender };
  const buttons = shown.reply_markup?.inline_keyboard.flat() ?? [];
  const label = buttons.find((button) => "callback_data" in button && button.callback_data === value)?.text;
  if (value === undefined || (buttons.length > 0 && label === undefined)) {
    return [{ ...event, refusal: "it is a press of a button that the message does not have" }];
  }
  const messageId = reader.bot.supergroups.messageId(chat.id, number);
  // Without any label, the gateway would take the client's data for one.
  return [{ ...event, type: "button", messageId, value, label: label ?? "", ReplyToBody: shown.text ?? shown.caption }];
}
