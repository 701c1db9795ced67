import { hash } from "node:crypto";
import type { AssistantPart, ContentPart, ModelMessage, PdfPart } from "../../../../machines/transcript.ts";
import { pdfHeading } from "../../framing/attachments.ts";
import { textPart } from "../../prompt/messages.ts";
import type { Facts, PdfLimits } from "../facts/facts.ts";

/** A model that may be given a PDF's file. Any other is given its text. */
export interface PdfTaker {
  /** Unset while it takes none. */
  readonly pdfLimits: PdfLimits | undefined;
}

/** Some APIs require a name, and go by its ending. The sender's own is in the heading. */
export const PDF_NAME = "document.pdf";

export function isPdf(part: AssistantPart | ContentPart): part is PdfPart {
  return "pdf" in part;
}

/** The base64 of a part that goes as a PDF. */
export function pdfIn(part: AssistantPart | ContentPart): string | undefined {
  return isPdf(part) ? part.pdf.file?.data : undefined;
}

export function pdfsIn(messages: readonly ModelMessage[]): string[] {
  return messages.flatMap(({ role, content }) => (role === "user" ? content.flatMap((part) => pdfIn(part) ?? []) : []));
}

export function hasPdfs(messages: readonly ModelMessage[]): boolean {
  return messages.some(({ content }) => content.some(isPdf));
}

export const pdfDigest = (data: string): string => hash("sha256", data, "base64url");

/** Leaves as files the newest PDFs that the model takes, each after its heading, and turns the others into text. */
export function shapePdfs(messages: readonly ModelMessage[], facts: Facts): ModelMessage[] {
  const { refusedPdfs } = facts;
  let { pages } = facts.pdfLimits;
  let { totalLength } = facts.imageLimits;
  // Images come first, since nothing can stand in for one.
  for (const { content } of messages)
    for (const part of content) if (part.type === "image") totalLength -= part.data.length;

  const shape = (part: ContentPart): ContentPart[] => {
    if (!isPdf(part)) return [part];
    const data = pdfIn(part);
    const fits = facts.pdfs && data !== undefined && part.pdf.pages <= pages && data.length <= totalLength;
    if (!fits || (refusedPdfs.length > 0 && refusedPdfs.includes(pdfDigest(data))))
      return [textPart(part.text), ...(part.pdf.pictures ?? [])];
    pages -= part.pdf.pages;
    totalLength -= data.length;
    return [textPart(pdfHeading(part.text)), part];
  };
  const newestFirst = messages.toReversed().map((message) => {
    if (message.role !== "user") return message;
    return { ...message, content: message.content.toReversed().map(shape).toReversed().flat() };
  });
  return newestFirst.toReversed();
}
