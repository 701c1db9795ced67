/** Scripts where a name touches the words or particles around it, so no boundary can be asked for. */
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
/** A character of a word. A variation selector is a mark too, but belongs to the emoji before it. */
const WORD = String.raw`(?:(?!${UNSPACED}|\p{VS})[\p{L}\p{N}\p{M}_])`;

/** Evens out what platforms and keyboards vary: composed accents, kinds of space, and invisible direction marks. */
export function normaliseText(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[\p{Bidi_C}\u200b\ufeff]/gu, "")
    .replace(/\p{Zs}/gu, " ");
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
}

/** Tests for a name as a whole word, with or without `@`. `\b` would know only ASCII words. */
export function nameMatcher(rawName: string, at: "optional" | "required"): RegExp | undefined {
  const name = normaliseText(rawName).trim().replace(/^@/, "");
  if (name === "") return undefined;
  const needsStart = new RegExp(`^${WORD}`, "u").test(name);
  const needsEnd = new RegExp(`${WORD}$`, "u").test(name);
  // "jo@mo.example" does not mention Mo, and "@ops-lead" does not single out Ops.
  const start = at === "required" ? `(?<!${WORD})@` : needsStart ? `(?<!${WORD}@?)` : "";
  const end = needsEnd ? `(?!${at === "required" ? "-?" : ""}${WORD})` : "";
  return new RegExp(start + literal(name) + end, "iu");
}

/** Tests for a text that opens by calling someone by name. */
export function addressMatcher(rawName: string): RegExp | undefined {
  const name = normaliseText(rawName).trim().replace(/^@/, "");
  return name === "" ? undefined : new RegExp(`^\\s*${literal(name)} ?[,:，：、]`, "iu");
}

/** Keyboards differ on whether an emoji is followed by a variation selector. */
export function emojiMatcher(emoji: string): RegExp | undefined {
  const parts = emoji.trim().split("\ufe0f");
  return parts.join("") === "" ? undefined : new RegExp(parts.map(literal).join("\\ufe0f?"), "u");
}
