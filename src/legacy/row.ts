import { z } from "zod";
import {
  DROP_POLICIES,
  QUEUE_MODES,
  REASONING_LEVELS,
  THINKING_LEVELS,
  VERBOSE_LEVELS,
} from "../../machines/settings.ts";
import { legacyCount, legacyId, legacyTime } from "../../storage/legacy/format.ts";
import { blockOf, isBlock } from "../config/key-path.ts";
import { queueMode } from "../config/migrations.ts";
import { thinkingLevelNamed } from "../config/schema.ts";

const fold = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);
const oneOf = <const T extends string>(values: readonly T[], convert = fold): z.ZodType<T> =>
  z.preprocess(convert, z.enum(values));

/** A field that is `null` or empty is not set. */
export const withoutBlanks = (value: unknown): unknown =>
  isBlock(value) ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null && item !== "")) : value;

const chatType = oneOf(["direct", "dm", "group", "channel", "room"]).transform((type) =>
  type === "dm" ? "direct" : type,
);
const id = legacyId.optional();
const origin = z.object({
  provider: id,
  surface: id,
  chatType: chatType.optional(),
  from: id,
  to: id,
  accountId: id,
  threadId: id,
});
const deliveryContext = z.object({ channel: id, to: id, accountId: id, threadId: id });

const rowSchema = z
  .object({
    sessionId: legacyId,
    status: z.string(),
    sessionFile: z.string().trim(),
    parentSessionKey: z.string(),
    updatedAt: legacyTime,
    sessionStartedAt: legacyTime,
    lastInteractionAt: legacyTime,
    chatType,
    label: legacyId,
    displayName: legacyId,
    subject: legacyId,
    groupId: legacyId,
    origin: z.preprocess(withoutBlanks, origin),
    deliveryContext: z.preprocess(withoutBlanks, deliveryContext),
    lastChannel: legacyId,
    lastTo: legacyId,
    lastAccountId: legacyId,
    lastThreadId: legacyId,
    verboseLevel: oneOf(VERBOSE_LEVELS),
    reasoningLevel: oneOf(REASONING_LEVELS),
    thinkingLevel: oneOf(THINKING_LEVELS, (level) => thinkingLevelNamed(fold(level)) ?? level),
    sendPolicy: oneOf(["allow", "deny"]),
    groupActivation: oneOf(["mention", "always"]),
    queueMode: oneOf(QUEUE_MODES, (mode) => queueMode(fold(mode))),
    queueDebounceMs: legacyCount,
    queueCap: legacyCount.pipe(z.number().positive()),
    queueDrop: oneOf(DROP_POLICIES),
    providerOverride: z.string().trim(),
    modelOverride: z.string().trim(),
    modelOverrideSource: z.string(),
    modelOverrideFallbackOriginModel: z.string(),
    inputTokens: legacyCount,
    outputTokens: legacyCount,
    totalTokens: legacyCount,
    compactionCount: legacyCount,
  })
  .partial();

export type LegacyRow = z.output<typeof rowSchema>;

/** OpenClaw now keeps the route and the origin together, under `delivery`. */
function flattened({ delivery, ...fields }: Record<string, unknown>): Record<string, unknown> {
  const { context, origin: from } = blockOf(delivery);
  return { ...fields, ...(isBlock(context) && { deliveryContext: context }), ...(isBlock(from) && { origin: from }) };
}

/** The fields of a row that can be read. One bad field does not cost the session. */
export function readRow(value: unknown, onProblem: (message: string) => void): LegacyRow {
  const fields = flattened(blockOf(withoutBlanks(value)));
  const { data, error } = rowSchema.safeParse(fields);
  if (data) return data;
  const unreadable = new Set(error.issues.map(({ path }) => String(path[0])));
  onProblem(`the value of ${[...unreadable].join(" and ")} is not understood, and is left out`);
  return rowSchema.parse(Object.fromEntries(Object.entries(fields).filter(([name]) => !unreadable.has(name))));
}
