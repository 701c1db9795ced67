import type { ExtraStyle, RichText, Span } from "../../machines/rich-text.ts";
import type { Link } from "../shared/links.ts";
import { escapeEntities } from "../shared/markers.ts";
import { withFileNamesAsCode } from "./file-names.ts";

type AnySpan = Span<ExtraStyle>;

interface Tag {
  open: string;
  close: string;
}

const tag = (name: string): Tag => ({ open: `<${name}>`, close: `</${name}>` });

const QUOTE = tag("blockquote");
const EMPHASIS: readonly { types: AnySpan["type"][]; tag: Tag }[] = [
  { types: ["bold", "heading"], tag: tag("b") },
  { types: ["italic"], tag: tag("i") },
  { types: ["strike"], tag: tag("s") },
  { types: ["underline"], tag: tag("u") },
  { types: ["spoiler"], tag: tag("tg-spoiler") },
];

/** Text without styles is not parsed, unless it names a file. So the retry after a markup error cannot meet another. */
export function formatted(content: RichText): { text: string; parse_mode?: "HTML" } {
  const styled = withFileNamesAsCode(content);
  return styled.spans.length === 0 ? { text: styled.text } : { text: toHtml(styled), parse_mode: "HTML" };
}

/** Telegram's HTML for a text. It is cut wherever a span starts or ends, and each piece gets the tags it may have. */
export function toHtml({ text, spans }: RichText<ExtraStyle>): string {
  const cuts = [...new Set([text.length, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  let html = "";
  let open: Tag[] = [];
  let covering: AnySpan[] = [];
  let next = 0;
  let from = 0;
  for (const to of cuts) {
    if (to === from) continue;
    for (let span = spans[next]; span && span.start <= from; span = spans[++next]) covering.push(span);
    covering = covering.filter(({ end }) => to <= end);
    const wanted = tagsFor(covering);
    html += changeTags(open, wanted) + escapeEntities(text.slice(from, to));
    for (const span of covering) if (span.type === "link" && span.end === to) html += spelledOutAddress(span, text);
    open = wanted;
    from = to;
  }
  return html + changeTags(open, []);
}

/** Quotes do not nest, and code shares its text with nothing but a quote. Code gives way to a link or a spoiler. */
function tagsFor(spans: AnySpan[]): Tag[] {
  const quote = spans.some(({ type }) => type === "quote") ? [QUOTE] : [];
  const link = spans.find((span): span is Link => span.type === "link" && isClickable(span));
  const code = spans.find(({ type }) => type === "code" || type === "pre");
  if (code && !link && !spans.some(({ type }) => type === "spoiler")) return [...quote, codeTag(code)];
  const anchor = link ? [{ open: `<a href="${escapeAttribute(link.url)}">`, close: "</a>" }] : [];
  const emphasis = EMPHASIS.filter(({ types }) => spans.some(({ type }) => types.includes(type)));
  return [...quote, ...anchor, ...emphasis.map((style) => style.tag)];
}

function codeTag(span: AnySpan): Tag {
  if (span.type !== "pre" || !span.language) return tag(span.type);
  return { open: `<pre><code class="language-${escapeAttribute(span.language)}">`, close: "</code></pre>" };
}

function changeTags(open: Tag[], wanted: Tag[]): string {
  const differs = open.findIndex((current, depth) => current.open !== wanted[depth]?.open);
  const kept = differs === -1 ? open.length : differs;
  const closing = open.slice(kept).map(({ close }) => close);
  return [...closing.reverse(), ...wanted.slice(kept).map((next) => next.open)].join("");
}

function isClickable({ url }: Link): boolean {
  return /^(?:https?|tg):\/\/\S/i.test(url);
}

/** Telegram cannot link to a file path or a mail address, so the reader is shown it instead. */
function spelledOutAddress(link: Link, text: string): string {
  const address = link.url.replace(/^(?:mailto|tel):/i, "");
  const needless = isClickable(link) || text.slice(link.start, link.end).includes(address);
  return needless ? "" : ` (${escapeEntities(address)})`;
}

function escapeAttribute(value: string): string {
  return escapeEntities(value).replaceAll('"', "&quot;");
}
