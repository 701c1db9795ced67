import type { Chat, Message, MessageEntity, MessageOrigin, PhotoSize, User, UserFromGetMe } from "grammy/types";
import type { Attachment, InboundMessage, MediaKind, Mentions, Sender } from "../../machines/message.ts";
import { GENERAL_TOPIC } from "./target.ts";
import { describe, fullName, type Typed, typedIn, withLinks } from "./wording.ts";

type ReplyFields = Pick<InboundMessage, "ReplyToId" | "ReplyToBody" | "ReplyToSender">;

/** A Telegram message in the gateway's terms, or undefined for a service message such as "Ana joined". */
export function toInbound(message: Message, me: UserFromGetMe, accountId: string): InboundMessage | undefined {
  const { chat, forward_origin: origin } = message;
  const typed = typedIn(message);
  const text = withLinks(typed);
  const body = bodyOf(message, text);
  const attachment = attachmentOf(message);
  if (body === "" && !attachment) return undefined;

  const sender = senderOf(message, me);
  if (!sender) throw new Error("the message has no sender");
  const reply = replyOf(message, me);
  return {
    channel: "telegram",
    accountId,
    // Ephemeral messages all have the ID 0, and must not be taken for repeats of each other.
    id: message.message_id ? String(message.message_id) : undefined,
    peer: { kind: chat.type === "private" ? "direct" : "group", id: String(chat.id) },
    threadId: topicOf(message)?.toString(),
    roomName: chat.title,
    sender,
    sentAt: message.date * 1000,
    Body: body,
    BodyForCommands: withoutAddress(text, me),
    ...reply,
    forwardedFrom: origin?.type === "hidden_user" ? origin.sender_user_name : origin && authorOf(origin, me)?.name,
    attachments: attachment && [attachment],
    albumId: message.media_group_id,
    mentions: { ...mentionsIn(typed, me), replyToBot: reply.ReplyToSender?.isSelf === true },
  };
}

function bodyOf(message: Message, text: string): string {
  return [describe(message), text].filter(Boolean).join("\n");
}

/** Outside a topic, `message_thread_id` only names the first message of a chain of replies. */
function topicOf({ chat, is_topic_message, message_thread_id }: Message): number | undefined {
  if (is_topic_message) return message_thread_id;
  return chat.is_forum ? GENERAL_TOPIC : undefined;
}

/** For anonymous admins and people writing as a channel, `from` is a placeholder that all of them share. */
function senderOf({ sender_chat: chat, from, author_signature }: Message, me: UserFromGetMe): Sender | undefined {
  if (chat) return { id: String(chat.id), name: author_signature ?? chatName(chat) };
  return from && person(from, me);
}

function person(user: User, me: UserFromGetMe): Sender {
  return {
    id: String(user.id),
    name: fullName(user),
    ...(user.is_bot && { isBot: true }),
    ...(user.id === me.id && { isSelf: true }),
  };
}

function replyOf(message: Message, me: UserFromGetMe): ReplyFields {
  const { reply_to_message: original, external_reply: elsewhere, quote } = message;
  // A message from another chat or topic comes as a quote only, and its ID means nothing here.
  if (elsewhere) return { ReplyToBody: quote?.text, ReplyToSender: authorOf(elsewhere.origin, me) };
  // Every message in a topic that answers no other points at the message which created the topic.
  if (!original || original.forum_topic_created) return {};
  return {
    ReplyToId: String(original.message_id),
    ReplyToBody: quote?.text ?? summaryOf(original),
    ReplyToSender: senderOf(original, me),
  };
}

function summaryOf(message: Message): string | undefined {
  const kind = attachmentOf(message)?.kind;
  return bodyOf(message, withLinks(typedIn(message))) || (kind && `[${kind}]`);
}

function authorOf(origin: MessageOrigin, me: UserFromGetMe): Sender | undefined {
  if (origin.type === "hidden_user") return undefined;
  if (origin.type === "user") return person(origin.sender_user, me);
  const chat = origin.type === "chat" ? origin.sender_chat : origin.chat;
  return { id: String(chat.id), name: chatName(chat) };
}

function chatName(chat: Chat): string {
  return chat.title ?? fullName(chat);
}

/** Whom the text names. Only Telegram's entities count, so a name inside code or a mail address does not. */
function mentionsIn({ text, entities }: Typed, me: UserFromGetMe): Mentions {
  const named = entities.map((entity) => whoIsNamed(entity, text, me));
  return { bot: named.includes("bot"), someoneElse: named.includes("someoneElse") };
}

/** The text without the bot's name where that only addresses it: in `/status@bot` and in `@bot /status`. */
function withoutAddress(text: string, me: UserFromGetMe): string {
  return text
    .replace(/^\s*@(\w+)[,:]?\s*/, (whole, name: string) => (isMyName(name, me) ? "" : whole))
    .replace(/(?<!\S)(\/\w+)@(\w+)/g, (whole, command: string, name: string) => (isMyName(name, me) ? command : whole));
}

function whoIsNamed(entity: MessageEntity, text: string, me: UserFromGetMe): "bot" | "someoneElse" | undefined {
  if (entity.type === "text_mention") return entity.user.id === me.id ? "bot" : "someoneElse";
  if (entity.type !== "mention" && entity.type !== "bot_command") return undefined;
  const [, name] = text.slice(entity.offset, entity.offset + entity.length).split("@");
  if (name === undefined) return undefined;
  return isMyName(name, me) ? "bot" : "someoneElse";
}

function isMyName(name: string, me: UserFromGetMe): boolean {
  return name.toLowerCase() === me.username.toLowerCase();
}

interface TelegramFile {
  file_id: string;
  file_name?: string;
  file_size?: number;
  mime_type?: string;
}

/** Pictures that people send as files, to keep Telegram from compressing them. */
const PICTURE_TYPE = /^image\/(?:jpeg|png|webp|gif)$/;

/** A message has at most one file. An animation is repeated as `document`, so it is looked for first. */
function attachmentOf(message: Message): Attachment | undefined {
  const { photo, document } = message;
  const video = message.video ?? message.video_note ?? message.animation;
  const audio = message.voice ?? message.audio;
  if (photo?.length) return attachment("image", { ...photo.reduce(larger), mime_type: "image/jpeg" });
  if (video) return attachment("video", { mime_type: "video/mp4", ...video });
  if (audio) return attachment("audio", audio);
  return document && attachment(PICTURE_TYPE.test(document.mime_type ?? "") ? "image" : "document", document);
}

function larger(a: PhotoSize, b: PhotoSize): PhotoSize {
  return a.width * a.height > b.width * b.height ? a : b;
}

function attachment(kind: MediaKind, file: TelegramFile): Attachment {
  return { kind, ref: file.file_id, mimeType: file.mime_type, fileName: file.file_name, bytes: file.file_size };
}
