import { addressNote, spellOutLinks } from "../../../channels/shared/links.ts";
import type { RichText, Span } from "../../../machines/rich-text.ts";
import { farthestFit, findCut, gapLength, LOOKAHEAD, maskCode, paragraphBreaks, type Window } from "./breaks.ts";
import { codePointCut, graphemeStart } from "./graphemes.ts";
import type { Measure } from "./markdown.ts";

/** After these, the search for a chunk's length goes on by bisection. */
const LINEAR_GUESSES = 6;

export interface Room {
  limit: number;
  measure: Measure;
  /** Every paragraph starts a chunk. */
  byParagraph: boolean;
  /** The first chunk holds more than this many characters if it can. */
  lead: number;
}

/** Splits rich text into chunks that fit. Only whitespace between chunks is dropped; in code, only one newline. */
export function* splitRichText(whole: RichText, room: Room): Generator<RichText> {
  const rich = withoutOversizedLinks(whole, room);
  const mask = maskOf(rich);
  const reader = new SpanReader(rich);
  let start = 0;
  for (const stop of [...(room.byParagraph ? paragraphBreaks(mask) : []), rich.text.length]) {
    const windowAt = (from: number): Window => {
      const to = Math.min(stop, from + room.limit + LOOKAHEAD);
      return { text: rich.text.slice(from, to), mask: mask.slice(from, to) };
    };
    while ((start += start > 0 ? gapLength(windowAt(start)) : 0) < stop) {
      const chunk = firstChunk(windowAt(start), reader.from(start), room.lead - start, room);
      if (chunk.text.trim() !== "") yield chunk;
      start += chunk.text.length;
    }
  }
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
    const farthest = farthestWithin(limit, most, (length) => measure(slice(length)));
    if (farthest === window.text.length) return slice(farthest);
    const isKnownToFit = (length: number): boolean => length === farthest || fits(length);
    const cut = findCut(window, { least, most: farthest, fits: isKnownToFit }, "paragraph");
    if (cut > 0) return slice(cut);
  }
  const farthest = farthestFit({ most, fits: (length) => measure(unstyled(length)) <= limit });
  const forced = graphemeStart(window.text, farthest) || codePointCut(window.text, farthest);
  return measure(styled(forced)) <= limit ? styled(forced) : unstyled(forced);
}

/** The largest length up to `most` whose size is within the limit. Size is near to linear, so a few guesses find it. */
function farthestWithin(limit: number, most: number, sizeOf: (length: number) => number): number {
  let good = { length: 0, size: 0 };
  let bad = { length: most, size: sizeOf(most) };
  if (bad.size <= limit) return most;
  for (let guesses = 0; bad.length - good.length > 1; guesses++) {
    const isLinear = guesses < LINEAR_GUESSES && bad.size < Infinity;
    const share = isLinear ? (limit + 0.5 - good.size) / (bad.size - good.size) : 0.5;
    const length = good.length + Math.max(1, Math.floor((bad.length - good.length) * share));
    const tried = { length, size: sizeOf(length) };
    if (tried.size <= limit) good = tried;
    else bad = tried;
  }
  return good.length;
}

/** A link that has to be split repeats its address in every chunk, so a long address becomes text instead. */
function withoutOversizedLinks(rich: RichText, { limit, measure }: Room): RichText {
  const reader = new SpanReader(rich);
  return spellOutLinks(rich, (link) => {
    const slice = reader.from(link.start);
    const length = link.end - link.start;
    if (length <= limit && measure(slice(length)) <= limit) return false;
    // Where lines are limited, each of the label's may become a chunk.
    const lines = rich.text.slice(link.start, link.end).split("\n").length;
    return addressNote(rich.text, link) === "" || lines * (measure(slice(1)) - 1) >= limit / 2;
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
