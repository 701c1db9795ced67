import { addressNote, spellOutLinks } from "../../../channels/shared/links.ts";
import type { RichText, Span } from "../../../machines/rich-text.ts";
import { farthestFit, findCut, gapLength, LOOKAHEAD, maskCode, paragraphBreaks, type Window } from "./breaks.ts";
import { codePointCut, graphemeStart } from "./graphemes.ts";
import type { Measure } from "./markdown.ts";

export interface Room {
  limit: number;
  measure: Measure;
  /** Every paragraph starts a chunk. */
  byParagraph: boolean;
  /** The first chunk holds more than this many characters if it can. */
  lead: number;
}

/** Splits rich text into chunks that fit. Only whitespace between chunks is dropped; in code, only one newline. */
export function splitRichText(whole: RichText, room: Room): RichText[] {
  const rich = withoutOversizedLinks(whole, room);
  const mask = maskOf(rich);
  const reader = new SpanReader(rich);
  const chunks: RichText[] = [];
  let start = 0;
  for (const stop of [...(room.byParagraph ? paragraphBreaks(mask) : []), rich.text.length]) {
    const windowAt = (from: number): Window => {
      const to = Math.min(stop, from + room.limit + LOOKAHEAD);
      return { text: rich.text.slice(from, to), mask: mask.slice(from, to) };
    };
    while ((start += start > 0 ? gapLength(windowAt(start)) : 0) < stop) {
      const chunk = firstChunk(windowAt(start), reader.from(start), room.lead - start, room);
      if (chunk.text.trim() !== "") chunks.push(chunk);
      start += chunk.text.length;
    }
  }
  return chunks;
}

type Slice = (length: number) => RichText;

function firstChunk(window: Window, styled: Slice, lead: number, { limit, measure }: Room): RichText {
  const least = Math.max(lead, window.text.search(/\S/)) + 1;
  const most = Math.min(limit, window.text.length);
  const unstyled: Slice = (length) => ({ text: window.text.slice(0, length), spans: [] });
  const onlyLinks: Slice = (length) => ({
    ...unstyled(length),
    spans: styled(length).spans.filter(({ type }) => type === "link"),
  });
  // Styles give way only where their markup leaves no room for a single grapheme.
  for (const slice of [styled, onlyLinks, unstyled]) {
    const fits = (length: number): boolean => measure(slice(length)) <= limit;
    if (most === window.text.length && fits(most)) return slice(most);
    const cut = findCut(window, { least, most, fits }, "paragraph");
    if (cut > 0) return slice(cut);
  }
  const farthest = farthestFit({ most, fits: (length) => measure(unstyled(length)) <= limit });
  const forced = graphemeStart(window.text, farthest) || codePointCut(window.text, farthest);
  return measure(styled(forced)) <= limit ? styled(forced) : unstyled(forced);
}

/** A link that has to be split repeats its address in every chunk, so a long address becomes text instead. */
function withoutOversizedLinks(rich: RichText, { limit, measure }: Room): RichText {
  const reader = new SpanReader(rich);
  return spellOutLinks(rich, (link) => {
    const slice = reader.from(link.start);
    const length = link.end - link.start;
    if (length <= limit && measure(slice(length)) <= limit) return false;
    return addressNote(rich.text, link) === "" || measure(slice(1)) > limit / 2;
  });
}

function maskOf({ text, spans }: RichText): string {
  let mask = "";
  for (const { type, start, end } of spans) {
    if (type === "pre" || type === "code") mask += text.slice(mask.length, start) + maskCode(text.slice(start, end));
  }
  return mask + text.slice(mask.length);
}

/** Slices rich text from left to right, without reading again the spans that lie behind. */
class SpanReader {
  #open: Span[] = [];
  #next = 0;

  constructor(private readonly rich: RichText) {}

  from(start: number): Slice {
    const begun = this.#startingBefore(start);
    this.#next += begun.length;
    this.#open = [...this.#open, ...begun].filter(({ end }) => end > start);
    return (length) => ({
      text: this.rich.text.slice(start, start + length),
      spans: [...this.#open, ...this.#startingBefore(start + length)].map((span) => ({
        ...span,
        start: Math.max(0, span.start - start),
        end: Math.min(length, span.end - start),
      })),
    });
  }

  #startingBefore(position: number): Span[] {
    let end = this.#next;
    while ((this.rich.spans[end]?.start ?? Infinity) < position) end++;
    return this.rich.spans.slice(this.#next, end);
  }
}
