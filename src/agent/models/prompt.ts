/// <reference lib="es2024.string" />
import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  LanguageModelV3TextPart,
  LanguageModelV3ToolResultOutput,
} from "@ai-sdk/provider";
import type {
  AssistantMessage,
  ContentPart,
  ImagePart,
  Json,
  ToolCallPart,
  ToolResultMessage,
} from "../../../machines/transcript.ts";
import type { ImageSupport } from "./apis/api.ts";
import type { ModelRequest } from "./model.ts";

type AssistantContent = Extract<LanguageModelV3Message, { role: "assistant" }>["content"];

/** The model that a prompt is for. */
export interface Reader {
  provider: string;
  id: string;
  images: ImageSupport;
}

const NO_IMAGES: ImageSupport = { types: [], inToolResults: false };

/** The conversation in a form that the strictest provider accepts. Earlier messages always convert the same way. */
export function toPrompt({ system, messages }: ModelRequest, reader: Reader): LanguageModelV3Prompt {
  const prompt: LanguageModelV3Prompt = isBlank(system) ? [] : [{ role: "system", content: system.toWellFormed() }];
  const calls = new CallNames();
  for (const message of messages) {
    if (message.role === "user") {
      prompt.push({ role: "user", content: readable(message.content, reader.images, "[empty message]").map(userPart) });
    } else if (message.role === "assistant") {
      const content = assistantContent(message, reader, calls);
      if (content.some(({ type }) => type !== "reasoning")) prompt.push({ role: "assistant", content });
    } else {
      const result = { type: "tool-result", ...calls.of(message), output: toolOutput(message, reader) } as const;
      const last = prompt.at(-1);
      // Gemini wants the results of one turn's calls together.
      if (last?.role === "tool") last.content.push(result);
      else prompt.push({ role: "tool", content: [result] });
    }
  }
  return prompt;
}

interface CallName {
  toolCallId: string;
  toolName: string;
}

/** Another model's call IDs may be too long, repeat or hold odd characters. Nine letters and digits suit everyone. */
class CallNames {
  private readonly latest = new Map<string, CallName>();
  private count = 0;

  add({ id, name }: ToolCallPart, isOwn: boolean): CallName {
    const toolCallId = isOwn ? id : `call${String(++this.count).padStart(5, "0")}`;
    // A model can make up a name that its own provider would refuse to be sent.
    const call = { toolCallId, toolName: name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed" };
    this.latest.set(id, call);
    return call;
  }

  of({ toolCallId, toolName }: ToolResultMessage): CallName {
    return this.latest.get(toolCallId) ?? { toolCallId, toolName };
  }
}

function assistantContent(message: AssistantMessage, reader: Reader, calls: CallNames): AssistantContent {
  // Thoughts and signatures mean something only to the model that made them.
  const isOwn = message.provider === reader.provider && message.model === reader.id;
  const content: AssistantContent = [];
  for (const part of message.content) {
    const providerOptions = isOwn ? part.providerData : undefined;
    if (part.type === "toolCall") {
      content.push({ type: "tool-call", ...calls.add(part, isOwn), input: asObject(part.arguments), providerOptions });
    } else if (part.type === "thinking") {
      if (isOwn) content.push({ type: "reasoning", text: part.thinking, providerOptions });
    } else if (!isBlank(part.text)) {
      content.push({ type: "text", text: part.text.toWellFormed(), providerOptions });
    }
  }
  return content;
}

function asObject(input: Json): Json {
  return typeof input === "object" && input !== null && !Array.isArray(input) ? input : { invalidArguments: input };
}

function userPart(part: ContentPart): LanguageModelV3TextPart | LanguageModelV3FilePart {
  return part.type === "text" ? part : { type: "file", data: part.data, mediaType: part.mimeType };
}

function toolOutput({ content, isError }: ToolResultMessage, { images }: Reader): LanguageModelV3ToolResultOutput {
  // The SDKs can mark a result as failed only if it is plain text.
  const parts = readable(content, images.inToolResults && !isError ? images : NO_IMAGES, "[no output]");
  if (parts.every((part) => part.type === "text")) {
    return { type: isError ? "error-text" : "text", value: parts.map(({ text }) => text).join("\n") };
  }
  return {
    type: "content",
    value: parts.map((part) =>
      part.type === "text" ? part : { type: "image-data", data: part.data, mediaType: part.mimeType },
    ),
  };
}

/** Providers refuse blank text, half a surrogate pair and odd images, and would do so on every later turn too. */
function readable(content: ContentPart[], images: ImageSupport, whenEmpty: string): ContentPart[] {
  const parts: ContentPart[] = [];
  for (const part of content) {
    if (part.type === "image") parts.push(imageOrNote(part, images));
    else if (!isBlank(part.text)) parts.push({ type: "text", text: part.text.toWellFormed() });
  }
  return parts.length > 0 ? parts : [{ type: "text", text: whenEmpty }];
}

function imageOrNote(image: ImagePart, { types, maxLength = Infinity }: ImageSupport): ContentPart {
  if (image.data !== "" && image.data.length <= maxLength && types.includes(image.mimeType)) return image;
  return { type: "text", text: "[An image was left out here: this model cannot be shown it.]" };
}

function isBlank(text: string): boolean {
  return !/\S/.test(text);
}
