import type { Attachment, EventBase, InboundEvent, InboundMessage } from "../../machines/message.ts";
import { PLATFORM } from "../contract.ts";
import { bareType, fileAt, mediaKindOf, note } from "../shared/content.ts";
import { type Data, type Envelope, fullName, type Mentions, type SignalFile, type Target } from "./envelope.ts";
import type { Messages } from "./messages.ts";
import type { People } from "./people.ts";
import type { Person } from "./transport.ts";

const UNUSED = [
  ["pollVote", "a vote in a poll"],
  ["pollTerminate", "the end of a poll"],
  ["pinMessage", "the pinning of a message"],
  ["unpinMessage", "the unpinning of a message"],
] as const;

export interface Memory {
  people: People;
  messages: Messages;
}

export const authorOf = ({ sourceNumber, sourceUuid }: Envelope): Person => ({
  number: sourceNumber,
  uuid: sourceUuid,
});

const targetAuthor = (target: Target): Person => ({ number: target.targetAuthorNumber, uuid: target.targetAuthorUuid });

function attachmentOf({ id, contentType, filename, size }: SignalFile): Attachment {
  return fileAt(id, bareType(contentType), filename, size);
}

/** The text holds a placeholder for each mention. */
function withMentions(text: string, ranges: Mentions, people?: People): string {
  return (ranges ?? [])
    .toSorted((a, b) => b.start - a.start)
    .reduce((result, mention) => {
      const label = people?.nameOf(mention) ?? mention.number ?? mention.uuid;
      return `${result.slice(0, mention.start)}@${label}${result.slice(mention.start + mention.length)}`;
    }, text);
}

/** Words for what is not typed. A location comes as a link and a picture of the map. */
function describe({ sticker, contacts, pollCreate: poll, payment }: Data): string[] {
  if (sticker) return [note("Sticker")];
  if (poll) return [note("Poll", poll.question ?? "", ...(poll.options ?? []))];
  if (payment) return [note("Payment", payment.note ?? "")];
  return (contacts ?? []).map(({ name, organization, phone, email }) => {
    const label = name?.display || fullName(name?.given, name?.family) || name?.nickname;
    const addresses = [...(phone ?? []), ...(email ?? [])].map(({ value }) => value ?? "");
    return note("Contact", label ?? "", organization ?? "", ...addresses);
  });
}

function replyOf({ quote }: Data, chat: string, { people, messages }: Memory): Partial<InboundMessage> {
  if (!quote) return {};
  const author = { number: quote.authorNumber, uuid: quote.authorUuid };
  const id = messages.originalId(quote.id, author);
  const [file] = quote.attachments ?? [];
  // A quote brings only a thumbnail, and the gateway has stored the whole of any file but its own.
  const thumbnail = people.isSelf(author) && file?.thumbnail ? [attachmentOf(file.thumbnail)] : undefined;
  return {
    ReplyToId: id,
    ReplyToBody: quote.text
      ? withMentions(quote.text, quote.mentions, people)
      : file && note(mediaKindOf(file.contentType ?? "")),
    ReplyToSender: people.sender(author),
    ReplyToAttachments: messages.find(chat, id)?.attachments ?? thumbnail,
  };
}

function toInbound(origin: EventBase, data: Data, memory: Memory): InboundMessage & { Body: string } {
  const { people } = memory;
  const text = data.message ?? "";
  const named = data.mentions ?? [];
  const address = named.find((mention) => mention.start === 0 && people.isSelf(mention));
  const addressLength = address ? withMentions(text.slice(0, address.length), [address]).length : 0;
  const reply = replyOf(data, origin.to ?? origin.peer.id, memory);
  const body = [...describe(data), withMentions(text, named, people)].filter(Boolean).join("\n");
  // Without names, since whoever is mentioned could call themselves a command.
  const typed = withMentions(text, named).slice(addressLength).trimStart();
  return {
    ...origin,
    Body: body,
    BodyForCommands: typed === body ? undefined : typed,
    ...reply,
    attachments: data.attachments?.length ? data.attachments.map(attachmentOf) : undefined,
    mentions: {
      bot: named.some((mention) => people.isSelf(mention)),
      someoneElse: named.some((mention) => !people.isSelf(mention)),
      quotedBot: reply.ReplyToSender?.isSelf === true,
    },
  };
}

function deletedBy(origin: EventBase, author: Person, data: Data, { messages }: Memory): InboundEvent | undefined {
  const { remoteDelete, adminDelete } = data;
  const messageId = adminDelete
    ? messages.originalId(adminDelete.targetSentTimestamp, targetAuthor(adminDelete))
    : remoteDelete && messages.originalId(remoteDelete.timestamp, author);
  if (!messageId) return undefined;
  if (messages.find(origin.to ?? origin.peer.id, messageId)) messages.forget(messageId);
  // signal-cli drops an admin's deletion in a group if its sender is no admin there.
  const sender = adminDelete && origin.peer.kind === "group" ? PLATFORM : origin.sender;
  return { ...origin, type: "deletion", messageId, sender };
}

/** Undefined for what clients exchange by themselves, such as a group's changes and profile keys. */
export function toEvent(origin: EventBase, envelope: Envelope, data: Data, memory: Memory): InboundEvent | undefined {
  const { people, messages } = memory;
  const { reaction } = data;
  if (reaction) {
    const author = targetAuthor(reaction);
    const messageId = messages.originalId(reaction.targetSentTimestamp, author);
    const what = { emoji: reaction.emoji, ...(reaction.isRemove && { removed: true }) };
    return { ...origin, type: "reaction", messageId, ...what, ReplyToSender: people.sender(author) };
  }
  const deletion = deletedBy(origin, authorOf(envelope), data, memory);
  if (deletion) return deletion;

  const message = toInbound(origin, data, memory);
  if (envelope.editMessage) {
    const messageId = messages.originalId(envelope.editMessage.targetSentTimestamp, authorOf(envelope));
    // An edit cannot change the files, and need not repeat them.
    message.attachments = messages.find(origin.to ?? origin.peer.id, messageId)?.attachments ?? message.attachments;
    messages.remember(messageId, message);
    return { ...message, type: "edit", messageId };
  }
  if (message.Body || message.attachments) {
    messages.remember(origin.id ?? "", message);
    return message;
  }
  const unused = UNUSED.find(([field]) => data[field]);
  return unused && { ...origin, refusal: `it is ${unused[1]}, which agents are not given` };
}
