export interface Span {
  start: number;
  end: number;
}

export interface Word extends Span {
  text: string;
}

const BACKTICKS = /`+/g;

/** Hides text without moving what follows it, or splitting it into new words. */
function hide(text: string): string {
  return "#".repeat(text.length);
}

/** A fence that is never closed runs to the end of the message. */
function hideFencesAndQuotes(text: string): string {
  let fence: string | undefined;
  return text.replace(/^.+$/gm, (line) => {
    const [, marker, rest = ""] = /^\s*(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    if (fence !== undefined) {
      if (marker?.startsWith(fence) && rest.trim() === "") fence = undefined;
      return hide(line);
    }
    if (marker !== undefined && !rest.includes("`")) fence = marker;
    return fence !== undefined || /^\s*>/.test(line) ? hide(line) : line;
  });
}

/** A span ends at the next run of as many backticks. They are paired by table, since a regex would be quadratic. */
function hideCodeSpans(text: string): string {
  const closers = new Map<number, number>();
  const lastOfLength = new Map<number, number>();
  for (const { 0: run, index } of text.matchAll(BACKTICKS)) {
    const opener = lastOfLength.get(run.length);
    if (opener !== undefined) closers.set(opener, index + run.length);
    lastOfLength.set(run.length, index);
  }
  let result = "";
  for (const [start, end] of [...closers].sort(([a], [b]) => a - b)) {
    if (start >= result.length) result += text.slice(result.length, start) + hide(text.slice(start, end));
  }
  return result + text.slice(result.length);
}

/** The words of a message, with code and quoted lines made unrecognisable. */
export function proseWords(text: string): Word[] {
  const prose = hideCodeSpans(hideFencesAndQuotes(text));
  const words = [...prose.matchAll(/\S+/g)];
  return words.map(({ 0: word, index }) => ({ text: word, start: index, end: index + word.length }));
}

/** Removes spans, given in order, each with the gap that it would leave. All other whitespace stays. */
export function withoutSpans(text: string, spans: readonly Span[]): string {
  return spans.reduceRight((rest, { start, end }) => {
    const before = rest.slice(0, start);
    const after = rest.slice(end).replace(/^[ \t]+/, "");
    if (after === "") return before.trimEnd();
    if (!/^\r?\n/.test(after)) return before + after;
    if (before === "" || before.endsWith("\n")) return before + after.replace(/^\r?\n/, "");
    return (before.endsWith(" ") ? before.slice(0, -1) : before) + after;
  }, text);
}
