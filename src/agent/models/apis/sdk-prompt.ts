import type { LanguageModelV3Message, LanguageModelV3Prompt, LanguageModelV3ToolResultOutput } from "@ai-sdk/provider";
import type { AssistantPart, ContentPart, ToolResultMessage } from "../../../../machines/transcript.ts";
import { textIn } from "../../prompt/messages.ts";
import { PDF_NAME, pdfIn } from "../shape/pdfs.ts";
import type { ShapedRequest } from "../shape/request.ts";

type SdkUserPart = Extract<LanguageModelV3Message, { role: "user" }>["content"][number];
type SdkAssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

function userPart(part: ContentPart): SdkUserPart {
  if (part.type === "image") return { type: "file", data: part.data, mediaType: part.mimeType };
  const data = pdfIn(part);
  return data === undefined ? part : { type: "file", data, mediaType: "application/pdf", filename: PDF_NAME };
}

function assistantPart(part: AssistantPart): SdkAssistantPart {
  const providerOptions = part.providerData;
  if (part.type === "text") return { type: "text", text: part.text, providerOptions };
  if (part.type === "thinking") return { type: "reasoning", text: part.thinking, providerOptions };
  return { type: "tool-call", toolCallId: part.id, toolName: part.name, input: part.arguments, providerOptions };
}

/** The text goes as one part, because the SDK would send Gemini each as a result of its own. */
function toolOutput({ content, isError }: ToolResultMessage): LanguageModelV3ToolResultOutput {
  const text = textIn(content, "\n");
  const images = content.flatMap((part) =>
    part.type === "image" ? { type: "image-data" as const, data: part.data, mediaType: part.mimeType } : [],
  );
  if (images.length === 0) return { type: isError ? "error-text" : "text", value: text };
  return { type: "content", value: [{ type: "text", text: text || "[The result is an image.]" }, ...images] };
}

/** A request in the notation of the AI SDK's providers. */
export function sdkPrompt({ system, messages }: ShapedRequest): LanguageModelV3Prompt {
  const prompt: LanguageModelV3Prompt = system === undefined ? [] : [{ role: "system", content: system }];
  for (const message of messages) {
    if (message.role === "user") {
      prompt.push({ role: "user", content: message.content.map(userPart) });
    } else if (message.role === "assistant") {
      prompt.push({ role: "assistant", content: message.content.map(assistantPart) });
    } else {
      const { toolCallId, toolName } = message;
      const result = { type: "tool-result", toolCallId, toolName, output: toolOutput(message) } as const;
      const last = prompt.at(-1);
      // Gemini wants the results of one turn's calls together.
      if (last?.role === "tool") last.content.push(result);
      else prompt.push({ role: "tool", content: [result] });
    }
  }
  return prompt;
}
