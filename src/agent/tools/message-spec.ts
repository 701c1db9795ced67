import { z } from "zod";
import { platformId } from "../../../channels/fields.ts";

// What the model is told of the message tool, and how its arguments are read.

const MOST_BUTTONS = 25;

const strings = (fields: Record<string, string>): Record<string, { type: string; description: string }> =>
  Object.fromEntries(Object.entries(fields).map(([name, description]) => [name, { type: "string", description }]));

const TO_SEND = {
  ...strings({
    message: "The text to send, in Markdown.",
    media: "A file to attach: a path in your workspace, a public URL, or a reference from a tool result.",
    target: "Another chat to send to. Leave it out to send to this one.",
    channel: "The target's channel, if it is not this one.",
    accountId: "The account to send from.",
    replyTo: "The ID of a message to reply to.",
    threadId: "The thread or topic to send in.",
  }),
  buttons: {
    type: "array",
    items: { type: "string" },
    description: "Short labels of choices to offer under the text. The one that is chosen comes back as a message.",
  },
};

const TO_REACT = {
  ...strings({
    emoji: "For react: the emoji.",
    messageId: "For react: a message of this chat. Leave it out for the one that you are answering.",
  }),
  remove: { type: "boolean", description: "For react: takes your emoji off again." },
};

const SENDS = "Sends a chat message. Without a target it goes to the conversation that you are answering.";

export const MESSAGE_SPEC = {
  name: "message",
  description: SENDS,
  inputSchema: {
    type: "object",
    properties: { action: { type: "string", enum: ["send"] }, ...TO_SEND },
    required: ["action", "message"],
  },
  origin: "message",
  // A repeated call finds its own rows in the outbox and adds none.
  effect: "idempotent",
} as const;

/** For a chat where the bot can react. */
export const REACTING_SPEC = {
  ...MESSAGE_SPEC,
  description: `${SENDS} It can also react to a message there with an emoji.`,
  inputSchema: {
    type: "object",
    properties: { action: { type: "string", enum: ["send", "react"] }, ...TO_SEND, ...TO_REACT },
    required: ["action"],
  },
} as const;

/** Models fill unused fields with null or nothing at all, and write IDs as numbers. */
const optional = platformId.nullish().transform((value) => value || undefined);

const label = z
  .union([z.string(), z.number()])
  .transform((text) =>
    String(text)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
  )
  .refine(Boolean, "a label cannot be empty");

const send = z
  .object({
    action: z.literal("send"),
    message: z
      .string()
      .nullish()
      .transform((text) => text ?? ""),
    media: optional,
    target: optional,
    channel: optional,
    accountId: optional,
    replyTo: optional,
    threadId: optional,
    buttons: z
      .array(label)
      .max(MOST_BUTTONS)
      .nullish()
      .transform((labels) => [...new Set(labels)]),
  })
  .refine(({ message, media }) => message.trim() !== "" || media !== undefined, "give a message or media")
  .refine(({ message, buttons }) => message.trim() !== "" || buttons.length === 0, "buttons need a message above them");

const react = z.object({
  action: z.literal("react"),
  emoji: z.string().trim().min(1).max(100),
  messageId: optional,
  remove: z.boolean().nullish(),
  target: optional.refine((target) => !target, "you can react only in this chat"),
});

export const messageArguments = z.discriminatedUnion("action", [send, react]);

export type SendArguments = z.output<typeof send>;
export type ReactArguments = z.output<typeof react>;
