import { z } from "zod";
import type { InboundMessage, Sender } from "../../machines/message.ts";
import { fileAt } from "../shared/content.ts";
import type { Outgoing } from "./transport.ts";

const maybe = z.string().nullish();
const mentions = z
  .array(z.object({ number: maybe, uuid: maybe, name: maybe, start: z.int(), length: z.int() }))
  .nullish();

const dataMessage = z.object({
  timestamp: z.number(),
  message: maybe,
  mentions,
  groupInfo: z.object({ groupId: z.string(), groupName: maybe }).nullish(),
  quote: z.object({ id: z.number(), authorNumber: maybe, authorUuid: maybe, text: maybe, mentions }).nullish(),
  attachments: z
    .array(z.object({ id: z.string(), contentType: maybe, filename: maybe, size: z.number().nullish() }))
    .nullish(),
  sticker: z.object({}).nullish(),
});

const event = z.object({
  account: maybe,
  exception: z.object({ message: maybe }).nullish(),
  envelope: z
    .object({ sourceNumber: maybe, sourceUuid: maybe, sourceName: maybe, dataMessage: dataMessage.nullish() })
    .nullish(),
});

type Data = z.output<typeof dataMessage>;
type Mentions = z.output<typeof mentions>;
type Person = { number?: string | null; uuid?: string | null };

export interface Self {
  accountId: string;
  number: string;
  uuid?: string;
}

/** Signal knows a message by its time and its author together, and a quote needs both. */
function messageId(timestamp: number, { uuid, number }: Person): string {
  return `${timestamp}:${uuid ?? number}`;
}

export function quoteOf(id: string | undefined): Outgoing["quote"] {
  const [, timestamp, author] = /^(\d{1,15}):(\+\d+|[\da-f-]{36})$/i.exec(id ?? "") ?? [];
  return author === undefined ? undefined : { timestamp: Number(timestamp), author };
}

function isSelf({ number, uuid }: Person, self: Self): boolean {
  return number === self.number || (typeof uuid === "string" && uuid.toLowerCase() === self.uuid?.toLowerCase());
}

/** People may hide their number, and then have only their UUID. */
function senderOf(person: Person, self: Self): Sender | undefined {
  const uuids = person.uuid ? [`uuid:${person.uuid}`, person.uuid] : [];
  // A number that is written in the config without quotes loses its plus.
  const [id, ...aliases] = person.number ? [person.number, person.number.replace(/^\+/, ""), ...uuids] : uuids;
  return id === undefined ? undefined : { id, aliases, ...(isSelf(person, self) && { isSelf: true }) };
}

/** The text holds a placeholder for each mention. */
function withMentions(text: string, ranges: Mentions): string {
  return (ranges ?? [])
    .toSorted((a, b) => b.start - a.start)
    .reduce(
      (result, { start, length, name, number, uuid }) =>
        `${result.slice(0, start)}@${name ?? number ?? uuid}${result.slice(start + length)}`,
      text,
    );
}

function replyOf({ quote }: Data, self: Self): Pick<InboundMessage, "ReplyToId" | "ReplyToBody" | "ReplyToSender"> {
  if (!quote) return {};
  const author = { number: quote.authorNumber, uuid: quote.authorUuid };
  return {
    ReplyToId: messageId(quote.id, author),
    ReplyToBody: quote.text ? withMentions(quote.text, quote.mentions) : undefined,
    ReplyToSender: senderOf(author, self),
  };
}

/** Undefined for receipts, typing, reactions, edits, stories and what the account's other devices sent. */
export function toInbound(json: string, self: Self): InboundMessage | undefined {
  const { account, envelope, exception } = event.parse(JSON.parse(json));
  if (account && account !== self.number) throw new Error(`it is for the account ${account}`);
  if (exception && !envelope?.dataMessage) throw new Error(exception.message ?? "signal-cli could not decrypt it");
  const data = envelope?.dataMessage;
  if (!data) return undefined;
  const text = data.message ?? (data.sticker ? "[sticker]" : "");
  const attachments = (data.attachments ?? []).map((file) =>
    fileAt(file.id, file.contentType, file.filename, file.size),
  );
  if (text === "" && attachments.length === 0) return undefined;

  const author = { number: envelope.sourceNumber, uuid: envelope.sourceUuid };
  const sender = senderOf(author, self);
  if (!sender) throw new Error("it has no sender");
  const named = data.mentions ?? [];
  const address = named.find((mention) => mention.start === 0 && isSelf(mention, self));
  const body = withMentions(text, named);
  const group = data.groupInfo;
  const reply = replyOf(data, self);
  return {
    channel: "signal",
    accountId: self.accountId,
    id: messageId(data.timestamp, author),
    peer: group ? { kind: "group", id: group.groupId } : { kind: "direct", id: sender.id },
    to: group ? `group:${group.groupId}` : undefined,
    roomName: group?.groupName ?? undefined,
    sender: { ...sender, name: envelope.sourceName || undefined },
    sentAt: data.timestamp,
    Body: body,
    BodyForCommands: address && body.slice(withMentions(text.slice(0, address.length), [address]).length).trimStart(),
    ...reply,
    attachments: attachments.length > 0 ? attachments : undefined,
    mentions: {
      bot: named.some((mention) => isSelf(mention, self)),
      someoneElse: named.some((mention) => !isSelf(mention, self)),
      quotedBot: reply.ReplyToSender?.isSelf === true,
    },
  };
}
