/** An open code fence in Markdown source. */
export interface Fence {
  /** What each of its lines starts with: quote marks, and the indentation of a list item. */
  indent: string;
  marker: string;
  language: string;
}

const OPENER = /^([ \t>]*(?:(?:[-+*]|\d{1,9}[.)])[ \t]+)?)(`{3,}(?=[^`]*$)|~{3,})/;
const CLOSER = /^([ \t>]*)(`{3,}|~{3,})\s*$/;
const LANGUAGE = /^[\w+#.-]{1,40}(?=\s|$)/;
const CODE_INDENT = 4;

/** The language that the text after an opening marker names, or `""`. */
export function languageOf(info: string): string {
  return LANGUAGE.exec(info.trimStart())?.[0] ?? "";
}

/** The fence that is open after `line`, given the one that was open before it. */
export function fenceAfter(open: Fence | undefined, line: string): Fence | undefined {
  if (open && !leavesQuote(open, line)) return closes(open, line) ? undefined : open;
  const [head, container = "", marker = ""] = OPENER.exec(line) ?? [];
  if (head === undefined) return undefined;
  return { indent: container.replace(/[^\t>]/g, " "), marker, language: languageOf(line.slice(head.length)) };
}

export function startsWithFence(markdown: string): boolean {
  return fenceAfter(undefined, markdown.split("\n", 1).join()) !== undefined;
}

/** A fence inside a quote ends with the quote, closed or not. */
export function leavesQuote(open: Fence, line: string): boolean {
  return open.indent.includes(">") && !line.trimStart().startsWith(">");
}

function closes(open: Fence, line: string): boolean {
  const [, indent = "", marker = ""] = CLOSER.exec(line) ?? [];
  return (
    marker.startsWith(open.marker) &&
    indent.length < open.indent.length + CODE_INDENT &&
    indent.includes(">") === open.indent.includes(">")
  );
}
