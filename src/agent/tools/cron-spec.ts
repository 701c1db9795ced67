import { z } from "zod";
import { CRON_TOOL } from "../../config/tool-rules.ts";

// What the model is told of the cron tool, and how its arguments are read.

export const LONGEST_NAME = 80;
const LONGEST_MESSAGE = 2000;
const LONGEST_VALUE = 100;

const text = (description: string): { type: string; description: string } => ({ type: "string", description });

export const CRON_SPEC = {
  ...CRON_TOOL,
  description:
    "Sets, lists or removes the sender's reminders in this chat. To add, give message and one of at, every, cron.",
  inputSchema: {
    type: "object",
    properties: {
      action: { type: "string", enum: ["add", "list", "remove"] },
      message: text("What you are to say or do then. It must make sense alone."),
      at: text("Once: a local time (2030-01-31T09:00) or a wait (20m)."),
      every: text("An interval (2h, 1d)."),
      cron: text("A cron expression in local time."),
      tz: text("An IANA zone, if the sender names one."),
      name: text("A short label."),
      id: text("The one to remove."),
    },
    required: ["action"],
  },
  // A repeated call finds the reminder that it has set, and adds none.
  effect: "idempotent",
} as const;

const given = (longest: number): z.ZodString =>
  z
    .string({ error: ({ input }) => (input === undefined || input === null ? "is missing" : "expected a string") })
    .trim()
    .max(longest, `may have at most ${longest} characters`);

/** Some models fill in every field, with null or an empty string for those that they do not mean. */
const optional = (longest: number): z.ZodType<string | undefined> =>
  given(longest)
    .nullish()
    .transform((value) => value || undefined);

export const cronArguments = z.discriminatedUnion(
  "action",
  [
    z.object({
      action: z.literal("add"),
      message: given(LONGEST_MESSAGE).min(1, "is missing"),
      name: optional(LONGEST_NAME),
      at: optional(LONGEST_VALUE),
      every: optional(LONGEST_VALUE),
      cron: optional(LONGEST_VALUE),
      tz: optional(LONGEST_VALUE),
    }),
    z.object({ action: z.literal("list") }),
    z.object({ action: z.literal("remove"), id: given(LONGEST_VALUE).min(1, "is missing") }),
  ],
  { error: "expected add, list or remove" },
);
