import type { Chunk } from "../../machines/chunk.ts";
import type { RichText } from "../../machines/rich-text.ts";
import type { Media } from "../../machines/transcript.ts";
import { type ChunkOptions, openingOf, startOf, toChunks } from "./text/chunks.ts";
import { textLength } from "./text/markdown.ts";

// A reply is formatted in one go, while every other chat waits. These limits bound that wait, and the flood.
export const LONGEST_REPLY = 40_000;
export const MOST_CHUNKS = 200;
/** Every platform that takes documents takes one of this size. */
const LARGEST_FILE_BYTES = 4 * 1024 * 1024;

const NOTES = {
  file: "This reply is too long for the chat. All of it is in the file that follows.",
  cut: "This reply is too long for the chat, and was cut here.",
};
const REPLY_FILE = { kind: "document", mimeType: "text/markdown", fileName: "reply.md" } as const;
const CAPTION = "[This reply is too long for the chat. All of it is in this file.]";

export const NO_TEXT: RichText = { text: "", spans: [] };

export type Part = Pick<Chunk, "content" | "media" | "overflow">;

export interface ReplyOptions extends ChunkOptions {
  sendsFiles?: boolean;
}

/** A text as messages. One that is too long gives its opening and a file, or else as much as is allowed. */
export function partsOf(markdown: string, options: ReplyOptions): Part[] {
  const longest = Math.max(LONGEST_REPLY, options.limit);
  const isFile = (): boolean => fitsFile(markdown, options);
  if (markdown.length > longest && isFile()) {
    const opening = openingOf(markdown, options);
    return [...(opening ? [{ content: opening }] : []), ...overflowOf(markdown, options)];
  }
  const parts = toChunks(startOf(markdown, longest), options, MOST_CHUNKS + 1).map((content) => ({ content }));
  if (markdown.length <= longest && parts.length <= MOST_CHUNKS) return parts;
  return [...parts.slice(0, isFile() ? 1 : MOST_CHUNKS), ...overflowOf(markdown, options)];
}

/** What follows the start of a text that is too long: a note for the reader, and the whole as a file if that can be. */
export function overflowOf(markdown: string, options: ReplyOptions): Part[] {
  const overflow = fitsFile(markdown, options) ? "file" : "cut";
  const note = toChunks(`[${NOTES[overflow]}]`, { ...options, prefix: undefined }).map((content, index): Part =>
    index === 0 ? { content, overflow } : { content },
  );
  if (overflow === "cut") return note;
  return [...note, { content: NO_TEXT, media: replyFile(markdown) }];
}

/** Joins neighbouring messages of a text wherever one can hold both. */
export function packed(chunks: readonly Chunk[], { limit, measure = textLength }: ChunkOptions): Chunk[] {
  const joined: Chunk[] = [];
  for (const chunk of chunks) {
    const last = joined.at(-1);
    const content = last && !chunk.media && !chunk.overflow && paragraphs(last.content, chunk.content);
    if (last && content && measure(content) <= limit) last.content = content;
    else joined.push({ ...chunk });
  }
  return joined;
}

function paragraphs(first: RichText, second: RichText): RichText {
  const lead = `${first.text}\n\n`;
  const moved = second.spans.map((span) => ({ ...span, start: span.start + lead.length, end: span.end + lead.length }));
  return { text: lead + second.text, spans: [...first.spans, ...moved] };
}

/** At most `most` of a text's messages. If it has more, the last is the whole text as a file. */
export function withinMessages(chunks: Chunk[], most: number, markdown: string): Chunk[] {
  const last = chunks[most - 1];
  if (!last || chunks.length === most || !fitsFile(markdown, { sendsFiles: true })) return chunks;
  const file = { content: { text: CAPTION, spans: [] }, media: replyFile(markdown), overflow: "file" as const };
  return [...chunks.slice(0, most - 1), { ...last, ...file }];
}

function replyFile(markdown: string): Media {
  return { ...REPLY_FILE, data: Buffer.from(markdown).toString("base64") };
}

/** The text, if this is the file that a long one goes as. */
export function textOfReplyFile({ mimeType, fileName, data }: Media): string | undefined {
  const isReply = mimeType === REPLY_FILE.mimeType && fileName === REPLY_FILE.fileName;
  return isReply ? Buffer.from(data, "base64").toString() : undefined;
}

function fitsFile(markdown: string, { sendsFiles = false }: Pick<ReplyOptions, "sendsFiles">): boolean {
  return sendsFiles && Buffer.byteLength(markdown) <= LARGEST_FILE_BYTES;
}
