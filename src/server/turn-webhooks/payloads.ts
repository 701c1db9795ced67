import { z } from "zod";
import { longWait, platformId } from "../../../channels/fields.ts";
import { THINKING_LEVELS } from "../../../machines/settings.ts";
import { isBlock } from "../../config/key-path.ts";
import { thinkingLevelNamed } from "../../config/schema.ts";
import { sessionName } from "../../config/turn-webhook-schema.ts";
import { UserError } from "../../errors.ts";
import { MAX_TEXT_LENGTH } from "../../inbound/limits.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import { idempotencyKey } from "../../rules/idempotency.ts";
import { FieldError } from "../../rules/schedule.ts";

const LONGEST_NAME = 100;
const MOST_NAMED = 20;

const words = z
  .string({ error: "expected some text" })
  .trim()
  .max(MAX_TEXT_LENGTH, `expected at most ${MAX_TEXT_LENGTH} characters`);
const wakeMode = z.enum(["now", "next-heartbeat"]).default("now");
const thinking = z
  .unknown()
  .refine(thinkingLevelNamed, `expected one of ${THINKING_LEVELS.join(", ")}`)
  .transform(thinkingLevelNamed);
const common = {
  agentId: platformId.optional(),
  sessionKey: sessionName.optional(),
  idempotencyKey: idempotencyKey.optional(),
};

export const wakePayload = z.object({ text: words, mode: wakeMode, ...common });

export const agentPayload = z.object({
  message: words,
  name: platformId.transform((name) => shortened(name.replace(/[\s\p{Cc}]+/gu, " "), LONGEST_NAME)).optional(),
  sessionMode: z.enum(["isolated", "persistent"]).default("isolated"),
  waitForCompletion: z.boolean().default(false),
  wakeMode,
  deliver: z.boolean().default(true),
  channel: z.string().optional(),
  to: platformId.optional(),
  accountId: platformId.optional(),
  model: z.string().optional(),
  thinking: thinking.optional(),
  timeoutSeconds: longWait.min(1).transform(Math.floor).optional(),
  ...common,
});

export type WakePayload = z.output<typeof wakePayload>;
export type AgentPayload = z.output<typeof agentPayload>;

/** A template leaves a field that it has no value for null or blank. */
const isGiven = (value: unknown): boolean => value !== null && (typeof value !== "string" || value.trim() !== "");

/** `key` is a header's, which wins over the body's. */
export function readPayload<Shape extends z.ZodObject>(
  shape: Shape,
  body: unknown,
  key: string | undefined,
): { payload: z.output<Shape>; warnings: string[] } {
  if (!isBlock(body)) throw new UserError("The request must be a JSON object.");
  const given = Object.fromEntries(Object.entries(body).filter(([, value]) => isGiven(value)));
  const { data: payload, error } = shape.safeParse({ ...given, ...(key && { idempotencyKey: key }) });
  if (error) {
    const { path, message } = error.issues[0] ?? { path: [], message: error.message };
    throw new FieldError(path.join("."), message.replace(/^(Invalid input|Invalid option|Too small|Too big): /, ""));
  }
  const unknown = Object.keys(body).filter((field) => !Object.hasOwn(shape.shape, field));
  const named = unknown.slice(0, MOST_NAMED).map((field) => JSON.stringify(shortened(field, LONGEST_NAME)));
  const more = unknown.length > MOST_NAMED ? ` and ${unknown.length - MOST_NAMED} more` : "";
  return { payload, warnings: named.length > 0 ? [`These fields are ignored: ${named.join(", ")}${more}.`] : [] };
}
