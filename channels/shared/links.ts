import type { RichText, Span } from "../../machines/rich-text.ts";

export type Link = Extract<Span, { type: "link" }>;

/** Text in these scripts follows an address without a space. In an address it starts a part of the path or the query. */
const CJK = String.raw`\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\u30fc`;
const ADDRESS = new RegExp(
  String.raw`\bhttps?://(?:(?!\*\*|\|\|)[!#-&(-;=?-Z^_a-~]|'(?=\w)|\[\w*\]|\[[\da-f:]+\]|(?![${CJK}])[\p{L}\p{M}\p{N}]|(?<=[/=#_(+${CJK}-])[${CJK}])+`,
  "giu",
);

/** The web addresses in a text, without the punctuation or the emphasis around them. */
export function addressesIn(text: string): { start: number; url: string }[] {
  if (!text.includes("://")) return [];
  return Array.from(text.matchAll(ADDRESS)).flatMap(({ 0: found, index: start }) => {
    let end = 0;
    for (let depth = 0; end < found.length; end++) {
      if (found[end] === "(") depth++;
      if (found[end] === ")" && --depth < 0) break;
    }
    // An ID can end in an underscore, which is emphasis only if one came before the address.
    const trailing = text[start - 1] === "_" ? ".,:;!?(*~_" : ".,:;!?(*~";
    while (trailing.includes(found.charAt(end - 1))) end--;
    return found.slice(0, end).endsWith("://") ? [] : { start, url: found.slice(0, end) };
  });
}

/** What has to follow a link's label for its address to be readable without markup. */
export function addressNote(text: string, { start, end, url }: Link): string {
  const label = text.slice(start, end);
  return url === label || url === `mailto:${label}` ? "" : ` (${url})`;
}

/** Turns the chosen links into ordinary text, with the address after the label. */
export function spellOutLinks(rich: RichText, choose: (link: Link) => boolean = () => true): RichText {
  const links = new Set<Span>();
  const notes = new Map<number, string>();
  for (const span of rich.spans) {
    if (span.type !== "link" || !choose(span)) continue;
    links.add(span);
    notes.set(span.end, addressNote(rich.text, span));
  }
  if (links.size === 0) return rich;

  const shifts = new Uint32Array(rich.text.length + 1);
  let text = "";
  let copied = 0;
  for (const [position, note] of notes) {
    shifts.fill(text.length - copied, copied, position);
    text += rich.text.slice(copied, position) + note;
    copied = position;
  }
  shifts.fill(text.length - copied, copied);
  const moved = (position: number): number => position + (shifts[position] ?? 0);
  return {
    text: text + rich.text.slice(copied),
    spans: rich.spans
      .filter((span) => !links.has(span))
      .map((span) => ({ ...span, start: moved(span.start), end: moved(span.end) })),
  };
}
