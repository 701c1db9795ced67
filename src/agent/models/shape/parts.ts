import type {
  AssistantMessage,
  AssistantPart,
  ContentPart,
  Json,
  ModelMessage,
  ToolCallPart,
} from "../../../../machines/transcript.ts";
import { isPdf } from "./pdfs.ts";
import { safeToolName } from "./tools.ts";

/** The model that a request is for. */
export interface Reader {
  provider: string;
  id: string;
}

export function isBlank(text: string): boolean {
  return !/\S/.test(text);
}

/** Another model's call IDs may be too long, repeat or hold odd characters. Nine letters and digits suit everyone. */
class CallIds {
  private readonly latest = new Map<string, string>();
  private readonly used = new Set<string>();
  private count = 0;

  constructor(private readonly valid: RegExp) {}

  add(original: string, isOwn: boolean): string {
    let id = isOwn && this.valid.test(original) ? original : undefined;
    while (id === undefined || this.used.has(id)) id = `call${String(++this.count).padStart(5, "0")}`;
    this.used.add(id);
    this.latest.set(original, id);
    return id;
  }

  of(original: string): string {
    return this.latest.get(original) ?? original;
  }
}

function wellFormed(value: Json): Json {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(wellFormed);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toWellFormed(), wellFormed(inner)]));
}

function argumentsOf({ arguments: input }: ToolCallPart): Json {
  const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
  return wellFormed(isObject ? input : { invalidArguments: input });
}

function assistantContent(message: AssistantMessage, reader: Reader, ids: CallIds): AssistantPart[] {
  // Thoughts and signatures mean something only to the model that made them.
  const isOwn = message.provider === reader.provider && message.model === reader.id;
  const content: AssistantPart[] = [];
  for (const part of message.content) {
    const providerData = isOwn ? part.providerData : undefined;
    if (part.type === "toolCall") {
      const id = ids.add(part.id, isOwn);
      content.push({ type: "toolCall", id, name: safeToolName(part.name), arguments: argumentsOf(part), providerData });
    } else if (part.type === "thinking") {
      if (isOwn) content.push({ type: "thinking", thinking: part.thinking.toWellFormed(), providerData });
    } else if (!isBlank(part.text)) {
      content.push({ type: "text", text: part.text.toWellFormed(), providerData });
    }
  }
  // A thought that led to nothing, as when the answer was cut short, is refused at the end of a message.
  return content.slice(0, content.findLastIndex(({ type }) => type !== "thinking") + 1);
}

function readable(content: readonly ContentPart[], whenEmpty: string): ContentPart[] {
  const parts: ContentPart[] = [];
  for (const part of content) {
    if (part.type === "image" || isPdf(part)) parts.push(part);
    else if (!isBlank(part.text)) parts.push({ type: "text", text: part.text.toWellFormed() });
  }
  return parts.length > 0 ? parts : [{ type: "text", text: whenEmpty }];
}

/** Takes out what providers refuse inside a message: blank text, half a surrogate pair, odd calls, others' thoughts. */
export function shapeParts(messages: readonly ModelMessage[], reader: Reader, callId: RegExp): ModelMessage[] {
  const ids = new CallIds(callId);
  const shaped: ModelMessage[] = [];
  for (const message of messages) {
    if (message.role === "user") {
      const content = readable(message.content, "[empty message]");
      if (message.header) content.unshift({ type: "text", text: message.header.toWellFormed() });
      shaped.push({ role: "user", content });
    } else if (message.role === "assistant") {
      const content = assistantContent(message, reader, ids);
      if (content.length > 0) shaped.push({ ...message, content });
    } else {
      const names = { toolCallId: ids.of(message.toolCallId), toolName: safeToolName(message.toolName) };
      const content = readable(message.content, "[no output]");
      shaped.push({ role: "toolResult", ...names, content, isError: message.isError });
    }
  }
  return shaped;
}
