import type { ExtraStyle, RichText, Span } from "../../machines/rich-text.ts";

export const ZERO_WIDTH_SPACE = "\u200b";

type AnySpan = Span<ExtraStyle>;
type Beside = (outside: string, inside: string) => "space" | "unmarked" | undefined;

/** A platform's dialect of Markdown. */
export interface Dialect {
  bold: string;
  italic: string;
  strike: string;
  underline?: string;
  spoiler?: string;
  /** What starts a line of subtext. */
  subtext?: string;
  /** What to do where the platform would not read a marker between these two characters. */
  beside?: Beside;
  /** Keeps text from being read as markup. */
  escape(text: string): string;
  code(text: string): string;
  pre(text: string, language: string | undefined): string;
  /** `label` is already marked up, and `text` is what a reader sees of it. */
  link(link: { url: string; label: string; text: string }): string;
}

const firstOf = (text: string): string => Array.from(text.slice(0, 2))[0] ?? "";
const lastOf = (text: string): string => Array.from(text.slice(-2)).at(-1) ?? "";

/** Writes rich text with a dialect's markers. A heading is bold. */
export function withMarkers({ text, spans }: RichText<ExtraStyle>, dialect: Dialect): string {
  let next = 0;
  const charBefore = (position: number): string => lastOf(text.slice(Math.max(0, position - 2), position));
  const charAt = (position: number): string => firstOf(text.slice(position, position + 2));

  /** `marked` is the nearest span around this stretch that has markers. */
  function between(start: number, end: number, open: readonly string[], marked?: AnySpan): string {
    let written = "";
    let from = start;
    let last = "";
    for (let span = spans[next]; span && span.start < end; span = spans[next]) {
      next++;
      const plain = text.slice(from, span.start);
      const current = styled(span, open, marked);
      written += dialect.escape(plain) + (plain === "" ? afterSpan(last, current) : afterText(plain, current, span));
      last = current;
      from = span.end;
    }
    return written + dialect.escape(text.slice(from, end));
  }

  /** A platform takes all that follows an address, up to a space, as part of it. */
  function afterText(plain: string, current: string, { start }: AnySpan): string {
    const isSwallowed = plain.includes("://") && /https?:\/\/./.test(plain.split(/\s/).at(-1) ?? "");
    return isSwallowed && current[0] !== text[start] && current[0] !== " " ? ` ${current}` : current;
  }

  function styled(span: AnySpan, open: readonly string[], marked?: AnySpan): string {
    const style = span.type === "heading" ? "bold" : span.type;
    const seen = text.slice(span.start, span.end);
    const inner = (around = marked): string => between(span.start, span.end, [...open, style], around);
    // Nothing has a style inside code.
    if (style === "pre" || style === "code") while ((spans[next]?.start ?? Infinity) < span.end) next++;
    if (span.type === "link") return dialect.link({ url: span.url, label: inner(span), text: seen });
    if (span.type === "pre") return dialect.pre(seen, span.language);
    if (open.includes(style)) return inner();
    if (style === "quote") return `> ${inner().replaceAll("\n", "\n> ")}`;
    if (style === "subtext") {
      const startsLine = span.start === 0 || text[span.start - 1] === "\n";
      return startsLine && dialect.subtext ? inner().replace(/^(?=.)/gm, dialect.subtext) : inner();
    }

    // At the edge of a span around it, its neighbour is that one's marker.
    const before = span.start === marked?.start ? "" : charBefore(span.start);
    const after = span.end === marked?.end ? "" : charAt(span.end);
    const edges = (content: string): ReturnType<Beside>[] =>
      [
        [before, firstOf(content)],
        [after, lastOf(content)],
      ].map(([outside = "", inside = ""]) =>
        outside && inside.trim() ? dialect.beside?.(outside, inside) : undefined,
      );
    const spaced = (content: string, whole: string): string =>
      edges(content)
        .map((edge) => (edge === "space" ? " " : ""))
        .join(whole);
    if (style === "code") return spaced(seen, dialect.code(seen));
    const marker = style === "link" || style === "pre" ? undefined : dialect[style];
    if (!marker || edges(seen).includes("unmarked")) return inner();
    const content = inner(span);
    return spaced(content, onEachLine(content, marker));
  }

  return between(0, text.length, []);
}

/** Two spans that touch need one space at most, and their markers must not run together. */
function afterSpan(last: string, current: string): string {
  if (last.endsWith(" ") && /^ [*_~`]/.test(current)) return current.slice(1);
  return /^(?:\*\*|__|~_|``)$/.test(last.slice(-1) + current.charAt(0)) ? ZERO_WIDTH_SPACE + current : current;
}

/** A marker counts only when it touches its text, and its pair is on the same line. */
function onEachLine(text: string, marker: string): string {
  return text.replace(/\S(?:.*\S)?/g, (words) => marker + words + marker);
}

export function escapeEntities(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function unescapeEntities(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** A run of backticks that `text` cannot close. */
export function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
