import { z } from "zod";
import { longWait, platformId } from "../../../channels/fields.ts";
import { THINKING_LEVELS, type ThinkingLevel } from "../../../machines/settings.ts";
import { MAX_TEXT_LENGTH } from "../../inbound/limits.ts";

const LONGEST_NAME = 200;

/** A new job. It has exactly one of `at`, `every` and `cron`. */
export interface JobOptions {
  name: string;
  /** What the model is asked. It is never a command. */
  message: string;
  /** One run, at a time such as `2030-01-31T09:00` or after a wait such as `20m`. */
  at?: string;
  /** An interval such as `1h30m`. */
  every?: string;
  /** An expression of five or six fields. */
  cron?: string;
  /** By default `at` is in UTC, and `cron` in the gateway's zone. */
  tz?: string;
  agentId?: string;
  /** `isolated`, which is the default, `main`, `session:<id>` or a whole session key. */
  session?: string;
  /** The chat that gets the answer. By default, the last route at the time of each run. */
  channel?: string;
  to?: string;
  accountId?: string;
  threadId?: string;
  /** With `false`, the answer stays in its session. */
  deliver?: boolean;
  model?: string;
  thinking?: ThinkingLevel;
  /** 0 is unlimited. */
  timeoutSeconds?: number;
  /** A job with one run is otherwise removed once that has succeeded. */
  keepAfterRun?: boolean;
  disabled?: boolean;
}

const words = (longest: number): z.ZodString =>
  z
    .string({ error: "expected some text" })
    .refine((text) => text.trim() !== "", "expected some text")
    .max(longest, `expected at most ${longest.toLocaleString("en")} characters`);
const setting = words(500).optional();
/** A blank one, such as a variable that is not set, would send the answer to the last route. */
const id = platformId.pipe(words(500)).optional();

export const jobOptions = z.strictObject({
  name: words(LONGEST_NAME).trim(),
  message: words(MAX_TEXT_LENGTH),
  at: setting,
  every: setting,
  cron: setting,
  tz: setting,
  agentId: id,
  session: setting,
  channel: id,
  to: id,
  accountId: id,
  threadId: id,
  deliver: z.boolean().optional(),
  model: setting,
  thinking: z.enum(THINKING_LEVELS, `expected one of ${THINKING_LEVELS.join(", ")}`).optional(),
  timeoutSeconds: longWait.int().optional(),
  keepAfterRun: z.boolean().optional(),
  disabled: z.boolean().optional(),
} satisfies Record<keyof JobOptions, z.ZodType>);
