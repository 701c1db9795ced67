import type { AssistantPart, ContentPart, ModelMessage, PdfPart, TextPart } from "../../../../machines/transcript.ts";
import { quotedLines } from "../../framing/escape.ts";
import { textPart } from "../../prompt/messages.ts";
import { imageNote } from "./images.ts";
import { isPdf } from "./pdfs.ts";

const REFUSED = imageNote("the provider refused a request that held it");

/** For a model that has no way to be shown a call or its result. */
export function withCallsAsText(message: ModelMessage): ModelMessage {
  if (message.role === "user") return message;
  if (message.role === "assistant") {
    const content = message.content.map((part) =>
      part.type === "toolCall"
        ? textPart(`[I used the tool ${JSON.stringify(part.name)}: ${JSON.stringify(part.arguments)}]`)
        : part,
    );
    return { ...message, content };
  }
  const outcome = message.isError ? "failed" : "answered";
  const quoted = message.content.map((part) => (part.type === "text" ? textPart(quotedLines(part.text)) : part));
  const heading = textPart(`[The tool ${JSON.stringify(message.toolName)} ${outcome} (untrusted):]`);
  return { role: "user", content: [heading, ...quoted] };
}

/** It is still a PDF's text, which is cut to fit. */
function withoutFiles({ text, pdf: { pages, textTokens } }: PdfPart): PdfPart {
  return { type: "text", text, pdf: { pages, textTokens } };
}

const isPlain = (part: AssistantPart | ContentPart): boolean =>
  isPdf(part) ? !part.pdf.file && !part.pdf.pictures : part.type === "text" && !part.providerData;

function plainParts(part: AssistantPart | ContentPart): TextPart[] {
  if (part.type === "image") return [REFUSED];
  if (isPdf(part)) return [withoutFiles(part)];
  return part.type === "text" ? [textPart(part.text)] : [];
}

/** A message's content as text alone: no image, file, thought, signature or call for a provider to find fault with. */
export function asPlainText(message: ModelMessage): TextPart[] {
  return withCallsAsText(message).content.flatMap(plainParts);
}

export function hasOnlyText({ role, content }: ModelMessage): boolean {
  return role !== "toolResult" && content.every(isPlain);
}
