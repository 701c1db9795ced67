import type { Token } from "markdown-it";
import type { ChannelTraits } from "../../../channels/traits.ts";
import type { ExtraStyle, RichText, Span, Style } from "../../../machines/rich-text.ts";

/** What a channel shows beyond the usual styles. */
export type Styling = Pick<ChannelTraits, "styles" | "underscoresUnderline">;

type AnyStyle = Style | { type: ExtraStyle };

const EXTRA_STYLES: readonly ExtraStyle[] = ["spoiler", "underline", "subtext"];

const EMPHASIS = new Map<string, Style>([
  ["strong", { type: "bold" }],
  ["em", { type: "italic" }],
  ["s", { type: "strike" }],
]);

/** Builds rich text from left to right. A style inside itself adds no span, which keeps the nesting shallow. */
export class RichTextWriter {
  text = "";
  readonly #spans: Span<ExtraStyle>[] = [];
  readonly #open: (Span<ExtraStyle> | undefined)[] = [];
  readonly #active = new Set<AnyStyle["type"]>();

  constructor(readonly styling: Styling = {}) {}

  isInside(type: AnyStyle["type"]): boolean {
    return this.#active.has(type);
  }

  write(text: string, style?: Style): void {
    if (style) this.open(style);
    this.text += text;
    if (style) this.close();
  }

  open(style: AnyStyle): void {
    const span = this.isInside(style.type) ? undefined : { ...style, start: this.text.length, end: 0 };
    if (span) this.#spans.push(span);
    this.#open.push(span);
    this.#active.add(style.type);
  }

  close(): void {
    const span = this.#open.pop();
    if (!span) return;
    span.end = this.text.length;
    this.#active.delete(span.type);
  }

  result(): RichText {
    // The extra styles are left out of the type, so that a plugin that lists none need not handle them.
    return { text: this.text, spans: this.#spans.filter(({ start, end }) => start < end) as Span[] };
  }
}

/** Writes the inside of a paragraph, heading or cell. Lines after the first start with `indent`. */
export function writeInline(out: RichTextWriter, tokens: readonly Token[], indent: string): void {
  const links: (() => void)[] = [];
  for (const [index, token] of tokens.entries()) {
    const emphasis = EMPHASIS.get(token.tag);
    const isUnderline = token.markup === "__" && token.tag === "strong" && out.styling.underscoresUnderline;
    const extra = isUnderline ? "underline" : EXTRA_STYLES.find((style) => style === token.tag);
    if (extra) writeExtra(out, extra, token.nesting > 0);
    else if (emphasis && token.nesting > 0) out.open(emphasis);
    else if (emphasis) out.close();
    else if (token.type === "link_open") links.push(openLink(out, token, "href"));
    else if (token.type === "link_close") links.pop()?.();
    else if (token.type === "image") {
      const close = openLink(out, token, "src");
      writeInline(out, token.children ?? [], indent);
      close();
    } else if (token.tag === "br") out.write(tokens[index + 1]?.tag === "subtext" ? "\n" : `\n${indent}`);
    else out.write(token.content, token.type === "code_inline" ? { type: "code" } : undefined);
  }
}

/** Where a style cannot be shown its text is plain, but a spoiler keeps its bars, which warn the reader. */
function writeExtra(out: RichTextWriter, type: ExtraStyle, opens: boolean): void {
  if (!out.styling.styles?.includes(type)) out.write(type === "spoiler" ? "||" : "");
  else if (opens) out.open({ type });
  else out.close();
}

/** Returns what closes the link. */
function openLink(out: RichTextWriter, token: Token, attribute: string): () => void {
  const url = String(token.attrGet(attribute) ?? "");
  const title = token.attrGet("title");
  const start = out.text.length;
  const isNested = out.isInside("link");
  if (url) out.open({ type: "link", url });
  return () => {
    if (out.text.length === start) out.write(url);
    else if (url && isNested) out.write(` (${url})`);
    if (url) out.close();
    if (title) out.write(` (${title})`);
  };
}
