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
});

export type LegacyLine = z.output<typeof lineSchema>;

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

export const messageSchema = z.object({
  role: z.string(),
  timestamp: optional(legacyTime),
  content: z.union([z.array(part), z.string().transform((text): Part[] => [{ type: "text", text }])]).optional(),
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
});

type Message = z.output<typeof messageSchema>;

export const SHOWN_ROLES = new Set(["user", "assistant", "toolResult"]);

/** What OpenClaw records as an assistant's message although no model wrote it. */
const NOT_MODELS = new Set<unknown>(["delivery-mirror", "gateway-injected"]);

function contentPart({ type, text, data, mimeType }: Part): ContentPart {
  if (type === "image" && data && mimeType) return { type, data, mimeType };
  return { type: "text", text: text ?? `[A part of type ${JSON.stringify(type)} was left out here.]` };
}

function assistantParts({ type, text, thinking, id, name = "", arguments: input = {} }: Part): AssistantPart[] {
  if (type === "toolCall" && id !== undefined) return [{ type, id, name, arguments: input }];
  if (thinking !== undefined) return [{ type: "thinking", thinking }];
  return text === undefined ? [] : [{ type: "text", text }];
}

const textOf = (parts: readonly Part[]): string => parts.flatMap(({ text }) => text ?? []).join("\n\n");

function assistantEntry({ content = [], provider, model, usage, stopReason }: Message): TranscriptEntry | undefined {
  if (NOT_MODELS.has(model)) return { role: "notice", text: textOf(content) };
  if (stopReason === "error" || stopReason === "aborted") return undefined;
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = usage ?? {};
  return {
    role: "assistant",
    content: content.flatMap(assistantParts),
    // It must not be attributed to a configured model: its call IDs are OpenClaw's, and its thoughts have lost their signatures.
    provider: `imported:${provider ?? "unknown"}`,
    model: model ?? "unknown",
    usage: { input: input + cacheRead + cacheWrite, output, cacheRead, cacheWrite },
    stopReason: stopReason === "toolUse" || stopReason === "length" ? stopReason : "stop",
  };
}

/** The message as a transcript holds it, or nothing if OpenClaw too kept it from the model. */
export function toEntry(message: Message, channel: string): TranscriptEntry | undefined {
  const { role, content = [], toolCallId = "", toolName = "", details, isError = false } = message;
  if (message.excludeFromContext) return undefined;
  if (role === "assistant") return assistantEntry(message);
  const parts = content.map(contentPart);
  if (role === "toolResult") return { role, toolCallId, toolName, content: parts, details, isError };
  // No stored message has the ID 0.
  return { role: "user", content: parts, said: [{ messageId: 0, channel, sender: "user", text: textOf(content) }] };
}
