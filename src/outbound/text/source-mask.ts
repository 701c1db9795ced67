import { GLUE, maskCode, type Window } from "./breaks.ts";
import { type Fence, fenceAfter, leavesQuote } from "./fences.ts";

/** Inline code, bold text, spoilers, underlining and links, which fall apart if they are cut. They may still be open where the text ends. */
const INLINE_MARKUP = /`[^`]+`|\*\*[^*]+\*\*|\[[^[\]]*\]\([^\s()]*\)|\|\|[^\s|][^|]*\|\||<u>[^<]+<\/u>/g;
const OPEN_INLINE_MARKUP = new RegExp(
  `${INLINE_MARKUP.source}|\`[^\`]+$|\\*\\*[^*]+$|\\[[^[\\]]+$|\\|\\|[^\\s|][^|]*$|<u>[^<]+$`,
  "g",
);
/** A marker in the middle of a line would open or close a fence if a cut brought it to the start of one. */
const STRAY_MARKER = /(?<![ \t>`~])[ \t>]*[`~]{3,}/g;

export interface SourceWindow extends Window {
  /** The fence that a cut at `position` would leave open. */
  fenceAt(position: number): Fence | undefined;
}

/** Masks Markdown source so that no cut falls in a fence's first or last line, or parts either from the code. */
export function maskSource(text: string): SourceWindow {
  const fences: { fence: Fence; start: number; end: number }[] = [];
  let mask = "";
  let open: Fence | undefined;
  let afterOpener = false;
  const lines = text.split("\n");
  for (const [index, line] of lines.entries()) {
    const isLast = index === lines.length - 1;
    const newline = index > 0 ? "\n" : "";
    const inside = open && !(leavesQuote(open, line) && !(isLast && line.trim() === "")) ? open : undefined;
    const start = mask.length + newline.length;
    open = inside && isLast && line.trim() === "" ? inside : fenceAfter(inside, line);
    if (inside && !open) mask += GLUE.repeat(newline.length + line.length);
    else if (inside) mask += maskCodeLine(line, afterOpener);
    else if (open) mask += `${newline}x${GLUE.repeat(line.length - 1)}`;
    else mask += newline + glueMarkers(line, line.replace(isLast ? OPEN_INLINE_MARKUP : INLINE_MARKUP, maskCode));
    afterOpener = open !== undefined && !inside;
    if (open && afterOpener) fences.push({ fence: open, start, end: start });
    const current = fences.at(-1);
    if (current && open) current.end = mask.length;
  }
  const fenceAt = (position: number): Fence | undefined =>
    fences.findLast(({ start, end }) => start < position && position <= end)?.fence;
  return { text, mask, fenceAt };
}

/** Includes the newline before the line. */
function maskCodeLine(line: string, isFirst: boolean): string {
  const masked = glueMarkers(line, maskCode(line));
  return isFirst ? GLUE + masked.replace(/^./, GLUE) : maskCode("\n") + masked;
}

function glueMarkers(line: string, masked: string): string {
  let glued = "";
  for (const { 0: marker, index } of line.matchAll(STRAY_MARKER)) {
    glued += masked.slice(glued.length, index) + GLUE.repeat(marker.length);
  }
  return glued + masked.slice(glued.length);
}
