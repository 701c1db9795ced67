import type { AssistantMessage, AssistantPart, ContentPart, ModelMessage } from "../../../../machines/transcript.ts";
import { textIn } from "../../prompt/messages.ts";
import { callsIn } from "../../tools/results.ts";
import type { Facts } from "../facts/facts.ts";
import { isPdf, PDF_NAME, pdfIn } from "../shape/pdfs.ts";
import type { ShapedRequest } from "../shape/request.ts";

/** Under this name a part keeps OpenRouter's record of the reasoning behind it. */
export const OPENROUTER = "openrouter";

export function joinedThoughts(parts: readonly AssistantPart[]): string {
  return parts
    .filter((part) => part.type === "thinking")
    .map(({ thinking }) => thinking)
    .join("");
}

export function functionTools({ tools }: ShapedRequest): object[] | undefined {
  if (tools.length === 0) return undefined;
  return tools.map(({ name, description, inputSchema: parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
}

function userPart(part: ContentPart): object {
  if (part.type === "image")
    return { type: "image_url", image_url: { url: `data:${part.mimeType};base64,${part.data}` } };
  const data = pdfIn(part);
  if (data === undefined) return part;
  return { type: "file", file: { filename: PDF_NAME, file_data: `data:application/pdf;base64,${data}` } };
}

/** Text goes as one string, because many servers take a list only from a model that sees. */
function userContent(parts: readonly ContentPart[]): string | object[] {
  return parts.every((part) => part.type === "text" && !isPdf(part)) ? textIn(parts) : parts.map(userPart);
}

function assistantMessage({ content }: AssistantMessage, { reasoningContent }: Facts): object {
  const calls = callsIn(content).map(({ id, name, arguments: input, providerData }) => {
    const signature = providerData?.google?.thoughtSignature;
    const extra = signature ? { google: { thought_signature: signature } } : undefined;
    return { id, type: "function", function: { name, arguments: JSON.stringify(input) }, extra_content: extra };
  });
  const details = content.flatMap(({ providerData }) => providerData?.[OPENROUTER]?.reasoningDetails ?? []);
  // Moonshot takes an empty string for a missing field.
  const thoughts = joinedThoughts(content) || (reasoningContent === "all" ? " " : undefined);
  return {
    role: "assistant",
    content: textIn(content),
    reasoning_content:
      reasoningContent === "none" || (details.length > 0 && reasoningContent === "own") ? undefined : thoughts,
    reasoning_details: details.length > 0 ? details : undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function completionMessage(message: ModelMessage, facts: Facts): object {
  if (message.role === "user") return { role: "user", content: userContent(message.content) };
  if (message.role === "assistant") return assistantMessage(message, facts);
  return { role: "tool", tool_call_id: message.toolCallId, content: textIn(message.content, "\n") };
}

export function completionMessages({ system, messages }: ShapedRequest, facts: Facts): object[] {
  const converted = messages.map((message) => completionMessage(message, facts));
  return system === undefined ? converted : [{ role: "system", content: system }, ...converted];
}
