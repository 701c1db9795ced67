import { createHash } from "node:crypto";
import { agentText, type Incoming } from "../../machines/message.ts";
import { shortened } from "../outbound/text/shortened.ts";

const TEXT_LENGTH = 500;
const NAME_LENGTH = 100;
const ID_LENGTH = 256;

/** The ellipsis counts towards the length. */
const cut = (text: string, length: number): string => (text.length <= length ? text : shortened(text, length - 1));

/** On some platforms the sender chooses a message's ID. A long one is kept as its hash, which still finds a repeat. */
export function excerptId(id: string): string {
  return id.length > ID_LENGTH ? createHash("sha256").update(id).digest("hex") : id;
}

/**
 * What is stored of a message that goes no further: enough to explain it, to address a notice and to recognise a
 * redelivery. The fields are listed, so that whatever else an adapter hands over is left out.
 */
export function excerptOf<Message extends Incoming>(
  message: Message,
  textLength = TEXT_LENGTH,
): Incoming & Pick<Message, "sender"> {
  const { channel, accountId, id, peer, threadId, formerly, to, guildId, sender, sentAt } = message;
  const about = message.about && { type: message.about.type, messageId: excerptId(message.about.messageId) };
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
    sender: sender && { id: sender.id, name: sender.name && cut(sender.name, NAME_LENGTH), isBot: sender.isBot },
    sentAt: Number.isFinite(sentAt) ? sentAt : undefined,
    isFromMenu: message.isFromMenu,
    Body: cut(agentText(message), textLength) || undefined,
  };
}
