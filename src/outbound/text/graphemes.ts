// Below this code, the only characters that join are CR and LF.
const FIRST_COMBINING_MARK = 0x300;

let segmenter: Intl.Segmenter | undefined;

/** Walking the segments of a long string takes quadratic time on Node 20, so pass only a short one. */
export function graphemes(text: string): Intl.Segments {
  segmenter ??= new Intl.Segmenter();
  return segmenter.segment(text);
}

/** The last grapheme boundary at or before `index`. */
export function graphemeStart(text: string, index: number): number {
  if (index <= 0 || index >= text.length) return index;
  const simple = Math.max(text.charCodeAt(index - 1), text.charCodeAt(index)) < FIRST_COMBINING_MARK;
  if (simple && text[index - 1] !== "\r") return index;
  return graphemes(text.slice(0, index + 2)).containing(index)?.index ?? 0;
}

/** Where to cut a grapheme that is too long: at or before `index`, after at least one whole code point. */
export function codePointCut(text: string, index: number): number {
  const cut = Math.max(1, index);
  if ((text.codePointAt(cut - 1) ?? 0) <= 0xffff) return cut;
  return cut === 1 ? 2 : cut - 1;
}
