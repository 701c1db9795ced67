/** Markdown that shows one line of text exactly, whatever backticks or asterisks it holds. */
export function codeSpan(text: string): string {
  const longestRun = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const ticks = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return `${ticks}${padding}${text.replace(/\s+/g, " ")}${padding}${ticks}`;
}
