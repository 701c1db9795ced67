// What Slack, WhatsApp and Google Chat have in common: `*`, `_` and `~` count at the edge of a word, and have no escape.
import type { RichText } from "../../machines/rich-text.ts";
import { asCode } from "./as-code.ts";
import { addressesIn } from "./links.ts";
import { type Dialect, withMarkers } from "./markers.ts";

export type WordDialect = Omit<Dialect, "bold" | "italic" | "strike">;

const MARKS: Partial<Record<string, string>> = { bold: "*", heading: "*", italic: "_", strike: "~" };

/** Scripts that put no space after a word, or none before a particle, with their punctuation. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}\u3001-\u303f\uff01-\uff65]/u;
const LETTER = /[\p{L}\p{N}\p{M}]/u;
const SYMBOL = /[^\0-\x7f\P{S}]|\ufe0f/u;

/** A space sets the marker free. Half a word goes without its style instead, since a space would make two of it. */
function beside(outside: string, inside: string): "space" | "unmarked" | undefined {
  if (UNSPACED.test(outside) || SYMBOL.test(outside)) return "space";
  if (!LETTER.test(outside)) return undefined;
  return LETTER.test(inside) && !UNSPACED.test(inside) ? "unmarked" : "space";
}

/** The marks in the text itself that the platform could pair, with each other or with ours. */
function pairable({ text, spans }: RichText): Set<number> {
  const found = new Set<number>();
  const inAddress = new Uint8Array(text.length);
  for (const { start, url } of addressesIn(text)) inAddress.fill(1, start, start + url.length);
  const openers = new Map<string, number>();
  let covering: RichText["spans"] = [];
  let next = 0;
  for (const { 0: run, index } of text.matchAll(/\*+|_+|~+|\n/g)) {
    if (run === "\n") openers.clear();
    if (run === "\n" || inAddress[index]) continue;
    for (let span = spans[next]; span && span.start <= index; span = spans[++next]) covering.push(span);
    covering = covering.filter(({ end }) => index < end);
    if (covering.some(({ type }) => type === "code" || type === "pre")) continue;
    const mark = run.charAt(0);
    const [before, after] = [text[index - 1] ?? " ", text[index + run.length] ?? " "];
    const opens = !LETTER.test(before) && /\S/.test(after);
    // Not every client minds a space before the closing mark, which would strike out half of `~/a ~/b`.
    const closes = !LETTER.test(after) && (/\S/.test(before) || /[/.]/.test(after));
    const opener = openers.get(mark);
    // `~gone~` is text in Markdown. Whoever writes it means the platform's own strikethrough.
    const isStrike = run === "~" && /[^\s:=]/.test(before) && after !== "/" && text[(opener ?? 0) + 1] !== "/";
    if (closes && opener !== undefined && !isStrike) found.add(opener).add(index);
    if (closes && covering.some(({ type }) => MARKS[type] === mark)) found.add(index);
    if (opens && covering.some(({ type }) => MARKS[type] === mark)) found.add(index);
    if (opens && !(closes && opener !== undefined && isStrike)) openers.set(mark, index);
    else if (closes) openers.delete(mark);
  }
  return found;
}

/** A word of ASCII, a shrug, or else the marks alone, without the punctuation of the sentence around it. */
const WORD = /¯\S{1,16}¯|[\w*~/\\.%$@-](?:[!-_a-~]*[\w*~/\\%])?/g;

/** Writes rich text for such a platform. A word whose own marks would be swallowed goes as code. */
export function withWordMarkers(rich: RichText, dialect: WordDialect): string {
  const marks = /[*_~]/.test(rich.text) ? pairable(rich) : undefined;
  const kept = !marks?.size
    ? rich
    : asCode(rich, (stretch, offset) =>
        Array.from(stretch.matchAll(WORD)).flatMap(({ 0: word, index }) => {
          const start = offset + index;
          const hasMark = Array.from(word.matchAll(/[*_~]/g)).some((mark) => marks.has(start + mark.index));
          return hasMark ? { start, end: start + word.length } : [];
        }),
      );
  return withMarkers(kept, { bold: "*", italic: "_", strike: "~", beside, ...dialect });
}
