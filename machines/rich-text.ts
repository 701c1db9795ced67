export type Style =
  | { type: "bold" | "italic" | "strike" | "code" | "quote" | "heading" }
  | { type: "pre"; language?: string }
  | { type: "link"; url: string };

/** A style over `text.slice(start, end)`, in UTF-16 code units. */
export type Span = Style & { start: number; end: number };

/**
 * A reply after its Markdown was parsed: the characters a reader sees, and the styles over them.
 * Spans are never empty, nest properly, and are ordered by start, outer before inner.
 */
export interface RichText {
  text: string;
  spans: Span[];
}
