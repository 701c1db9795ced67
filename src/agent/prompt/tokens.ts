import type { ModelMessage, PdfPart } from "../../../machines/transcript.ts";
import { oncePer } from "../../config/setting.ts";
import { weightedLength } from "../../outbound/text/substantive.ts";
import type { PdfLimits } from "../models/facts/facts.ts";
import type { Model } from "../models/model.ts";
import type { ToolSpec } from "../tools/tool.ts";

const CHARS_PER_TOKEN = 4;
const TOKENS_PER_IMAGE = 1000;
const RESERVE_TOKENS = 20_000;

export function estimateTextTokens(text: string): number {
  return Math.ceil(weightedLength(text) / CHARS_PER_TOKEN);
}

// A tool's schema is the same object from turn to turn.
const schemaTokens = oncePer((schema: object) => estimateTextTokens(JSON.stringify(schema)));

export function estimateToolTokens(tools: readonly ToolSpec[]): number {
  let tokens = 0;
  for (const { name, description, inputSchema } of tools) {
    tokens += schemaTokens(inputSchema) + Math.ceil((name.length + description.length) / CHARS_PER_TOKEN);
  }
  return tokens;
}

/** What a PDF takes as a file, beyond what its text does. */
export function estimatePdfTokens({ text, pdf }: Omit<PdfPart, "type">, { tokensPerPage }: PdfLimits): number {
  return pdf.pages * tokensPerPage + Math.max(0, pdf.textTokens - estimateTextTokens(text));
}

/** A PDF counts as its text, or with `pdfLimits` as its file. */
export function estimateTokens(
  messages: readonly (Pick<ModelMessage, "content"> & { header?: string })[],
  pdfLimits?: PdfLimits,
): number {
  let tokens = Math.ceil(messages.reduce((sum, { header = "" }) => sum + header.length, 0) / CHARS_PER_TOKEN);
  for (const part of messages.flatMap((message): ModelMessage["content"][number][] => message.content)) {
    if (part.type === "image") tokens += TOKENS_PER_IMAGE;
    else if (part.type === "toolCall") tokens += estimateTextTokens(part.name + JSON.stringify(part.arguments));
    else tokens += estimateTextTokens(part.type === "text" ? part.text : part.thinking);
    if (pdfLimits && "pdf" in part) tokens += estimatePdfTokens(part, pdfLimits);
  }
  return tokens;
}

/** As much of the start of `text` as fits in `tokens`, or a little less. It never ends inside a surrogate pair. */
export function startWithin(text: string, tokens: number): string {
  let start = text.slice(0, Math.max(0, tokens) * CHARS_PER_TOKEN);
  while (start !== "" && estimateTextTokens(start) > tokens) start = start.slice(0, start.length * 0.9);
  return start === text ? text : start.replace(/[\ud800-\udbff]$/, "");
}

/** The size of prompt past which too little room is left for an answer. */
export function compactionThreshold({ contextTokens }: Model): number {
  return contextTokens - Math.min(RESERVE_TOKENS, contextTokens / 4);
}

/** What the newest part of a prompt may take, so that the system prompt and a summary of the rest fit beside it. */
export function roomForRecent(model: Model): number {
  return Math.floor(compactionThreshold(model) / 2);
}
