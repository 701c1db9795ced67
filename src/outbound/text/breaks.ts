import { type Fence, fenceAfter } from "./fences.ts";
import { graphemeStart } from "./graphemes.ts";

/*
 * Breaks are looked for in a mask: a copy of the text, of the same length, in which code is blanked out. The ends of its
 * lines and its spaces are left as marks of their own, which rank below every break in prose.
 */
const CODE_LINE = "\ue000";
const CODE_SPACE = "\ue001";
/** Marks a character that must stay with the one before it. */
export const GLUE = "\ue002";

/** How far past the last possible cut a mask must reach for a break there to be seen. */
export const LOOKAHEAD = 4;

export type BreakPreference = "paragraph" | "newline" | "sentence";

/** Each pattern's matches start where the cut would be. */
const BREAKS: Record<BreakPreference, RegExp> = {
  paragraph: /\n(?=[^\S\n]*\n)/g,
  newline: /\n/g,
  sentence: /(?<=[.!?…]["'”’)\]*_]{0,3})[ \t\r\n]|(?<=[。！？｡][」』）”]?)[^。！？｡」』）”\ue002]/g,
};
const LAST_RESORTS = [/[ \t\n\u3000]/g, new RegExp(CODE_LINE, "g"), new RegExp(`(?<=${CODE_SPACE})[^${GLUE}]`, "g")];
const RANKED: Record<BreakPreference, RegExp[]> = {
  paragraph: [BREAKS.paragraph, BREAKS.newline, BREAKS.sentence, ...LAST_RESORTS],
  newline: [BREAKS.newline, BREAKS.sentence, ...LAST_RESORTS],
  sentence: [BREAKS.sentence, ...LAST_RESORTS],
};
const LIST_MARKER = /^[ \t]*(?:(?:[•*+>-]|\d{1,9}[.)]) +)?/;

export function maskCode(code: string): string {
  return code
    .replace(/[^\n ]+/g, (run) => "x".repeat(run.length))
    .replaceAll("\n", CODE_LINE)
    .replaceAll(" ", CODE_SPACE);
}

/** The start of what is left to split, with its mask. */
export interface Window {
  text: string;
  mask: string;
}

/** The cut must fall between `least` and `most`, and the text before it must pass `fits`. */
export interface Bounds {
  least: number;
  most: number;
  fits(end: number): boolean;
}

/** Where to end the window's first piece, or 0 if not even one grapheme fits. */
export function findCut(window: Window, bounds: Bounds, preference: BreakPreference): number {
  let most = bounds.most;
  while (most > 0) {
    const farthest = farthestFit({ ...bounds, most });
    const cut = lastBreak(window, RANKED[preference], bounds.least, farthest) || hardCut(window, farthest);
    if (cut === 0 || bounds.fits(cut)) return cut;
    // Less text can render larger: half a link spells out its whole address.
    most = cut - 1;
  }
  return 0;
}

/** The last break of just the preferred kind, or 0. */
export function findPreferredCut(window: Window, bounds: Bounds, preference: BreakPreference): number {
  const cut = lastBreak(window, [BREAKS[preference]], bounds.least, bounds.most);
  return cut > 0 && bounds.fits(cut) ? cut : 0;
}

/** The largest end that fits, by bisection. */
export function farthestFit({ most, fits }: Omit<Bounds, "least">): number {
  if (fits(most)) return most;
  let good = 0;
  let bad = most;
  while (bad - good > 1) {
    const middle = (good + bad) >>> 1;
    if (fits(middle)) good = middle;
    else bad = middle;
  }
  return good;
}

/** The length of the whitespace that a cut leaves behind. The indentation of a new line is not part of it. */
export function gapLength({ text, mask }: Window): number {
  if (mask.startsWith(CODE_LINE) && text.startsWith("\n")) return 1;
  return graphemeStart(text, /^(?:\s*\n|[ \t\u3000]*)/.exec(mask)?.[0].length ?? 0);
}

/** The places where the text has a blank line outside code. */
export function paragraphBreaks(mask: string): number[] {
  return Array.from(mask.matchAll(BREAKS.paragraph), ({ index }) => index);
}

function lastBreak({ text, mask }: Window, ranked: readonly RegExp[], least: number, most: number): number {
  const searched = mask.slice(0, most + LOOKAHEAD);
  // A bullet is not left alone in a piece.
  const first = Math.max(least, (LIST_MARKER.exec(searched)?.[0].length ?? 0) + 1);
  for (const pattern of ranked) {
    let cut = 0;
    for (const { index } of searched.matchAll(pattern)) if (index <= most) cut = index;
    // The whole of a run of whitespace goes into the gap.
    cut = graphemeStart(text, searched.slice(0, cut).trimEnd().length);
    if (cut >= first) return cut;
  }
  return 0;
}

function hardCut({ text, mask }: Window, most: number): number {
  let cut = graphemeStart(text, most);
  while (cut > 0 && mask[cut] === GLUE) cut--;
  return graphemeStart(text, cut);
}

const SENTENCE_MARK = /[.!?…。！？｡]/;

/** Tells cheaply whether a delta may have completed a break, so that the text is not searched again for each one. */
export class BreakWatcher {
  #fence: Fence | undefined;
  #line = "";
  #tail = "";

  constructor(private readonly preference: BreakPreference) {}

  sees(delta: string): boolean {
    const ended = delta.split("\n");
    const started = ended.pop() ?? "";
    let sawLineBreak = false;
    for (const part of ended) {
      const line = this.#line + part;
      this.#line = "";
      this.#fence = fenceAfter(this.#fence, line);
      sawLineBreak ||= !this.#fence && (this.preference !== "paragraph" || line.trim() === "");
    }
    this.#line += started;
    const recent = this.#tail + delta;
    this.#tail = recent.slice(-LOOKAHEAD);
    return sawLineBreak || (this.preference === "sentence" && !this.#fence && SENTENCE_MARK.test(recent));
  }
}
