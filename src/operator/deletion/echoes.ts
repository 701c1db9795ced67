import { wholeWords } from "./person.ts";

// The model may have repeated a person's words to somebody else. A paraphrase cannot be found, but a repetition can.

/** Where no spaces are written, each character counts as a word. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const WORD = new RegExp(String.raw`${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+`, "gu");
const PHRASE_WORDS = 4;
const TELLING = /^(?:.{7,}|(?=.*\d).{4,})$/u;
const SHORTEST_NAME = 2;
const SHORTEST_PART = 3;
const SHORTEST_ID = 5;

export type Mask = (text: string) => string;

export interface Sources {
  /** What the person wrote and sent. */
  theirs: readonly string[];
  /** What others wrote, and what the model did before it had heard from the person. */
  others: readonly string[];
  names: readonly string[];
  ids: readonly string[];
  /** Those of everybody else in the session. */
  otherNames: ReadonlySet<string>;
}

/** In a tool's JSON, the `n` of a line break would become a part of the next word. */
const withoutEscapes = (text: string): string => text.replace(/\\[nrt]/g, "  ");

/** Each run of a few words, and each single word that is long or has a digit. */
function* phrasesIn(text: string): Generator<{ phrase: string; start: number; end: number }> {
  const recent: RegExpExecArray[] = [];
  for (const match of withoutEscapes(text).matchAll(WORD)) {
    const end = match.index + match[0].length;
    if (TELLING.test(match[0])) yield { phrase: match[0].toLowerCase(), start: match.index, end };
    if (recent.push(match) > PHRASE_WORDS) recent.shift();
    const phrase = recent.map(([word]) => word.toLowerCase()).join(" ");
    if (recent.length === PHRASE_WORDS) yield { phrase, start: recent[0]?.index ?? 0, end };
  }
}

/** The length stays, so the styles over a reply keep their places. */
const blank = (text: string): string => "_".repeat(text.length);

/** Blanks the person's names, and the phrases that nobody else has used. */
export function maskFor({ theirs, others, names, ids, otherNames }: Sources): Mask {
  const phrases = new Set<string>();
  for (const text of theirs) for (const { phrase } of phrasesIn(text)) phrases.add(phrase);
  for (const text of phrases.size > 0 ? others : []) for (const { phrase } of phrasesIn(text)) phrases.delete(phrase);
  const taken = new Set([...otherNames].flatMap((name) => [name, ...name.split(/\s+/)]));
  const parts = names.flatMap((name) => name.split(/\s+/)).filter(({ length }) => length >= SHORTEST_PART);
  const own = [...names, ...parts].filter((name) => name.length >= SHORTEST_NAME && !taken.has(name));
  const named = wholeWords([...own, ...ids.filter(({ length }) => length >= SHORTEST_ID)]);

  return (text) => {
    const spans = [
      ...Array.from(withoutEscapes(text).matchAll(named), ({ index, 0: name }) => ({
        start: index,
        end: index + name.length,
      })),
      ...[...phrasesIn(text)].filter(({ phrase }) => phrases.has(phrase)),
    ].sort((a, b) => a.start - b.start);
    let masked = "";
    for (const { start, end } of spans) {
      masked += text.slice(masked.length, start);
      masked += blank(text.slice(masked.length, end));
    }
    return masked + text.slice(masked.length);
  };
}

/** Masks every string in a piece of JSON. It returns the same object if there is nothing to mask. */
export function maskJson<Value>(value: Value, mask: Mask): Value {
  const masked = JSON.stringify(value, (_, one: unknown) => (typeof one === "string" ? mask(one) : one));
  return masked === JSON.stringify(value) ? value : (JSON.parse(masked) as Value);
}
