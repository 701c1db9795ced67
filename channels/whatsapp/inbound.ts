import { getContentType, isJidGroup, normalizeMessageContent, type proto, toNumber, type WAMessage } from "baileys";
import type { InboundMessage } from "../../machines/message.ts";
import { note } from "../shared/content.ts";
import { attachmentOf } from "./media.ts";
import { isFromGateway } from "./message-id.ts";
import type { People } from "./people.ts";

export interface Listener {
  accountId: string;
  people: People;
  /** The number is a person's own, and what they write to themselves or in a group may be meant for the agent. */
  isSelfChat: boolean;
}

function typedIn(content: proto.IMessage): string {
  const file = content.imageMessage ?? content.videoMessage ?? content.documentMessage;
  return content.conversation || content.extendedTextMessage?.text || file?.caption || "";
}

function bodyOf(content: proto.IMessage): string {
  const { locationMessage: place, contactMessage: contact } = content;
  const poll = content.pollCreationMessage ?? content.pollCreationMessageV2 ?? content.pollCreationMessageV3;
  if (place) {
    const position = `${place.degreesLatitude}, ${place.degreesLongitude}`;
    return note("Location", place.name ?? "", place.address ?? "", position);
  }
  if (contact)
    return note("Contact", contact.displayName ?? "", /^(?:\w+\.)?TEL.*:(.+)/m.exec(contact.vcard ?? "")?.[1]);
  if (poll) return note("Poll", poll.name ?? "", ...(poll.options ?? []).map(({ optionName }) => optionName ?? ""));
  return typedIn(content);
}

export function contextOf({ message }: WAMessage): proto.IContextInfo {
  const content = normalizeMessageContent(message);
  const type = getContentType(content);
  const part = type && content?.[type];
  return (typeof part === "object" && part && "contextInfo" in part && part.contextInfo) || {};
}

function replyOf(
  { stanzaId, quotedMessage, participant }: proto.IContextInfo,
  people: People,
): Partial<InboundMessage> {
  if (!stanzaId) return {};
  const quoted = normalizeMessageContent(quotedMessage);
  const author = people.sender(participant);
  const file = quoted && attachmentOf(quoted);
  return {
    ReplyToId: stanzaId,
    ReplyToBody: (quoted && bodyOf(quoted)) || (file && note(file.kind)),
    ReplyToSender: author && { ...author, ...(author.id === people.selfId && { isSelf: true }) },
  };
}

/** Whether the text holds these digits as a number of its own, however it is spaced. */
function namesNumber(text: string, digits: string): boolean {
  return new RegExp(`(?<!\\d)${digits.split("").join("[ ().-]{0,2}")}(?!\\d)`).test(text);
}

/** Undefined for statuses, newsletters, reactions, edits, notices, and what the account's owner writes to others. */
export function toInbound(message: WAMessage, { accountId, people, isSelfChat }: Listener): InboundMessage | undefined {
  const { id, fromMe, remoteJid: chat, remoteJidAlt, participant, participantAlt } = message.key;
  const content = normalizeMessageContent(message.message);
  if (!content || !chat || chat === "status@broadcast") return undefined;
  const body = bodyOf(content);
  const attachment = attachmentOf(content);
  if (body === "" && !attachment) return undefined;

  const inGroup = isJidGroup(chat);
  const ownerMayAsk = isSelfChat && (inGroup || people.isSelf(chat));
  if (fromMe && (!ownerMayAsk || isFromGateway(id ?? ""))) return undefined;
  // A message to a broadcast list reaches each member as a direct one, but names its author as a group's does.
  const sender = participant ? people.sender(participant, participantAlt) : people.sender(chat, remoteJidAlt);
  if (!sender) return undefined;

  const context = contextOf(message);
  const named = context.mentionedJid ?? [];
  const typed = typedIn(content);
  const reply = replyOf(context, people);
  return {
    channel: "whatsapp",
    accountId,
    id: id ?? undefined,
    peer: inGroup ? { kind: "group", id: chat } : { kind: "direct", id: sender.id },
    sender: { ...sender, name: message.pushName || undefined },
    selfId: people.selfId,
    sentAt: toNumber(message.messageTimestamp) * 1000 || undefined,
    Body: body,
    BodyForCommands: typed.replace(/^@(\d+)\s+/, (all, digits: string) =>
      people.ownDigits.includes(digits) ? "" : all,
    ),
    ...reply,
    forwardedFrom: context.isForwarded ? "another chat" : undefined,
    attachments: attachment && [attachment],
    mentions: {
      bot: named.some((jid) => people.isSelf(jid)) || namesNumber(typed, people.selfId.slice(1)),
      someoneElse: named.some((jid) => !people.isSelf(jid)),
      quotedBot: reply.ReplyToSender?.isSelf === true,
    },
  };
}
