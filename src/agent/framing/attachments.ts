import { type Attachment, type ContextMessage, type InboundMessage, spokenText } from "../../../machines/message.ts";
import { quotedLines, token } from "./escape.ts";
import { attachmentMarker } from "./markers.ts";
import { wordingOf } from "./wording.ts";

export const CAUSES = {
  unsupported: "you cannot be given this kind of file",
  too_large: "it is too large",
  unknown_encoding: "it is text in an unknown encoding",
  failed: "the download failed",
  empty: "it is empty",
  mistyped: "it is damaged, or is not the kind of file that it claims to be",
  damaged: "it is damaged",
  encrypted: "it is protected by a password",
  too_slow: "reading it took too long",
  too_complex: "reading it takes too much memory",
  reader_failed: "the program that reads such files failed",
};

export type Cause = keyof typeof CAUSES;

export interface SavedFile {
  /** The gateway made it, of characters that need no escaping. */
  path: string;
  inWorkspace: boolean;
}

const placeOf = ({ path, inWorkspace }: SavedFile): string =>
  `${inWorkspace ? "in your workspace" : "saved"} as ${path}`;

/** An attachment that the model is not given. */
export interface Unseen {
  attachment: Attachment;
  cause: Cause;
  savedAs?: SavedFile;
}

export function attachmentNote({
  attachment: { kind, fileName, mimeType, transcript },
  cause,
  savedAs,
}: Unseen): string {
  const why = typeof transcript === "object" && "problem" in transcript ? transcript.problem : CAUSES[cause];
  const details = [kind, fileName, mimeType].filter((detail) => detail !== undefined).map(token);
  const place = savedAs === undefined ? "" : `. It is ${placeOf(savedAs)}`;
  return attachmentMarker(`${details.join(", ")}: ${why}${place}`);
}

const heading = ({ fileName }: Attachment, details: string): string =>
  `Attached file ${token(fileName ?? "without a name")}${details} (untrusted content):`;

/** A text file that someone sent. `guess` is the encoding that it was taken to have. */
export function documentBlock(attachment: Attachment, content: string, guess?: string): string {
  const doubt = guess === undefined ? "" : `, read as ${guess}, which is a guess`;
  return `${heading(attachment, doubt)}\n${quotedLines(content)}`;
}

export interface PdfPage {
  /** Missing if the page cannot be read. */
  text: string | undefined;
  isScan: boolean;
  hasPicture?: boolean;
}

export interface PdfText {
  pageCount: number;
  /** The first ones, or all. */
  pages: PdfPage[];
  /** Why the text ends before the PDF does. */
  cut: Cause | "too_long" | undefined;
}

function pageLines({ text, isScan, hasPicture }: PdfPage, index: number): string {
  const page = `Page ${index + 1}`;
  if (text === undefined) return `[${page} is damaged]`;
  if (!isScan && text === "") return `[${page} is blank]`;
  const picture = hasPicture ? "It follows as an image" : "It is not shown";
  const label = isScan ? `[${page} is a scan or a picture, with no text layer. ${picture}]` : `[${page}]`;
  return text === "" ? label : `${label}\n${quotedLines(text)}`;
}

/** A PDF that someone sent, as text. */
export function pdfBlock(attachment: Attachment, { pageCount, pages, cut }: PdfText, savedAs?: SavedFile): string {
  const place = savedAs === undefined ? "" : `, ${placeOf(savedAs)}`;
  const lines = [
    heading(attachment, `, a PDF of ${pageCount} ${pageCount === 1 ? "page" : "pages"}${place}`),
    ...pages.map(pageLines),
  ];
  const why = cut === "too_long" ? "it is too long" : cut && CAUSES[cut];
  if (why) lines.push(`[The rest of this PDF was not read: ${why}]`);
  return lines.join("\n");
}

/** A PDF's text, not yet quoted. */
export function pdfPages({ pageCount, pages }: PdfText): string {
  const texts = pages.map(({ text }, index) => `Page ${index + 1} of ${pageCount}:\n${text || "(no text)"}`);
  return texts.join("\n");
}

/** The line of a PDF's block that names it. */
export function pdfHeading(block: string): string {
  return block.slice(0, block.indexOf("\n"));
}

/** The heading of a PDF's block, and as much more as lies within `length` characters. */
export function cutPdfBlock(block: string, length: number): string {
  const start = block.slice(0, Math.max(length, pdfHeading(block).length));
  // Half a quoted line is still quoted, but half a label says nothing.
  return `${start.replace(/\n(?:\[[^\]\n]*)?$/, "")}\n[The rest of this PDF is left out: there is no room for it]`;
}

/** What the history buffer keeps of a message. Attachments are named, so that a bare photo is not an empty line. */
export function historyEntry(message: InboundMessage): ContextMessage {
  const { id, sender, sentAt, attachments = [], forwardedFrom } = message;
  const unspoken = attachments.filter((file) => spokenText(file) === undefined);
  const tags = [...(forwardedFrom === undefined ? [] : ["forwarded"]), ...unspoken.map(({ kind }) => kind)];
  const text = [...tags.map((tag) => `<${tag}>`), wordingOf(message)].filter((part) => part !== "").join(" ");
  return { sender, text, ...(id !== undefined && { id }), ...(sentAt !== undefined && { sentAt }) };
}
