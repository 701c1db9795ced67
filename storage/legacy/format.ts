import { z } from "zod";
import type { AssistantPart, ContentPart, Json, TranscriptEntry } from "../../machines/transcript.ts";

/** An ID, which some writers give as a number. */
export const legacyId = z.union([z.string().trim().min(1), z.int().transform(String)]);

/** As milliseconds these would be in the 1970s. */
const isSeconds = (time: number): boolean => time >= 1e9 && time < 1e11;

/** Epoch milliseconds, from those, from seconds or from an ISO date. */
export const legacyTime = z
  .union([z.number(), z.string().transform((text) => (/^\s*\d+\s*$/.test(text) ? Number(text) : Date.parse(text)))])
  .transform((time) => Math.round(isSeconds(time) ? 1000 * time : time))
  .pipe(z.int().min(0).max(8.64e15));

export const legacyCount = z.coerce.number().min(0).transform(Math.round).pipe(z.int());

/** For a field that the conversation can do without. */
const optional = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);

const part = z.object({
  type: z.string(),
  text: optional(z.string()),
  thinking: optional(z.string()),
  data: optional(z.string()),
  mimeType: optional(z.string()),
  id: optional(legacyId),
  name: optional(z.string()),
  arguments: z.custom<Json>().optional(),
});

type Part = z.output<typeof part>;

const content = z.union([z.array(part), z.string().transform((text): Part[] => [{ type: "text", text }])]);

/** What any line of a transcript may say, apart from a message. */
export const lineSchema = z.object({
  type: z.string(),
  version: optional(z.coerce.number()),
  timestamp: optional(legacyTime),
  id: optional(legacyId),
  parentId: optional(legacyId.nullable()),
  appendMode: optional(z.string()),
  targetId: optional(legacyId.nullable()),
  appendParentId: optional(legacyId.nullable()),
  firstKeptEntryId: optional(legacyId),
  /** From before entries had IDs. It counts from the header. */
  firstKeptEntryIndex: optional(z.int()),
  summary: optional(z.string()),
  tokensBefore: optional(legacyCount),
  reason: optional(z.string()),
  message: z.unknown().optional(),
  /** Of a `custom_message`. */
  content: optional(content),
  details: optional(z.object({ runtimeContextCarrier: optional(z.boolean()) })),
});

export type LegacyLine = z.output<typeof lineSchema>;

const file = z.object({
  path: optional(z.string()),
  kind: optional(z.string()),
  fileName: optional(z.string()),
  contentType: optional(z.string()),
});

export type LegacyFile = z.output<typeof file>;

/** What OpenClaw notes beside a person's message. */
const userFacts = z.object({
  senderId: optional(legacyId),
  senderName: optional(z.string()),
  transport: optional(z.object({ channel: optional(z.string()) })),
  replyToPreview: optional(z.object({ text: z.string(), senderLabel: optional(z.string()) })),
  media: optional(z.array(file)),
});

export const messageSchema = z.object({
  role: z.string(),
  timestamp: optional(legacyTime),
  content: content.optional(),
  excludeFromContext: optional(z.boolean()),
  provider: optional(z.string()),
  model: optional(z.string()),
  usage: optional(
    z.object({ input: legacyCount, output: legacyCount, cacheRead: legacyCount, cacheWrite: legacyCount }).partial(),
  ),
  stopReason: optional(z.string()),
  toolCallId: optional(legacyId),
  toolName: optional(z.string()),
  details: z.custom<Json>().optional(),
  isError: optional(z.boolean()),
  __openclaw: optional(userFacts),
});

export type LegacyMessage = z.output<typeof messageSchema>;

export const SHOWN_ROLES = new Set(["user", "assistant", "toolResult"]);

/** What OpenClaw records as an assistant's message although no model wrote it. */
const NOT_MODELS = new Set<unknown>(["delivery-mirror", "gateway-injected"]);

export function contentPart({ type, text, data, mimeType }: Part): ContentPart {
  if (type === "image" && data && mimeType) return { type, data, mimeType };
  return { type: "text", text: text ?? `[A part of type ${JSON.stringify(type)} was left out here.]` };
}

function assistantParts({ type, text, thinking, id, name = "", arguments: input = {} }: Part): AssistantPart[] {
  if (type === "toolCall" && id !== undefined) return [{ type, id, name, arguments: input }];
  if (thinking !== undefined) return [{ type: "thinking", thinking }];
  return text === undefined ? [] : [{ type: "text", text }];
}

export const textOf = (parts: readonly Part[]): string => parts.flatMap(({ text }) => text ?? []).join("\n\n");

function assistantEntry({
  content: parts = [],
  provider,
  model,
  usage,
  stopReason,
}: LegacyMessage): TranscriptEntry | undefined {
  if (NOT_MODELS.has(model)) return { role: "notice", text: textOf(parts) };
  if (stopReason === "error" || stopReason === "aborted") return undefined;
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = usage ?? {};
  return {
    role: "assistant",
    content: parts.flatMap(assistantParts),
    // It must not be attributed to a configured model: its call IDs are OpenClaw's, and its thoughts have lost their signatures.
    provider: `imported:${provider ?? "unknown"}`,
    model: model ?? "unknown",
    usage: { input: input + cacheRead + cacheWrite, output, cacheRead, cacheWrite },
    stopReason: stopReason === "toolUse" || stopReason === "length" ? stopReason : "stop",
  };
}

/** An answer or a tool's result as a transcript holds it, or nothing if OpenClaw too kept it from the model. */
export function toEntry(message: LegacyMessage): TranscriptEntry | undefined {
  const { role, content: parts = [], toolCallId = "", toolName = "", details, isError = false } = message;
  if (role === "assistant") return assistantEntry(message);
  return { role: "toolResult", toolCallId, toolName, content: parts.map(contentPart), details, isError };
}

/** What OpenClaw or a plugin told the model. Its block of facts about a message is left out, as the frame has those. */
export function toMarker({ type, summary, content: parts = [], details }: LegacyLine): TranscriptEntry | undefined {
  const told = type === "custom_message" && !details?.runtimeContextCarrier ? textOf(parts) : "";
  const text = type === "branch_summary" && summary ? `[A summary of turns that were undone]\n${summary}` : told;
  return text === "" ? undefined : { role: "marker", side: "user", text };
}
