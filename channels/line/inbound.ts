import type { webhook } from "@line/bot-sdk";
import mime from "mime/lite";
import type { Attachment, InboundMessage, Mentions } from "../../machines/message.ts";
import { fileAt, note } from "../shared/content.ts";
import type { Quotes } from "../shared/quotes.ts";
import type { Names } from "./names.ts";

type Content = webhook.MessageContent;

export interface Surroundings {
  accountId: string;
  names: Names;
  quotes: Quotes;
}

/** LINE converts what is not sent as a file. */
const MEDIA_TYPES = { image: "image/jpeg", video: "video/mp4", audio: "audio/mp4" };

export async function toInbound(event: webhook.MessageEvent, surroundings: Surroundings): Promise<InboundMessage> {
  const { accountId, names, quotes } = surroundings;
  const { message, source } = event;
  const chat = source?.type === "group" ? source.groupId : source?.type === "room" ? source.roomId : source?.userId;
  if (!source || !chat) throw new Error("it names no chat");
  // In a room LINE leaves out who wrote, unless they have agreed to be known. No allowlist holds the empty ID.
  const { userId = "" } = source;
  const [name, roomName] = await Promise.all([userId ? names.ofUser(userId, chat) : undefined, names.ofChat(chat)]);
  const sender = { id: userId, name };

  const body = bodyOf(message);
  const attachment = attachmentOf(message);
  const reply = quotes.context(chat, "quotedMessageId" in message ? message.quotedMessageId : undefined);
  const handle = "quoteToken" in message ? message.quoteToken : undefined;
  quotes.remember(chat, message.id, { text: body || `[${attachment?.kind}]`, sender, handle });
  return {
    channel: "line",
    accountId,
    id: message.id,
    peer: { kind: source.type === "user" ? "direct" : "group", id: chat },
    roomName,
    sender,
    sentAt: event.timestamp,
    Body: body,
    BodyForCommands: message.type === "text" ? withoutAddress(message) : "",
    ...reply,
    attachments: attachment && [attachment],
    albumId: message.type === "image" ? message.imageSet?.id : undefined,
    mentions: { ...mentionsIn(message), quotedBot: reply.ReplyToSender?.isSelf === true },
  };
}

function bodyOf(message: Content): string {
  switch (message.type) {
    case "text":
      return message.text;
    case "sticker":
      return note("Sticker", message.text, message.keywords?.join(", "));
    case "location":
      return note("Location", message.title, message.address, `${message.latitude}, ${message.longitude}`);
    case "file":
      return "";
    default:
      // What another service hosts is named and not fetched. So is a kind of message that is newer than this code.
      return attachmentOf(message) ? "" : note(message.type, message.contentProvider?.originalContentUrl);
  }
}

function attachmentOf(message: Content): Attachment | undefined {
  if (message.type === "file") {
    return fileAt(message.id, mime.getType(message.fileName), message.fileName, message.fileSize);
  }
  if (!("contentProvider" in message) || message.contentProvider.type !== "line") return undefined;
  return { kind: message.type, ref: message.id, mimeType: MEDIA_TYPES[message.type] };
}

const isBot = (mentionee: webhook.Mentionee): boolean => mentionee.type === "user" && mentionee.isSelf === true;

/** `@All` addresses nobody in particular. */
function mentionsIn(message: Content): Mentions {
  const mentionees = (message.type === "text" && message.mention?.mentionees) || [];
  return { bot: mentionees.some(isBot), someoneElse: mentionees.some((one) => one.type === "user" && !isBot(one)) };
}

/** `@Bot /new` is the command `/new`. */
function withoutAddress({ text, mention }: webhook.TextMessageContent): string {
  const address = mention?.mentionees.find(isBot);
  return address ? (text.slice(0, address.index) + text.slice(address.index + address.length)).trim() : text;
}
