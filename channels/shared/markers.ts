import type { RichText, Span } from "../../machines/rich-text.ts";

export const ZERO_WIDTH_SPACE = "\u200b";

/** A platform's dialect of Markdown. */
export interface Dialect {
  bold: string;
  italic: string;
  strike: string;
  /** Keeps text from being read as markup. */
  escape(text: string): string;
  code(text: string): string;
  pre(text: string, language: string | undefined): string;
  /** `label` is already marked up, and `text` is what a reader sees of it. */
  link(link: { url: string; label: string; text: string }): string;
}

/** Writes rich text with a dialect's markers. A heading is bold. */
export function withMarkers({ text, spans }: RichText, dialect: Dialect): string {
  let next = 0;

  function between(start: number, end: number, open: readonly string[]): string {
    let written = "";
    let from = start;
    for (let span = spans[next]; span && span.start < end; span = spans[next]) {
      next++;
      written += dialect.escape(text.slice(from, span.start)) + styled(span, open);
      from = span.end;
    }
    return written + dialect.escape(text.slice(from, end));
  }

  function styled(span: Span, open: readonly string[]): string {
    const style = span.type === "heading" ? "bold" : span.type;
    const seen = text.slice(span.start, span.end);
    const inner = between(span.start, span.end, [...open, style]);
    if (span.type === "link") return dialect.link({ url: span.url, label: inner, text: seen });
    if (span.type === "pre") return dialect.pre(seen, span.language);
    if (open.includes(style)) return inner;
    if (style === "bold" || style === "italic" || style === "strike") return onEachLine(inner, dialect[style]);
    return style === "quote" ? `> ${inner.replaceAll("\n", "\n> ")}` : dialect.code(seen);
  }

  return between(0, text.length, []);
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
