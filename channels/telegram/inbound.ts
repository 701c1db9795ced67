import type { Message, MessageEntity, MessageOrigin } from "grammy/types";
import type { InboundMessage, Mentions, Sender } from "../../machines/message.ts";
import { note } from "../shared/content.ts";
import { attachmentsOf, fileIn } from "./files.ts";
import { placeOf, senderOf, topicOf, type Viewer } from "./place.ts";
import { type Content, describe, type Typed, typedIn, withLinks } from "./wording.ts";

type ReplyFields = Pick<InboundMessage, "ReplyToId" | "ReplyToBody" | "ReplyToSender" | "ReplyToAttachments">;

/** The fields that make a message Telegram's own news of the chat, such as "Ana joined". */
const CHAT_NEWS =
  /^(?:(?:new|left|delete|community|video)_chat|chat|migrate|pinned|(?:general_)?forum_topic|message_auto|boost)_|_created$/;

/** A Telegram message in the gateway's terms, or undefined for news of the chat. */
export function toInbound(message: Message, viewer: Viewer): (InboundMessage & { Body: string }) | undefined {
  const { bot, me } = viewer;
  const { chat, message_id: id, forward_origin: origin } = message;
  const typed = typedIn(message);
  const text = withLinks(typed);
  const body = bodyOf(message, text);
  const attachments = attachmentsOf(message);
  const isEmpty = body === "" && !attachments;
  if (isEmpty && Object.keys(message).some((field) => CHAT_NEWS.test(field))) return undefined;

  const sender = senderOf(message, viewer);
  if (!sender) throw new Error("the message has no sender");
  const reply = replyOf(message, viewer);
  const inbound = {
    // Ephemeral messages all have the ID 0, and must not be taken for repeats of each other.
    id: id ? bot.supergroups.messageId(chat.id, id) : undefined,
    ...placeOf(chat, topicOf(message), viewer),
    sender,
    sentAt: message.date * 1000,
    Body: body,
    BodyForCommands: withoutAddress(text, me),
    ...reply,
    forwardedFrom: origin?.type === "hidden_user" ? origin.sender_user_name : origin && authorOf(origin, viewer)?.name,
    attachments,
    albumId: message.media_group_id,
    mentions: { replyToBot: reply.ReplyToSender?.isSelf === true, ...mentionsIn(typed, me) },
  };
  if (isEmpty) return { ...inbound, refusal: "it is a kind of Telegram message that has no text or file to read" };
  return origin ? inbound : Object.assign(inbound, commandFields(typed, inbound.mentions, me));
}

/** Two commands never reach the gateway's own: one for another bot, and the `/start` of Telegram's Start button. */
function commandFields({ text, entities }: Typed, mentions: Mentions, me: Viewer["me"]): Partial<InboundMessage> {
  const command = entities.find(({ type, offset }) => type === "bot_command" && offset === 0);
  if (!command) return {};
  const [name, addressee] = text.slice(0, command.length).split("@");
  if (addressee !== undefined && !isMyName(addressee, me)) {
    return mentions.bot ? {} : { refusal: "it is a command for another bot" };
  }
  if (name?.toLowerCase() !== "/start") return {};
  const payload = text.slice(command.length).trim();
  return {
    BodyForAgent: note("Pressed Start, and awaits a short greeting that says what you can do", payload),
    // Whoever made the link chose the payload, so it gives no command.
    BodyForCommands: "",
    mentions: { ...mentions, bot: true },
  };
}

function bodyOf(content: Content, text: string): string {
  return [describe(content), text].filter(Boolean).join("\n");
}

function replyOf(message: Message, viewer: Viewer): ReplyFields {
  const { chat, reply_to_message: original, external_reply: elsewhere, quote } = message;
  // A message from another chat or topic comes without its text, and its ID means nothing here.
  if (elsewhere) {
    return {
      ReplyToBody: quote?.text ?? summaryOf(elsewhere, ""),
      ReplyToSender: authorOf(elsewhere.origin, viewer),
      ReplyToAttachments: attachmentsOf(elsewhere),
    };
  }
  if (message.reply_to_story) return { ReplyToBody: note("Story") };
  // Every message in a topic that answers no other points at the message which created the topic.
  if (!original || original.forum_topic_created) return {};
  return {
    ReplyToId: viewer.bot.supergroups.messageId(original.chat?.id ?? chat.id, original.message_id),
    ReplyToBody: quote?.text ?? summaryOf(original, withLinks(typedIn(original))),
    ReplyToSender: senderOf(original, viewer),
    ReplyToAttachments: attachmentsOf(original),
  };
}

function summaryOf(content: Content, text: string): string | undefined {
  const kind = fileIn(content)?.kind;
  return bodyOf(content, text) || (kind && `[${kind}]`);
}

function authorOf(origin: MessageOrigin, viewer: Viewer): Sender | undefined {
  if (origin.type === "hidden_user") return undefined;
  if (origin.type === "user") return senderOf({ from: origin.sender_user }, viewer);
  return senderOf({ sender_chat: origin.type === "chat" ? origin.sender_chat : origin.chat }, viewer);
}

/** Whom the text names. Only Telegram's entities count, so a name inside code or a mail address does not. */
function mentionsIn({ text, entities }: Typed, me: Viewer["me"]): Mentions {
  const named = entities.map((entity) => whoIsNamed(entity, text, me));
  return { bot: named.includes("bot"), someoneElse: named.includes("someoneElse") };
}

/** The text without the bot's name where that only addresses it: in `/status@bot` and in `@bot /status`. */
function withoutAddress(text: string, me: Viewer["me"]): string {
  return text
    .replace(/^\s*@(\w+)[,:]?\s*/, (whole, name: string) => (isMyName(name, me) ? "" : whole))
    .replace(/(?<!\S)(\/\w+)@(\w+)/g, (whole, command: string, name: string) => (isMyName(name, me) ? command : whole));
}

function whoIsNamed(entity: MessageEntity, text: string, me: Viewer["me"]): "bot" | "someoneElse" | undefined {
  if (entity.type === "text_mention") return entity.user.id === me.id ? "bot" : "someoneElse";
  if (entity.type !== "mention" && entity.type !== "bot_command") return undefined;
  const [, name] = text.slice(entity.offset, entity.offset + entity.length).split("@");
  if (name === undefined) return undefined;
  return isMyName(name, me) ? "bot" : "someoneElse";
}

function isMyName(name: string, me: Viewer["me"]): boolean {
  return name.toLowerCase() === me.username.toLowerCase();
}
