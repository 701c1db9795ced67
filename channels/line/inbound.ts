import type { webhook } from "@line/bot-sdk";
import type { Attachment, EventBase, InboundEvent, InboundMessage, Mentions } from "../../machines/message.ts";
import { fileAt, note } from "../shared/content.ts";
import { readPress } from "./buttons.ts";
import type { Names } from "./names.ts";
import type { RecentMessages } from "./recent.ts";
import type { Signer } from "./signer.ts";

type Content = webhook.MessageContent;

/** The library has this type only in versions that need Node 22. */
type EditEvent = Omit<webhook.MessageEvent, "type"> & { type: "messageEdited" };

export type ChatEvent = webhook.MessageEvent | EditEvent | webhook.UnsendEvent | webhook.PostbackEvent;

export interface Surroundings {
  accountId: string;
  names: Names;
  recent: RecentMessages;
  sign: Signer;
}

/** An event, with what had to be looked up for it. */
export interface Prepared {
  event: ChatEvent;
  base: EventBase;
  fileType?: string | null;
}

/** LINE converts what is not sent as a file. */
const MEDIA_TYPES = { image: "image/jpeg", video: "video/mp4", audio: "audio/mp4" };

export function isChatEvent(event: { type: string; mode?: unknown }): event is ChatEvent {
  // On standby, another module of the account is answering.
  return ["message", "messageEdited", "unsend", "postback"].includes(event.type) && event.mode !== "standby";
}

export async function prepare(event: ChatEvent, { accountId, names }: Surroundings): Promise<Prepared> {
  const { source } = event;
  const chat = source?.type === "group" ? source.groupId : source?.type === "room" ? source.roomId : source?.userId;
  if (!source || !chat) throw new Error("it names no chat");
  // In a room LINE may leave out who it was. No allowlist holds the empty ID, and a deletion by it is the platform's.
  const userId = source.userId ?? "";
  const [name, roomName, fileType] = await Promise.all([
    userId ? names.ofUser(userId, chat) : undefined,
    names.ofChat(chat),
    "message" in event && event.message.type === "file" ? typeOf(event.message.fileName) : undefined,
  ]);
  const base: EventBase = {
    channel: "line",
    accountId,
    id: event.webhookEventId,
    peer: { kind: source.type === "user" ? "direct" : "group", id: chat },
    roomName,
    sender: { id: userId, name },
    sentAt: event.timestamp,
  };
  return { event, base, fileType };
}

async function typeOf(fileName: string): Promise<string | null> {
  return (await import("mime")).default.getType(fileName);
}

/** Call it in the order of the events, since one may quote, edit or unsend the one before. */
export function toInbound({ event, base, fileType }: Prepared, { recent, sign }: Surroundings): InboundEvent[] {
  switch (event.type) {
    case "message":
      return [{ ...toMessage(event.message, base, recent, fileType), id: event.message.id }];
    case "messageEdited":
      return [{ ...toMessage(event.message, base, recent), type: "edit", messageId: event.message.id }];
    case "unsend":
      recent.unsend(base.peer.id, event.unsend.messageId);
      return [{ ...base, type: "deletion", messageId: event.unsend.messageId }];
    case "postback": {
      // Turning a rich menu's page says nothing to the bot.
      if (event.postback.params?.newRichMenuAliasId !== undefined) return [];
      const press = readPress(event.postback.data, base.peer.id, sign);
      if (!press)
        return [{ ...base, Body: note("Button"), refusal: "the gateway did not send that button to this chat" }];
      return [{ ...base, ...press, type: "button", ReplyToBody: recent.find(base.peer.id, press.messageId)?.text }];
    }
  }
}

function toMessage(
  message: Content,
  base: EventBase,
  recent: RecentMessages,
  fileType?: string | null,
): InboundMessage & { Body: string } {
  const { peer, sender, sentAt } = base;
  const body = bodyOf(message);
  const attachment = attachmentOf(message, fileType);
  const quotedId = "quotedMessageId" in message ? message.quotedMessageId : undefined;
  const quoted = recent.find(peer.id, quotedId);
  recent.remember(peer.id, message.id, {
    text: body || `[${attachment?.kind}]`,
    sender,
    at: sentAt,
    quoteToken: "quoteToken" in message ? message.quoteToken : undefined,
    readToken: message.markAsReadToken,
  });
  return {
    ...base,
    Body: body,
    BodyForCommands: message.type === "text" ? withoutAddress(message) : "",
    ReplyToId: quotedId,
    ReplyToBody: quoted?.text,
    ReplyToSender: quoted?.sender,
    ReplyToAttachments: quoted?.sentFile && [quoted.sentFile],
    attachments: attachment && [attachment],
    albumId: message.type === "image" ? message.imageSet?.id : undefined,
    mentions: { ...mentionsIn(message), quotedBot: quoted?.sender.isSelf === true },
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

function attachmentOf(message: Content, fileType?: string | null): Attachment | undefined {
  if (message.type === "file") {
    return fileAt(message.id, fileType, message.fileName, message.fileSize);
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
