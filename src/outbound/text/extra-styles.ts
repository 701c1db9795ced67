// Reads `||spoilers||`, `<u>underline</u>` and lines of `-# subtext`, which CommonMark lacks.
import type { MarkdownIt, StateCore, Token } from "markdown-it";

const HAS_MARK = /\|\||<u>|^ *-# /m;
const MARK = /((?<!\|)\|\|(?!\|)|<\/?u>)/;
const SUBTEXT = /^-# +/;
/** Beside these, bars are an operator, as in `a||b`. */
const [OPERAND_END, OPERAND_START] = [/[\w)\]]$/, /^[\w([]/];

/** A plugin for the parser. It runs while escaped characters are still tokens of their own, so that they stay text. */
export function extraStyles(parser: MarkdownIt): void {
  parser.core.ruler.before("text_join", "extra_styles", (state) => {
    for (const [index, block] of state.tokens.entries()) {
      if (!block.children || !HAS_MARK.test(block.content)) continue;
      block.children = block.children.flatMap((token) => splitAtMarks(state, token));
      pairMarks(block.children);
      if (state.tokens[index - 1]?.type === "paragraph_open") block.children = withSubtext(state, block.children);
    }
  });
}

function splitAtMarks(state: StateCore, token: Token): Token[] {
  if (token.type !== "text") return [token];
  return token.content.split(MARK).flatMap((content, index) => {
    const markup = index % 2 === 1 ? content : "";
    return content === "" ? [] : Object.assign(new state.Token("text", "", 0), { content, markup });
  });
}

function restyle(token: Token, tag: string, nesting: 1 | -1): void {
  Object.assign(token, { type: `${tag}_${nesting > 0 ? "open" : "close"}`, tag, nesting, content: "" });
}

/** A mark pairs only with one inside the same emphasis or link, so that styles nest. The rest stay text. */
function pairMarks(tokens: readonly Token[]): void {
  const levels: Token[][] = [[]];
  const textOf = (token?: Token): string => (token?.tag === "br" ? "\n" : token?.type === "text" ? token.content : "");
  for (const [index, token] of tokens.entries()) {
    if (token.nesting > 0) levels.push([]);
    if (token.nesting < 0) levels.pop();
    const open = levels.at(-1);
    if (!open || token.type !== "text" || token.markup === "") continue;
    const isBars = token.markup === "||";
    const [before, after] = [textOf(tokens[index - 1]).slice(-1), textOf(tokens[index + 1]).charAt(0)];
    const closes = isBars ? !/\s/.test(before) && !OPERAND_START.test(after) : token.markup === "</u>";
    const opens = isBars ? !/\s/.test(after) && !OPERAND_END.test(before) : token.markup === "<u>";
    const depth = open.findIndex(({ markup }) => markup === (isBars ? "||" : "<u>"));
    const [opener] = depth >= 0 && (closes || opens) ? open.splice(depth, closes ? Infinity : 1) : [];
    if (opener && closes) {
      restyle(opener, isBars ? "spoiler" : "underline", 1);
      restyle(token, opener.tag, -1);
    } else if (opens) open.push(token);
  }
}

function withSubtext(state: StateCore, tokens: readonly Token[]): Token[] {
  const result: Token[] = [];
  const edge = (nesting: 1 | -1): Token => new state.Token("subtext", "subtext", nesting);
  let depth = 0;
  let isOpen = false;
  for (const [index, token] of tokens.entries()) {
    const startsLine = depth === 0 && (index === 0 || tokens[index - 1]?.tag === "br");
    if (startsLine && token.type === "text" && SUBTEXT.test(token.content)) {
      token.content = token.content.replace(SUBTEXT, "");
      result.push(edge(1));
      isOpen = true;
    } else if (isOpen && depth === 0 && token.tag === "br") {
      result.push(edge(-1));
      isOpen = false;
    }
    depth += token.nesting;
    result.push(token);
  }
  return isOpen ? [...result, edge(-1)] : result;
}

/** A text that is still being written, without a spoiler that its last line has opened and not closed. */
export function beforeOpenSpoiler(markdown: string): string {
  const lineStart = markdown.lastIndexOf("\n") + 1;
  const parts = markdown.slice(lineStart).split("||");
  const [before = "", hidden = ""] = parts.slice(-2);
  const isOpen = parts.length % 2 === 0 && !/^\s/.test(hidden) && !OPERAND_END.test(before.slice(-1));
  return isOpen ? markdown.slice(0, -hidden.length - 2) : markdown;
}
