import { createRequire } from "node:module";
import type { default as MarkdownItClass, MarkdownIt, StateBlock, Token } from "markdown-it";
import { addressesIn } from "../../../channels/shared/links.ts";
import { literalMarks } from "../../../visualizations/chat/literal-marks.ts";
import { extraStyles } from "./extra-styles.ts";

// Far below the parser's own limit, where it drops the rest of the block without a word.
const DEEPEST_LEVEL = 40;
/** Anything else, such as `handlers[name](event)` or a path on the agent's disk, stays as it was written. */
const OPENABLE_URL = /^(?:https?|ftp|mailto|tel|tg):/i;

/** Lets a short reply have a table whose rows leave out most of their cells. */
const SPARE_CELLS = 1000;

type BlockRule = (state: StateBlock, line: number, endLine: number, silent: boolean) => boolean;

const cellsRead = new WeakMap<StateBlock, number>();
let parser: MarkdownIt | undefined;

/** Loads the parser on first use. */
export function tokenize(markdown: string): Token[] {
  parser ??= createParser();
  return parser.parse(markdown, {});
}

function createParser(): MarkdownIt {
  const require = createRequire(import.meta.url);
  const Parser = require("markdown-it") as typeof MarkdownItClass;
  // CommonMark wants a space between punctuation and the next word, which Chinese, Japanese and Korean do not have.
  const cjk = require("markdown-it-cjk-friendly") as { default: (parser: MarkdownIt) => void };
  // A link definition would vanish from the text, and `[status]: done` looks like one.
  const created = new Parser().disable("reference").use(cjk.default).use(literalMarks, addressesIn).use(extraStyles);
  created.validateLink = (url) => OPENABLE_URL.test(url);
  const [table] = new Parser("zero").enable("table").block.ruler.getRules("");
  if (table) created.block.ruler.at("table", withFewCells(table), { alt: ["paragraph"] });
  created.block.ruler.before("table", "too_deep", keepDeepLine);
  return created;
}

/**
 * The parser fills each row up to the width of the header, so a kilobyte can make it 60,000 cells. A reply gets a cell
 * for each of its characters, and rows beyond that are read as text.
 */
function withFewCells(table: BlockRule): BlockRule {
  return (state, line, endLine, silent) => {
    if (!table(state, line, endLine, true)) return false;
    const columns = state.getLines(line + 1, line + 2, state.blkIndent, false).match(/-+/g)?.length ?? 1;
    const read = cellsRead.get(state) ?? 0;
    const rows = Math.floor((state.src.length + SPARE_CELLS - read) / columns);
    if (rows < 2) return false;
    if (silent) return true;
    table(state, line, Math.min(endLine, line + rows), false);
    cellsRead.set(state, read + columns * (state.line - line));
    return true;
  };
}

function keepDeepLine(state: StateBlock, line: number): boolean {
  if (state.level < DEEPEST_LEVEL) return false;
  state.line = line + 1;
  state.push("paragraph_open", "p", 1).map = [line, state.line];
  const inline = state.push("inline", "", 0);
  inline.content = state.getLines(line, state.line, state.blkIndent, false).trim();
  inline.children = [];
  state.push("paragraph_close", "p", -1);
  return true;
}
