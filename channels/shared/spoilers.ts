import type { RichText } from "../../machines/rich-text.ts";

/** The text for where nothing can be hidden. A spoiler gets its bars back, which warn the reader. */
export function withSpoilerBars({ text, spans }: RichText<"spoiler">): string {
  let written = "";
  let from = 0;
  for (const { type, start, end } of spans) {
    if (type !== "spoiler") continue;
    written += `${text.slice(from, start)}||${text.slice(start, end)}||`;
    from = end;
  }
  return written + text.slice(from);
}
