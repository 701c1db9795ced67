// The parts of signal-cli's JSON that are read.
import { z } from "zod";

export const maybe = z.string().nullish();
export const person = z.object({ number: maybe, uuid: maybe });

export const fullName = (...parts: (string | null | undefined)[]): string => parts.filter(Boolean).join(" ");

/** Each also has a `name`, which is only its number or UUID once more. */
const mentions = z.array(person.extend({ start: z.int(), length: z.int() })).nullish();
const file = z.object({ id: z.string(), contentType: maybe, filename: maybe, size: z.number().nullish() });
const target = z.object({ targetAuthorNumber: maybe, targetAuthorUuid: maybe, targetSentTimestamp: z.number() });
const values = z.array(z.object({ value: maybe })).nullish();
const present = z.object({}).nullish();

const dataMessage = z.object({
  timestamp: z.number(),
  message: maybe,
  mentions,
  groupInfo: z.object({ groupId: z.string(), groupName: maybe }).nullish(),
  quote: z
    .object({
      id: z.number(),
      authorNumber: maybe,
      authorUuid: maybe,
      text: maybe,
      mentions,
      attachments: z.array(z.object({ contentType: maybe, thumbnail: file.nullish().catch(null) })).nullish(),
    })
    .nullish(),
  attachments: z.array(file).nullish(),
  sticker: present,
  contacts: z
    .array(
      z.object({
        name: z.object({ display: maybe, nickname: maybe, given: maybe, family: maybe }).nullish(),
        phone: values,
        email: values,
        organization: maybe,
      }),
    )
    .nullish(),
  pollCreate: z.object({ question: maybe, options: z.array(z.string()).nullish() }).nullish(),
  payment: z.object({ note: maybe }).nullish(),
  reaction: target.extend({ emoji: z.string(), isRemove: z.boolean().nullish() }).nullish(),
  remoteDelete: z.object({ timestamp: z.number() }).nullish(),
  adminDelete: target.nullish(),
  pollVote: present,
  pollTerminate: present,
  pinMessage: present,
  unpinMessage: present,
});

const envelope = z.object({
  sourceNumber: maybe,
  sourceUuid: maybe,
  sourceName: maybe,
  timestamp: z.number().nullish(),
  serverReceivedTimestamp: z.number().nullish(),
  dataMessage: dataMessage.nullish(),
  editMessage: z.object({ targetSentTimestamp: z.number(), dataMessage }).nullish(),
});

export const event = z.object({
  account: maybe,
  exception: z.object({ message: maybe, type: maybe }).nullish(),
  envelope: envelope.nullish(),
});

export type Envelope = z.output<typeof envelope>;
export type Data = z.output<typeof dataMessage>;
export type Mentions = z.output<typeof mentions>;
export type SignalFile = z.output<typeof file>;
export type Target = z.output<typeof target>;
