import { createRequire } from "node:module";
import type { default as MarkdownItClass, MarkdownIt, StateBlock, Token } from "markdown-it";

// Far below the parser's own limit, where it drops the rest of the block without a word.
const DEEPEST_LEVEL = 40;
/** Anything else, such as `handlers[name](event)` or a path on the agent's disk, stays as it was written. */
const OPENABLE_URL = /^(?:https?|ftp|mailto|tel|tg):/i;

let parser: MarkdownIt | undefined;

/** Loads the parser on first use. */
export function tokenize(markdown: string): Token[] {
  parser ??= createParser();
  return parser.parse(markdown, {});
}

function createParser(): MarkdownIt {
  const Parser = createRequire(import.meta.url)("markdown-it") as typeof MarkdownItClass;
  // A link definition would vanish from the text, and `[status]: done` looks like one.
  const created = new Parser().disable("reference");
  created.validateLink = (url) => OPENABLE_URL.test(url);
  created.block.ruler.before("table", "too_deep", keepDeepLine);
  return created;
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
