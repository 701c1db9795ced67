// Marks that belong to a path, a name or a sum. CommonMark takes them for emphasis or escapes, and they vanish.
import type { MarkdownIt, StateInline } from "markdown-it";

type FindAddresses = (text: string) => { start: number; url: string }[];

const sticky = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "y");

/** Each of these is tried at the start of a run of marks. */
const IS_TEXT = sticky(
  // src/**/*.ts, **/*.ts, a/*/b
  /(?<=[/\\])\*\*?[/\\]/,
  /(?<![\w*])\*\*\/\*(?!\*)/,
  // *.ts, test_*.py, *.*
  /\*\.(?:[a-z{]|\*(?!\*))/,
  // 2*3, x*y, (a+b)*(c+d), 2**3, x**y
  /(?<=\d)\*[a-zA-Z\d(]|(?<=[a-zA-Z)])\*\d|(?<=\))\*\(|(?<=\d)\*\*\d/,
  /(?<=\b[a-z])\*\*?[a-z]\b|(?<=(?<![\w*])[a-z]|\))\*\*\d/,
  // _name_.py
  /_+\.[a-z]/,
);
/** These open nothing, and close only what was opened with as many marks. */
const IS_DOUBTFUL = sticky(
  // width*height, x**2
  /(?<=[a-zA-Z\d)])(?:\*[a-zA-Z\d(]|\*\*[\d(])/,
  // pkg/_private, self._cache
  /(?<=(?<![*_])[/\\.])_/,
  // The end of a comment, and cron's */5
  /\*\/(?![a-zA-Z])/,
  // src/*, notes.*
  /(?<=[/\\.])\*(?=\s|$)/,
);

const LOOK_BACK = 32;

const SPECIAL_NAMES = `all bool call class contains del dict dirname doc enter eq exit file filename fixtures future
  getattr getitem hash import init iter len lt main mocks module name new next proto pycache repr setattr setitem slots
  snapshots str tests typename version`.replace(/\s+/g, "|");
/** Any other word between double underscores is emphasis. */
const DUNDER = new RegExp(
  String.raw`(?<![a-zA-Z\d])__(?:(?:${SPECIAL_NAMES}|FILE|LINE|DIR|DEV|[a-zA-Z]+(?:_[a-zA-Z]+)+)__|[a-zA-Z]+__(?=\(|\/\w)|(?<=\w\.__)[a-z]+__)`,
  "g",
);
const SHRUG = /(?<=¯(?:\\\\)?)\\?_[^\s_]{1,12}(?<!\\)_\/¯/g;
/** A word of ASCII. It goes on over the spaces in `C:\Program Files (x86)\`. */
const WORD = /(?:[a-zA-Z]:(?:\\[\p{L}\d.]+(?: [\p{Lu}(][\p{L}\d.()]*){0,3}(?=\\))+|[!-_a-~])+/gu;
/** A drive, `.\` or `%HOME%\`, or a backslash that escapes nothing. Its writer does not escape backslashes. */
const RAW_BACKSLASH = /(?:(?<![a-zA-Z\d])[a-zA-Z]:|^[*_("']*(?:\.\.?|~|%\w+%))\\(?!\\)|(?<!\\)(?:\\\\)*\\[a-zA-Z]/;

/** Where a paragraph has marks that only their whole word shows to be text. */
function literalPositions(source: string, addressesIn: FindAddresses): Set<number> {
  const positions = new Set<number>();
  const keep = (marks: RegExp, text: string, start: number): void => {
    for (const { index } of text.matchAll(marks)) positions.add(start + index);
  };
  for (const { start, url } of addressesIn(source)) keep(/[*_~]/g, url, start);
  if (source.includes("__")) for (const found of source.matchAll(DUNDER)) keep(/_/g, found[0], found.index);
  if (!source.includes("\\")) return positions;
  for (const found of source.matchAll(SHRUG)) keep(/[\\_]/g, found[0], found.index);
  for (const found of source.matchAll(WORD)) if (RAW_BACKSLASH.test(found[0])) keep(/\\/g, found[0], found.index);
  return positions;
}

function matchesAt(pattern: RegExp, text: string, position: number): boolean {
  pattern.lastIndex = position;
  return pattern.test(text);
}

/** A plugin for the gateway's parser and the console's. One that links addresses by itself needs no `addressesIn`. */
export function literalMarks(parser: MarkdownIt, addressesIn: FindAddresses = () => []): void {
  const literals = new WeakMap<StateInline, Set<number>>();
  parser.inline.ruler.before("escape", "literal_mark", (state, silent) => {
    const mark = state.src.charAt(state.pos);
    if (!"\\*_~".includes(mark)) return false;
    const positions = literals.get(state) ?? literalPositions(state.src, addressesIn);
    literals.set(state, positions);
    if (!positions.has(state.pos)) return false;
    if (!silent) state.pending += mark;
    state.pos++;
    return true;
  });

  parser.inline.State = class extends parser.inline.State {
    override scanDelims(start: number, canSplitWord: boolean): ReturnType<StateInline["scanDelims"]> {
      const run = super.scanDelims(start, canSplitWord);
      if (matchesAt(IS_TEXT, this.src, start)) return { ...run, can_open: false, can_close: false };
      if (!matchesAt(IS_DOUBTFUL, this.src, start)) return run;
      const mark = this.src.charCodeAt(start);
      const opener = this.delimiters.slice(-LOOK_BACK).findLast(({ marker, open }) => open && marker === mark);
      const isOtherLength = opener?.length === (run.length === 1 ? 2 : 1);
      return { ...run, can_open: false, can_close: run.can_close && !isOtherLength };
    }
  };
}
