import { createHash } from "node:crypto";
import { agentText, type Incoming, type Mentions, type Sender } from "../../machines/message.ts";
import { shortened } from "../outbound/text/shortened.ts";

const TEXT_LENGTH = 500;
const NAME_LENGTH = 100;
const ID_LENGTH = 256;
const MOST_IDS = 20;
const MENTIONS = ["bot", "someoneElse", "replyToBot", "quotedBot", "threadParticipation"] as const;

/** The ellipsis counts towards the length. */
const cut = (text: string, length: number): string => (text.length <= length ? text : shortened(text, length - 1));

/** On some platforms the sender chooses a message's ID. A long one is kept as its hash, which still finds a repeat. */
export function excerptId(id: string): string {
  return id.length > ID_LENGTH ? createHash("sha256").update(id).digest("hex") : id;
}

const someIds = (ids: string[] | undefined): string[] | undefined =>
  Array.isArray(ids) ? ids.filter((id) => String(id).length <= NAME_LENGTH).slice(0, MOST_IDS) : undefined;

const someName = (name: string | undefined): string | undefined => name && cut(String(name), NAME_LENGTH);

const mentionsOf = (mentions: Mentions): Mentions =>
  Object.fromEntries(MENTIONS.filter((kind) => mentions[kind]).map((kind) => [kind, true]));

function omittedOf(message: Incoming, textLength: number): Incoming["omitted"] {
  const omitted = new Set(message.omitted);
  if (agentText(message).length > textLength) omitted.add("text");
  if (message.attachments?.length) omitted.add("files");
  if (message.ReplyToId || message.ReplyToBody || message.forwardedFrom) omitted.add("quote");
  return [...omitted];
}

/** What access, routing and mentions go by, so that a retry is judged as the message would have been. */
function forRetry(message: Incoming, sender: Sender, textLength: number): Partial<Incoming> {
  const { teamId, roomName, selfId, mentions, sender: { username, aliases, roles } = sender } = message;
  return {
    teamId,
    roomName: someName(roomName),
    sender: { ...sender, username: someName(username), aliases: someIds(aliases), roles: someIds(roles) },
    selfId,
    mentions: mentions && mentionsOf(mentions),
    omitted: omittedOf(message, textLength),
  };
}

/**
 * What is stored of a message that goes no further: enough to explain it, to address a notice, to recognise a
 * redelivery and to judge it again. The fields are listed, so that whatever else an adapter hands over is left out.
 */
export function excerptOf<Message extends Incoming>(
  message: Message,
  textLength = TEXT_LENGTH,
): Incoming & Pick<Message, "sender"> {
  const { channel, accountId, id, peer, threadId, formerly, to, guildId, sender, sentAt } = message;
  const about = message.about && { type: message.about.type, messageId: excerptId(message.about.messageId) };
  const who = sender && { id: sender.id, name: someName(sender.name), isBot: sender.isBot };
  return {
    about,
    channel,
    accountId,
    id: id && excerptId(id),
    peer: { kind: peer.kind, id: peer.id },
    threadId,
    formerly,
    to,
    guildId,
    sender: who,
    ...(who && !about && forRetry(message, who, textLength)),
    sentAt: Number.isFinite(sentAt) ? sentAt : undefined,
    isFromMenu: message.isFromMenu,
    Body: cut(agentText(message), textLength) || undefined,
  };
}
