import type {
  AssistantEntry,
  AssistantMessage,
  AssistantPart,
  ContentPart,
  ModelMessage,
  TextPart,
  ToolCallPart,
  ToolResultMessage,
  TranscriptEntry,
  UserMessage,
} from "../../../machines/transcript.ts";
import { callsIn, unfinishedResult } from "../tools/results.ts";

const UNSENT: Record<NonNullable<AssistantEntry["unsent"]>, string> = {
  held: "[Your reply above is held for review and was not sent yet, so nobody in the chat has read it.]",
  discarded: "[Your reply above was not sent: a reviewer discarded it. Nobody in the chat has read it.]",
  withdrawn: "[Your reply above was not sent: it was withdrawn. Nobody in the chat has read it.]",
  withheld: "[Your reply above was withheld and not sent. Nobody in the chat has read it.]",
  interim: "[The text that you wrote beside your tool calls was not sent to the chat.]",
};

export const textPart = (text: string): TextPart => ({ type: "text", text });

export function userText(text: string): UserMessage {
  return { role: "user", content: [textPart(text)] };
}

export function assistantText(text: string, provider: string, model: string): AssistantMessage {
  const usage = { input: 0, output: 0 };
  return { role: "assistant", content: [textPart(text)], provider, model, usage, stopReason: "stop" };
}

export function textIn(content: readonly (AssistantPart | ContentPart)[], separator = "\n\n"): string {
  return content
    .filter((part) => part.type === "text")
    .map(({ text }) => text)
    .join(separator);
}

/** The results for the calls of `entries[index]`, in the order of the calls. One that is missing is made up for. */
function resultsFor(calls: ToolCallPart[], entries: readonly TranscriptEntry[], index: number): ToolResultMessage[] {
  const results = new Map<string, ToolResultMessage>();
  for (let next = index + 1; results.size < calls.length; next++) {
    const entry = entries[next];
    if (entry === undefined || entry.role === "assistant") break;
    if (entry.role === "toolResult") results.set(entry.toolCallId, entry);
  }
  return calls.map((call) => {
    const { toolCallId, toolName, content: parts, isError } = results.get(call.id) ?? unfinishedResult(call, "unknown");
    return { role: "toolResult", toolCallId, toolName, content: parts, isError };
  });
}

/** Among results the mark is a part of the last, since some providers take any other message for a new turn. */
function withUnsentMark(results: ToolResultMessage[], unsent: AssistantEntry["unsent"]): ModelMessage[] {
  if (!unsent) return results;
  const last = results.at(-1);
  if (!last) return [userText(UNSENT[unsent])];
  return results.with(-1, { ...last, content: [...last.content, textPart(UNSENT[unsent])] });
}

/** What a provider is sent for a stretch of transcript: every call directly followed by its result, and no `details`. */
export function toModelMessages(entries: readonly TranscriptEntry[]): ModelMessage[] {
  return entries.flatMap((entry, index): ModelMessage[] => {
    switch (entry.role) {
      case "user": {
        const { header, content } = entry;
        const message: UserMessage = content.length > 0 ? { role: "user", content } : userText("[An empty message]");
        return [header === undefined ? message : { header, ...message }];
      }
      case "assistant":
        if (entry.unspoken) return [];
        return [entry, ...withUnsentMark(resultsFor(callsIn(entry.content), entries, index), entry.unsent)];
      case "marker":
        return [entry.side === "user" ? userText(entry.text) : assistantText(entry.text, "gateway", "marker")];
      default:
        return [];
    }
  });
}
