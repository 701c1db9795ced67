import type { RichText } from "../../../machines/rich-text.ts";
import { paragraphBreaks } from "./breaks.ts";
import { beforeOpenSpoiler } from "./extra-styles.ts";
import { startsWithFence } from "./fences.ts";
import { graphemeStart } from "./graphemes.ts";
import type { Styling } from "./inline.ts";
import { type Measure, parseMarkdown, textLength } from "./markdown.ts";
import { maskSource } from "./source-mask.ts";
import { type Room, splitRichText } from "./split-rich.ts";
import { markdownOf, SourceSplitter } from "./split-source.ts";

export interface ChunkOptions extends Styling {
  limit: number;
  /** With `newline`, every paragraph starts a chunk. */
  chunkMode: "length" | "newline";
  /** With `false`, chunks hold the Markdown source and no spans. */
  parsesMarkdown: boolean;
  measure?: Measure;
  /** Literal text to put before the first chunk, unless the reply starts with it already. */
  prefix?: string;
}

const BLOCK_STYLES = new Set(["pre", "quote", "heading", "subtext"]);
/** A quote, a heading or a table in Markdown that was not parsed. */
const BLOCK_MARK = /^(?:[>|]|#{1,6}\s)/;

/** Room for markup that takes up none in a chunk. */
const MARKUP_ALLOWANCE = 2000;

/** The first message of a reply, at a cost that does not depend on how long the reply is. */
export function openingOf(markdown: string, options: ChunkOptions): RichText | undefined {
  const start = startOf(markdown, 2 * options.limit + MARKUP_ALLOWANCE);
  const hides = options.parsesMarkdown && options.styles?.includes("spoiler");
  return toChunks(hides ? beforeOpenSpoiler(start) : start, options, 1)[0];
}

/** At most `length` characters, up to the end of a line or a word if one is near. */
export function startOf(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.slice(0, length + 1);
  const near = [start.lastIndexOf("\n"), start.lastIndexOf(" ")].find((end) => end > length * 0.9);
  return text.slice(0, near ?? graphemeStart(text, length));
}

/** Turns a reply into the messages that carry it, or the first `most`. Each fits the limit and none is blank. */
export function toChunks(markdown: string, options: ChunkOptions, most = Infinity): RichText[] {
  const { limit, chunkMode, parsesMarkdown, measure = textLength } = options;
  if (markdown.trim() === "") return [];
  const prefix = options.prefix?.trim() ?? "";
  const body = parsesMarkdown
    ? parseMarkdown(markdown, options)
    : { text: markdown.replace(/^\s*\n/, "").trimEnd(), spans: [] };
  const needsPrefix = prefix !== "" && !startsWithWord(markdown, prefix) && !startsWithWord(body.text, prefix);
  const whole = needsPrefix ? prefixed(body, prefix) : body;

  const byParagraph = chunkMode === "newline";
  if (!byParagraph && whole.text.length <= limit && measure(whole) <= limit) return [whole];
  const room = { limit, measure, byParagraph, lead: whole.text.length - body.text.length };
  const chunks: RichText[] = [];
  for (const chunk of parsesMarkdown ? splitRichText(whole, room) : splitSource(whole.text, room))
    if (chunks.push(chunk) === most) break;
  return chunks;
}

function startsWithWord(text: string, word: string): boolean {
  const trimmed = text.trimStart();
  return trimmed.startsWith(word) && trimmed.charAt(word.length).trim() === "";
}

function prefixed({ text, spans }: RichText, prefix: string): RichText {
  // Code, quotes and headings are only such at the start of a line.
  const startsWithBlock =
    spans.some(({ type, start }) => start === 0 && BLOCK_STYLES.has(type)) ||
    startsWithFence(text) ||
    BLOCK_MARK.test(text);
  const lead = prefix + (startsWithBlock ? "\n" : " ");
  return {
    text: lead + text,
    spans: spans.map((span) => ({ ...span, start: span.start + lead.length, end: span.end + lead.length })),
  };
}

function* splitSource(source: string, { limit, measure, byParagraph, lead }: Room): Generator<RichText> {
  const splitter = new SourceSplitter({
    minChars: lead + 1,
    maxChars: limit,
    breakPreference: "paragraph",
    fits: (text) => measure({ text, spans: [] }) <= limit,
  });
  const stops = [...(byParagraph ? paragraphBreaks(maskSource(source).mask) : []), source.length];
  for (const [index, stop] of stops.entries()) {
    const pieces = [...splitter.push(source.slice(stops[index - 1] ?? 0, stop)), ...splitter.flush()];
    for (const piece of pieces) yield { text: markdownOf(piece), spans: [] };
  }
}
