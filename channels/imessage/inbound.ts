import { z } from "zod";
import type { EventBase, InboundMessage, Reaction, Sender } from "../../machines/message.ts";
import type { Quotes } from "../shared/quotes.ts";
import { appNote, attachmentOf, file, fileNote, maybe, poll, pollNote, sentFiles } from "./content.ts";

export const row = z.object({
  id: z.int(),
  guid: maybe,
  chat_id: z.int(),
  chat_name: maybe,
  is_group: z.boolean().nullish(),
  is_from_me: z.boolean(),
  is_reaction: z.boolean().nullish(),
  is_reaction_add: z.boolean().nullish(),
  reaction_emoji: maybe,
  reacted_to_guid: maybe,
  sender: maybe,
  sender_name: maybe,
  /** The account's own handle. */
  destination_caller_id: maybe,
  text: maybe,
  created_at: maybe,
  thread_originator_guid: maybe,
  reply_to_guid: maybe,
  reply_to_text: maybe,
  reply_to_sender: maybe,
  attachments: z.array(file).nullish(),
  balloon_bundle_id: maybe,
  poll: poll.nullish(),
});

export type Row = z.output<typeof row>;

export interface Listener {
  accountId: string;
  includeAttachments: boolean;
  /** What the gateway has sent. In a direct chat, imsg names the other person as its sender. */
  quotes: Quotes;
}

/** A GUID is unique across chats. */
export const ANY_CHAT = "";

/** Messages puts this character where a file stands in the text. */
export const FILE_MARK = "\uFFFC";
/** And this one where the bubble of an app does. */
const BUBBLE_MARK = "\uFFFD";

/** A message to the account's own handle comes back as if someone else had sent it. */
function senderOf(handle: string, { destination_caller_id: own }: Row): Sender {
  const id = handle.toLowerCase();
  // A number that is written in the config without quotes loses its plus.
  const alias = handle.replace(/^\+(?=\d+$)/, "");
  return { id, ...(id !== alias && { aliases: [alias] }), ...(id === own?.toLowerCase() && { isSelf: true }) };
}

function replyOf(message: Row, quotes: Quotes): Partial<InboundMessage> {
  const { thread_originator_guid: thread, reply_to_sender: handle } = message;
  const id = thread || message.reply_to_guid || undefined;
  const own = quotes.find(ANY_CHAT, id);
  const sender = own?.sender ?? (handle ? senderOf(handle, message) : undefined);
  return {
    ReplyToId: id,
    ReplyToBody: message.reply_to_text?.replaceAll(FILE_MARK, "[attachment]") || own?.text,
    ReplyToSender: sender,
    ...(thread && sender?.isSelf && { mentions: { replyToBot: true } }),
  };
}

/** Undefined for a row that nobody sent, and for whatever the Mac's own user sends. */
function eventOf(message: Row, accountId: string): EventBase | undefined {
  if (message.is_from_me || !message.sender) return undefined;
  const sender = { ...senderOf(message.sender, message), name: message.sender_name || undefined };
  const { is_group: inGroup, chat_id: chat } = message;
  return {
    channel: "imessage",
    accountId,
    id: message.guid || String(message.id),
    peer: inGroup ? { kind: "group", id: String(chat) } : { kind: "direct", id: sender.id },
    ...(inGroup && { to: `chat_id:${chat}`, roomName: message.chat_name || undefined }),
    sender,
    sentAt: Date.parse(message.created_at ?? "") || undefined,
  };
}

export function toReaction(message: Row, { accountId, quotes }: Listener): Reaction | undefined {
  const event = eventOf(message, accountId);
  const { reaction_emoji: emoji, reacted_to_guid: target } = message;
  if (!event || event.sender.isSelf || !emoji || !target) return undefined;
  // The GUID may follow the part of the message, as in `p:0/`.
  const messageId = target.replace(/^(?:p:\d+\/|bp:)/, "");
  return {
    ...event,
    type: "reaction",
    messageId,
    emoji,
    ...(message.is_reaction_add === false && { removed: true }),
    ReplyToSender: quotes.find(ANY_CHAT, messageId)?.sender,
  };
}

/** Undefined also for a notice such as "Ana joined". */
export function toInbound(
  message: Row,
  { accountId, includeAttachments, quotes }: Listener,
): InboundMessage | undefined {
  const event = eventOf(message, accountId);
  if (!event) return undefined;
  const files = includeAttachments ? sentFiles(message.attachments) : [];
  const bubble = message.poll ? pollNote(message.poll) : appNote(message.balloon_bundle_id);
  const typed = bubble ? message.text?.replaceAll(BUBBLE_MARK, "") : message.text;
  const text = typed?.replaceAll(FILE_MARK, files.length > 0 || bubble ? "" : "[attachment]").trim();
  const body = [text, bubble, ...files.map(fileNote)].filter(Boolean).join("\n");
  if (body === "" && files.length === 0) return undefined;
  return {
    ...event,
    Body: body,
    ...replyOf(message, quotes),
    attachments: files.length > 0 ? files.map(attachmentOf) : undefined,
  };
}
