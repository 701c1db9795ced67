import { isJidGroup, type proto, toNumber, type WAMessage } from "baileys";
import type { EventBase, InboundMessage } from "../../machines/message.ts";
import { note } from "../shared/content.ts";
import { bodyOf, contentOf, contextOf, typedIn } from "./content.ts";
import { attachmentOf } from "./media.ts";
import { isFromGateway } from "./message-id.ts";
import type { People } from "./people.ts";

export interface Listener {
  accountId: string;
  people: People;
  /** The number is a person's own, and what they write to themselves or in a group may be meant for the agent. */
  isSelfChat: boolean;
}

/** Who sent it and where. Undefined for statuses, newsletters, and what the account's owner writes to others. */
export function originOf(message: WAMessage, { accountId, people, isSelfChat }: Listener): EventBase | undefined {
  const { id, fromMe, remoteJid: chat, remoteJidAlt, participant, participantAlt } = message.key;
  if (!chat || chat === "status@broadcast") return undefined;
  const inGroup = isJidGroup(chat);
  const ownerMayAsk = isSelfChat && (inGroup || people.isSelf(chat));
  if (fromMe && (!ownerMayAsk || isFromGateway(id ?? ""))) return undefined;
  // A message to a broadcast list reaches each member as a direct one, but names its author as a group's does.
  const sender = participant ? people.sender(participant, participantAlt) : people.sender(chat, remoteJidAlt);
  if (!sender) return undefined;
  return {
    channel: "whatsapp",
    accountId,
    id: id ?? undefined,
    peer: inGroup ? { kind: "group", id: chat } : { kind: "direct", id: sender.id },
    sender: { ...sender, name: message.pushName || sender.name },
    selfId: people.selfId,
    sentAt: toNumber(message.messageTimestamp) * 1000 || undefined,
  };
}

/** The text has the digits of each person's ID, and the whole ID of each group. */
function withNames(content: proto.IMessage, people: People): string {
  const { mentionedJid, groupMentions } = contextOf(content);
  if (!mentionedJid?.length && !groupMentions?.length) return bodyOf(content);
  return bodyOf(content).replace(/@([\d-]+@g\.us|\d+)/g, (all, id: string) => {
    const jid = mentionedJid?.find((candidate) => candidate.startsWith(`${id}@`));
    const name = jid ? people.label(jid) : groupMentions?.find(({ groupJid }) => groupJid === id)?.groupSubject;
    return name ? `@${name}` : all;
  });
}

function replyOf(
  { stanzaId, quotedMessage, participant }: proto.IContextInfo,
  people: People,
): Partial<InboundMessage> {
  if (!stanzaId) return {};
  const quoted = contentOf(quotedMessage);
  const author = people.sender(participant);
  const file = quoted && attachmentOf(quoted);
  return {
    ReplyToId: stanzaId,
    ReplyToBody: (quoted && withNames(quoted, people)) || (file && note(file.kind)),
    ReplyToSender: author && { ...author, ...(author.id === people.selfId && { isSelf: true }) },
    ReplyToAttachments: file && [file],
  };
}

/** Whether the text holds these digits as a number of its own, however it is spaced. */
function namesNumber(text: string, digits: string): boolean {
  return new RegExp(`(?<!\\d)${digits.split("").join("[ ().-]{0,2}")}(?!\\d)`).test(text);
}

export function toInbound(
  origin: EventBase,
  content: proto.IMessage,
  people: People,
): InboundMessage & { Body: string } {
  const context = contextOf(content);
  const named = context.mentionedJid ?? [];
  const typed = typedIn(content);
  const reply = replyOf(context, people);
  const attachment = attachmentOf(content);
  return {
    ...origin,
    Body: withNames(content, people),
    // Without names, since whoever is mentioned could call themselves a command.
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
