import { fenceFor } from "../../../channels/shared/markers.ts";

/** Markdown that shows one line of text exactly, whatever backticks or asterisks it holds. */
export function codeSpan(text: string): string {
  const ticks = fenceFor(text, 1);
  const padding = ticks.length > 1 ? " " : "";
  return `${ticks}${padding}${text.replace(/\s+/g, " ")}${padding}${ticks}`;
}
