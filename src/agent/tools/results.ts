import type { Unfinished } from "../../../machines/session/events.ts";
import type { AssistantPart, ContentPart, Json, ToolCallPart, ToolResultEntry } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { estimateTextTokens, startWithin } from "../prompt/tokens.ts";

const MAX_CONTENT_TOKENS = 25_000;
const MAX_DETAILS_BYTES = 8192;
const MAX_FIELD_LENGTH = 2000;
const SMALL_FIELDS = ["status", "exitCode", "error"];

const UNFINISHED: Record<Unfinished, string> = {
  skipped: "This call was skipped because a newer message arrived. It was not run.",
  takenOver: "This call was skipped because a person took the chat over. It was not run.",
  aborted: "The run was stopped before this call returned. If it had started, it may have taken effect.",
  unknown: "The gateway restarted while this call was running, so its outcome is unknown. Check before repeating it.",
};

export function callsIn(content: readonly AssistantPart[]): ToolCallPart[] {
  return content.filter((part) => part.type === "toolCall");
}

/** The calls in the model's latest reply. */
export function requestedCalls(lastReply: StoredEntry | undefined): ToolCallPart[] {
  const entry = lastReply?.entry;
  return entry?.role === "assistant" ? callsIn(entry.content) : [];
}

export function errorResult({ id, name }: ToolCallPart, text: string): ToolResultEntry {
  return { role: "toolResult", toolCallId: id, toolName: name, content: [{ type: "text", text }], isError: true };
}

export function unfinishedResult(call: ToolCallPart, why: Unfinished): ToolResultEntry {
  return errorResult(call, UNFINISHED[why]);
}

export function isJsonObject(value: Json | undefined): value is Record<string, Json> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Results must not be able to fill the model's window, where no compaction could make room again. */
export function boundContent(content: readonly ContentPart[], tokens: number): ContentPart[] {
  let room = Math.min(tokens, MAX_CONTENT_TOKENS);
  let cut = 0;
  const kept = content.flatMap((part): ContentPart[] => {
    if (part.type !== "text") return [part];
    const text = cut > 0 ? "" : startWithin(part.text, room);
    room -= estimateTextTokens(text);
    cut += part.text.length - text.length;
    return text === "" ? [] : [{ type: "text", text }];
  });
  return cut === 0 ? kept : [...kept, { type: "text", text: `[${cut} more characters were cut]` }];
}

const sizeOf = (value: Json): number => Buffer.byteLength(JSON.stringify(value));

/** Details that are too large to store become a summary which fits, with whichever small fields there is room for. */
export function boundDetails(details: Json): Json {
  const originalDetailsBytes = sizeOf(details);
  if (originalDetailsBytes <= MAX_DETAILS_BYTES) return details;
  const fields = isJsonObject(details) ? details : {};
  const originalDetailKeys: string[] = [];
  const summary: Record<string, Json> = { persistedDetailsTruncated: true, originalDetailsBytes, originalDetailKeys };

  // The list of keys may take half of the room.
  let listed = 0;
  for (const name of Object.keys(fields)) {
    listed += sizeOf(name) + 1;
    if (listed > MAX_DETAILS_BYTES / 2) break;
    originalDetailKeys.push(name);
  }
  for (const name of SMALL_FIELDS) {
    const value = fields[name];
    const small = typeof value === "string" ? value.slice(0, MAX_FIELD_LENGTH) : value;
    if (small !== undefined && sizeOf({ ...summary, [name]: small }) <= MAX_DETAILS_BYTES) summary[name] = small;
  }
  return summary;
}
