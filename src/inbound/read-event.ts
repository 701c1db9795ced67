import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { InboundEvent, InboundMessage } from "../../machines/message.ts";
import { versionId } from "../../storage/agent/messages.ts";
import type { AccountRef } from "../connections/connection.ts";
import { commandOfButton, isGatewayButton } from "../outbound/buttons.ts";
import { BODIES } from "./limits.ts";

type OtherEvent = Extract<InboundEvent, { messageId: string }>;

const SET_BY_GATEWAY = new Set(["about", "revised", "editedAt", "shownIn", "omitted"]);
const THE_BOT = { id: "", name: "you", isSelf: true };

/** They are stored as the reason, and a long list can have one for each item. */
const MOST_PROBLEMS = 5;

// Plugins are often plain JavaScript, which writes some IDs as numbers and what is missing as null.
const id = z.union([z.string(), z.number()], { error: "expected a string" });
const text = z.string().nullish();
const files = z.array(z.object({ mimeType: text, fileName: text })).nullish();
const each = (names: readonly string[], shape: z.ZodType): Record<string, z.ZodType> =>
  Object.fromEntries(names.map((name) => [name, shape]));

/** Only what the pipeline cannot do without, or cannot take in another form. */
const message = z.object({
  channel: z.string(),
  accountId: z.string(),
  peer: z.object({ kind: z.enum(["direct", "group", "channel"]), id: z.string() }),
  sender: z.object({ id: z.string(), name: text }),
  ...each(["id", "threadId", "to"], id.nullish()),
  ...each([...BODIES, "ReplyToBody"], text),
  ...each(["attachments", "ReplyToAttachments"], files),
  recent: z.array(z.object({ sender: z.object({}), text: z.string(), attachments: files })).nullish(),
});

const OTHER_EVENTS = new Map<unknown, z.ZodType>([
  ["edit", message.extend({ messageId: id, Body: z.string() })],
  ["deletion", message.extend({ messageId: id })],
  ["reaction", message.extend({ messageId: id, emoji: z.string() })],
  ["button", message.extend({ messageId: id, value: z.string(), label: text })],
]);

/** Whatever can be made out of a malformed event, so that it can be stored and found. */
const remains = z.object({
  peer: message.shape.peer.catch({ kind: "direct", id: "unknown" }),
  sender: z.object({ id: z.string(), name: z.string().optional() }).catch({ id: "unknown" }),
  sentAt: z.number().optional().catch(undefined),
  ...each(["id", ...BODIES], z.string().optional().catch(undefined)),
});

/** An event in the form in which it is stored. One with a `refusal` goes no further than that. */
export interface ReadEvent {
  message: InboundMessage;
  refusal?: string;
}

export function malformed(event: InboundEvent, account: AccountRef, problem: string): ReadEvent {
  return { message: { ...remains.parse({ ...event }), ...account }, refusal: `it is malformed (${problem})` };
}

/** Checks what an adapter handed over. */
export function readEvent(event: InboundEvent, account: AccountRef): ReadEvent {
  const fields = Object.fromEntries(
    Object.entries({ ...event }).filter(([name, value]) => value !== null && !SET_BY_GATEWAY.has(name)),
  );
  // A plugin's message may have a `type` of its own, even one of these.
  const isMessage = !("messageId" in fields) && BODIES.some((body) => body in fields);
  const other = isMessage ? undefined : OTHER_EVENTS.get(fields.type);
  const problems = (other ?? message)
    .safeParse(fields)
    .error?.issues.slice(0, MOST_PROBLEMS)
    .map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
  if (problems) return malformed(event, account, problems.join("; "));
  return { message: other ? asMessage(fields as unknown as OtherEvent) : (fields as unknown as InboundMessage) };
}

/** Every event is stored and screened as a message. */
function asMessage(event: OtherEvent): InboundMessage {
  const { type, messageId: given, ...fields } = event;
  const messageId = String(given);
  const about = { type, messageId };
  // Without an ID of its own it cannot be recognised again, and still has to be found from its message.
  const message = { ...fields, id: versionId(messageId, event.id ?? randomUUID()), about };
  if (event.type === "edit") return message;
  if (event.type === "deletion") return { ...message, Body: undefined };
  if (event.type === "reaction")
    return { ...message, Body: event.emoji, about: { ...about, value: event.emoji, removed: event.removed } };
  // A plugin's own button may have only a value.
  const { value, label = isGatewayButton(value) ? undefined : value } = event;
  const repliesToBot = { ReplyToId: messageId, ReplyToSender: THE_BOT, mentions: { bot: true, replyToBot: true } };
  return { ...message, ...repliesToBot, Body: commandOfButton(value) ?? label, about: { ...about, value } };
}
