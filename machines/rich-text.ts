export type Style =
  | { type: "bold" | "italic" | "strike" | "code" | "quote" | "heading" }
  | { type: "pre"; language?: string }
  | { type: "link"; url: string };

/** A channel meets only those of these that its trait `styles` lists. Subtext is a line of small print. */
export type ExtraStyle = "spoiler" | "underline" | "subtext";

/** A style over `text.slice(start, end)`, in UTF-16 code units. */
export type Span<Extra extends ExtraStyle = never> = (Style | ([Extra] extends [never] ? never : { type: Extra })) & {
  start: number;
  end: number;
};

/**
 * A reply after its Markdown was parsed: the characters a reader sees, and the styles over them.
 * Spans are never empty, nest properly, and are ordered by start, outer before inner.
 * A channel that lists extra styles reads it as, say, `RichText<"spoiler">`.
 */
export interface RichText<Extra extends ExtraStyle = never> {
  text: string;
  spans: Span<Extra>[];
}
