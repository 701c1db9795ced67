// What people do to earlier messages.
import { proto } from "baileys";
import type { Edit, EventBase, InboundEvent, Reaction } from "../../machines/message.ts";
import type { Chats } from "./chats.ts";
import { contentOf } from "./content.ts";
import type { EditSecrets } from "./edit-secrets.ts";
import { toInbound } from "./inbound.ts";
import { isFromGateway } from "./message-id.ts";
import type { People } from "./people.ts";
import { unsealEdit } from "./sealed-edit.ts";

const { REVOKE, MESSAGE_EDIT } = proto.Message.ProtocolMessage.Type;
const SEALED_EDIT = proto.Message.SecretEncryptedMessage.SecretEncType.MESSAGE_EDIT;

const CANNOT_UNSEAL = "it is an edit that is encrypted with a key from the original, which the gateway does not have";

interface Memory {
  people: People;
  chats: Chats;
  secrets: EditSecrets;
}

/** An edit brings only the new text, so the files and the quote are those of the original. */
function editOf(origin: EventBase, messageId: string, edited: proto.IMessage, { people, chats }: Memory): Edit {
  const now = toInbound(origin, contentOf(edited) ?? {}, people);
  const before = chats.find(origin.peer.id, messageId)?.inbound;
  if (before?.sender.id !== origin.sender.id) return { ...now, type: "edit", messageId };
  const { ReplyToId, ReplyToBody, ReplyToSender, ReplyToAttachments, attachments } = before;
  const mentions = { ...now.mentions, quotedBot: before.mentions?.quotedBot };
  const kept = { ReplyToId, ReplyToBody, ReplyToSender, ReplyToAttachments, attachments, mentions };
  return { ...now, ...kept, type: "edit", messageId };
}

/** Baileys has turned the key round, so that `fromMe` means this account. A removal does not say which emoji it was. */
function reactionOf(origin: EventBase, { key, text }: proto.Message.IReactionMessage, memory: Memory): Reaction {
  const { people, chats } = memory;
  const messageId = key?.id ?? "";
  const other = origin.peer.kind === "direct" ? origin.sender : people.sender(key?.participant);
  // The account's owner may have written it on the phone.
  const ReplyToSender = key?.fromMe ? { id: people.selfId, isSelf: isFromGateway(messageId) } : other;
  const before = chats.swapReaction(origin, messageId, text || undefined);
  const what = text ? { emoji: text } : { emoji: before ?? "", removed: true };
  return { ...origin, type: "reaction", messageId, ...what, ReplyToSender };
}

export function changeOf(origin: EventBase, content: proto.IMessage, memory: Memory): InboundEvent | undefined {
  const { protocolMessage: protocol, secretEncryptedMessage: sealed, reactionMessage: reaction } = content;
  if (reaction?.key?.id) return reactionOf(origin, reaction, memory);
  if (protocol?.type === REVOKE && protocol.key?.id) return { ...origin, type: "deletion", messageId: protocol.key.id };
  if (protocol?.type === MESSAGE_EDIT && protocol.key?.id && protocol.editedMessage)
    return editOf(origin, protocol.key.id, protocol.editedMessage, memory);
  if (sealed?.secretEncType !== SEALED_EDIT) return undefined;

  const messageId = sealed.targetMessageKey?.id ?? "";
  const secret = memory.secrets.find(origin.peer.id, messageId);
  const edited = secret && unsealEdit(sealed, secret, origin.sender);
  return edited ? editOf(origin, messageId, edited, memory) : { ...origin, refusal: CANNOT_UNSEAL };
}
