import { type Connection, Sqlite } from "./sqlite.ts";

/** Some lines of a file. */
export interface Passage {
  firstLine: number;
  lastLine: number;
  text: string;
}

export interface Hit extends Passage {
  path: string;
}

const SCHEMA = `
  PRAGMA temp_store = MEMORY;
  CREATE TABLE passages (id INTEGER PRIMARY KEY, path TEXT, first_line INTEGER, last_line INTEGER, text TEXT);
  CREATE INDEX passages_by_path ON passages (path);
  CREATE VIRTUAL TABLE words USING fts5(
    text, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* So'"
  );`;

const MOST_TERMS = 48;
const SHORTEST_PREFIX = 4;
/** Scripts in which a word is not set off by spaces, or takes its particles with it. */
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const UNSPACED_LETTER = String.raw`(?=[\p{L}\p{M}\p{N}])${UNSPACED}`;
const SINGLES = new RegExp(String.raw`${UNSPACED_LETTER}|\p{So}`, "gu");
const TERMS = new RegExp(String.raw`((?:${UNSPACED_LETTER})+)|\p{So}|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+`, "gu");
/** Accents, the vowel marks of Hebrew and Arabic, and the selectors of emoji. SQLite drops only those of Latin letters. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u0652]|[\ufe00-\ufe0f]/g;

const fold = (text: string): string =>
  text.normalize("NFKD").replace(OPTIONAL_MARKS, "").normalize("NFC").toLowerCase().replaceAll("ß", "ss");

/** SQLite folds ASCII itself, and far faster. */
const wordsOf = (text: string): string =>
  Buffer.byteLength(text) === text.length ? text : fold(text).replace(SINGLES, " $& ");

/** Each term is quoted and holds no quote, so nothing in a query is syntax. Unspaced text is looked for in pairs. */
function matchFor(query: string): string {
  const terms = [...fold(query).matchAll(TERMS)].flatMap(([word, unspaced]) => {
    if (unspaced === undefined) return `"${word}"${word.length >= SHORTEST_PREFIX ? "*" : ""}`;
    const letters = Array.from(unspaced);
    const pairs = letters.slice(1).map((letter, at) => `"${letters[at]} ${letter}"`);
    if (letters.length <= 2) return `"${letters.join(" ")}"`;
    // In a longer run of Chinese or Japanese, a word may be one character.
    return [...pairs, ...letters.filter((one) => /\p{sc=Han}/u.test(one)).map((one) => `"${one}"`)];
  });
  return [...new Set(terms)].slice(0, MOST_TERMS).join(" OR ");
}

/** A full-text index of files. It holds people's words, so it is in memory alone, where no backup or deletion has to reach. */
export class MemoryIndex {
  readonly #db: Connection = new Sqlite(":memory:").exec(SCHEMA);
  readonly #addPassage = this.#db.prepare("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)");
  readonly #addWords = this.#db.prepare("INSERT INTO words (rowid, text) VALUES (?, ?)");
  readonly #removeWords = this.#db.prepare("DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE path = ?)");
  readonly #removePassages = this.#db.prepare("DELETE FROM passages WHERE path = ?");

  remove(path: string): void {
    this.#removeWords.run(path);
    this.#removePassages.run(path);
  }

  add(path: string, passages: readonly Passage[]): void {
    this.#db.transaction(() => {
      for (const { firstLine, lastLine, text } of passages) {
        const { lastInsertRowid } = this.#addPassage.run(path, firstLine, lastLine, text);
        this.#addWords.run(BigInt(lastInsertRowid), wordsOf(text));
      }
    })();
  }

  /** The passages that have any of the query's words, the best first, from the files that `mayShow`. */
  search(query: string, limit: number, mayShow: (path: string) => boolean): Hit[] {
    const match = matchFor(query);
    if (match === "") return [];
    const sql = `SELECT path, first_line AS firstLine, last_line AS lastLine, passages.text
      FROM words JOIN passages ON passages.id = words.rowid WHERE words MATCH ? ORDER BY rank`;
    const hits: Hit[] = [];
    for (const hit of this.#db.prepare<[string], Hit>(sql).iterate(match)) {
      if (mayShow(hit.path) && hits.push(hit) >= limit) break;
    }
    return hits;
  }

  close(): void {
    this.#db.close();
  }
}
