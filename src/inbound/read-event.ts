import { z } from "zod";
import type { Address, InboundEvent, InboundMessage } from "../../machines/message.ts";
import { BODIES } from "./limits.ts";

// Plugins are often plain JavaScript, which writes IDs as numbers and what is missing as null.
const id = z.union([z.string(), z.number().transform(String)], { error: "expected a string" });
const optional = <T>(shape: z.ZodType<T>): z.ZodType<T | undefined> =>
  shape.nullish().transform((value) => value ?? undefined);

const text = optional(z.string());
const ids = optional(z.array(id));
const sender = z.looseObject({ id, name: text, aliases: ids, roles: ids });

const each = (names: readonly string[], shape: z.ZodType): Record<string, z.ZodType> =>
  Object.fromEntries(names.map((name) => [name, shape]));

/** The fields that the pipeline relies on. Any other is stored as it came. */
const message = z.looseObject({
  channel: z.string(),
  accountId: z.string(),
  peer: z.looseObject({ kind: z.enum(["direct", "group", "channel"]), id }),
  sender,
  ...each(["id", "threadId", "to", "guildId", "teamId", "ReplyToId"], optional(id)),
  ...each([...BODIES, "roomName", "ReplyToBody"], text),
  ReplyToSender: optional(sender),
  attachments: optional(z.array(z.looseObject({ kind: z.string(), ref: z.string(), mimeType: text, fileName: text }))),
  recent: optional(z.array(z.looseObject({ id: optional(id), sender, text: z.string() }))),
});

const OTHER_EVENTS = new Map<unknown, z.ZodType>([
  ["edit", message.extend({ messageId: id, Body: z.string() })],
  ["deletion", message.extend({ messageId: id })],
  ["reaction", message.extend({ messageId: id, emoji: z.string() })],
  ["button", message.extend({ messageId: id, value: z.string() })],
]);

/** Whatever can be made out of a malformed event, so that it can be stored and found. */
const remains = z.object({
  id: optional(id).catch(undefined),
  peer: message.shape.peer.catch({ kind: "direct", id: "unknown" }),
  sender: z.object({ id, name: text }).catch({ id: "unknown", name: undefined }),
  ...each(BODIES, text.catch(undefined)),
});

/** An event in the form in which it is stored. One with a `refusal` goes no further than that. */
export interface ReadEvent {
  message: InboundMessage;
  refusal?: string;
}

/** Checks what an adapter handed over. Any `type` that is not one of the union's is a message's own field. */
export function readEvent(event: InboundEvent, account: Pick<Address, "channel" | "accountId">): ReadEvent {
  const type = event?.type;
  const { data, error } = (OTHER_EVENTS.get(type) ?? message).safeParse(event);
  if (error) {
    const problems = error.issues.map(({ path, message }) => `${z.core.toDotPath(path) || "the event"}: ${message}`);
    return {
      message: { ...remains.parse({ ...event }), ...account },
      refusal: `it is malformed (${problems.join("; ")})`,
    };
  }
  const refusal = OTHER_EVENTS.has(type) ? `the gateway does not act on ${type} events` : undefined;
  return { message: data as InboundMessage, refusal };
}
