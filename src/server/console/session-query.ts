import type { SessionLabels } from "../../../storage/agent/browsing.ts";
import { WEBCHAT } from "../../routing/subject.ts";

const MOST_PEOPLE = 3;

/** Letters that Unicode does not split into a base and an accent, as people type them without the key. */
const PLAIN: Record<string, string> = {
  ł: "l",
  ø: "o",
  đ: "d",
  ð: "d",
  ħ: "h",
  ŧ: "t",
  ı: "i",
  ß: "ss",
  æ: "ae",
  œ: "oe",
  þ: "th",
  ς: "σ",
};
const SPECIAL = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

/** Without case or accents. */
function fold(text: string): string {
  if (/^[ -~\n]*$/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return bare.toLowerCase().replace(SPECIAL, (letter) => PLAIN[letter] ?? letter);
}

/** Letters count only from the start of a word, or "ram" would find every `telegram`. Part of a number counts anywhere. */
function hasTerm(text: string, word: string): boolean {
  if (!/^[a-z]+$/.test(word)) return text.includes(word);
  for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + 1))
    if (!/[a-z]/.test(text.charAt(at - 1))) return true;
  return false;
}

/** What was typed to search the sessions. */
export class SessionQuery {
  readonly #words: string[];

  constructor(typed: string) {
    this.#words = fold(typed).split(/\s+/).filter(Boolean);
  }

  get isEmpty(): boolean {
    return this.#words.length === 0;
  }

  /** Whether a session has all the words, and whether any of them is in a name. */
  finds({ key, state, channel, label, people }: SessionLabels): "name" | "other" | undefined {
    const names = fold(`${label ?? ""}\n${people ?? ""}`);
    const rest = this.#words.filter((word) => !names.includes(word));
    const terms = fold(`${key} ${state} ${channel ?? WEBCHAT}`);
    if (!rest.every((word) => hasTerm(terms, word))) return undefined;
    return rest.length < this.#words.length ? "name" : "other";
  }

  /** The people who have the most of the words, if the session was found by a name. */
  peopleIn(labels: SessionLabels): string[] | undefined {
    if (this.finds(labels) !== "name") return undefined;
    const scored = (labels.people?.split("\n") ?? []).map((person) => {
      const folded = fold(person);
      return { person, score: this.#words.filter((word) => folded.includes(word)).length };
    });
    const best = scored.reduce((most, { score }) => Math.max(most, score), 1);
    return scored.flatMap(({ person, score }) => (score === best ? person : [])).slice(0, MOST_PEOPLE);
  }
}
