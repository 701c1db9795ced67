import { z } from "zod";
import type { Attachment, InboundMessage, Sender } from "../../machines/message.ts";
import { fileAt } from "../shared/content.ts";
import type { Quotes } from "../shared/quotes.ts";

const maybe = z.string().nullish();

const file = z.object({
  original_path: z.string(),
  transfer_name: maybe,
  mime_type: maybe,
  total_bytes: z.number().nullish(),
});

export const row = z.object({
  id: z.int(),
  guid: maybe,
  chat_id: z.int(),
  chat_name: maybe,
  is_group: z.boolean().nullish(),
  is_from_me: z.boolean(),
  is_reaction: z.boolean().nullish(),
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
const FILE_MARK = "\uFFFC";

/** A message to the account's own handle comes back as if someone else had sent it. */
function senderOf(handle: string, { destination_caller_id: own }: Row): Sender {
  const id = handle.toLowerCase();
  // A number that is written in the config without quotes loses its plus.
  const alias = handle.replace(/^\+(?=\d+$)/, "");
  return { id, ...(id !== alias && { aliases: [alias] }), ...(id === own?.toLowerCase() && { isSelf: true }) };
}

function attachmentOf({ original_path, transfer_name, mime_type, total_bytes }: z.output<typeof file>): Attachment {
  return fileAt(original_path, mime_type || undefined, transfer_name || undefined, total_bytes);
}

function replyOf(message: Row, quotes: Quotes): Partial<InboundMessage> {
  const { thread_originator_guid: thread, reply_to_sender: handle } = message;
  const id = thread || message.reply_to_guid || undefined;
  const own = quotes.find(ANY_CHAT, id);
  const sender = own?.sender ?? (handle ? senderOf(handle, message) : undefined);
  return {
    ReplyToId: id,
    ReplyToBody: message.reply_to_text || own?.text,
    ReplyToSender: sender,
    ...(thread && sender?.isSelf && { mentions: { replyToBot: true } }),
  };
}

/** Undefined for a tapback, a notice such as "Ana joined", and whatever the Mac's own user sends. */
export function toInbound(
  message: Row,
  { accountId, includeAttachments, quotes }: Listener,
): InboundMessage | undefined {
  if (message.is_from_me || message.is_reaction || !message.sender) return undefined;
  const attachments = includeAttachments ? (message.attachments ?? []).map(attachmentOf) : [];
  const text = (message.text ?? "").replaceAll(FILE_MARK, attachments.length > 0 ? "" : "[attachment]").trim();
  if (text === "" && attachments.length === 0) return undefined;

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
    Body: text,
    ...replyOf(message, quotes),
    attachments: attachments.length > 0 ? attachments : undefined,
  };
}
