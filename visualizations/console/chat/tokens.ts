import MarkdownIt, { type StateCore, type Token } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";
import { literalMarks } from "../../chat/literal-marks.ts";

const TASK_MARK = /^\[([ xX])\][ \t]+/;

/** Puts a `task` token, whose content is `x` if it is done, in the place of the mark that opens a list item. */
function markTasks({ tokens, Token }: StateCore): void {
  for (const [index, token] of tokens.entries()) {
    const opensItem = tokens[index - 2]?.type === "list_item_open" && tokens[index - 1]?.type === "paragraph_open";
    const mark = opensItem ? TASK_MARK.exec(token.content) : null;
    if (!mark) continue;
    token.content = token.content.slice(mark[0].length);
    token.children = [Object.assign(new Token("task", "", 0), { content: mark[1]?.trim().toLowerCase() })];
  }
}

/** A link definition that no link uses would vanish from the text, so it stays as it was written. */
function keepUnusedDefinitions(state: StateCore): void {
  const { tokens, src, env } = state;
  if (!tokens.some(({ type }) => type === "reference_definition")) return;
  const links = tokens.flatMap(({ children }) => children ?? []);
  const used = new Set(links.map((link) => link.attrGet("href") ?? link.attrGet("src")));
  const lines = src.split("\n");
  state.tokens = tokens.flatMap((token) => {
    if (token.type !== "reference_definition") return token;
    const href = env.references?.[String(token.meta?.label)]?.href;
    if (href !== undefined && used.has(href)) return [];
    const written = lines.slice(...(token.map ?? [])).join("\n");
    const definition = written.slice(written.indexOf("["));
    const text = Object.assign(new state.Token("text", "", 0), { content: definition });
    const inline = Object.assign(new state.Token("inline", "", 0), { content: definition, children: [text] });
    return [new state.Token("paragraph_open", "p", 1), inline, new state.Token("paragraph_close", "p", -1)];
  });
}

const parser = new MarkdownIt({ linkify: true, breaks: true })
  .disable("strip_references")
  .use(cjkFriendly)
  .use(literalMarks);
// This also keeps `[status]: done` from being read as a link definition.
parser.validateLink = (url) => /^(?:https?|mailto):/i.test(url);
parser.core.ruler.before("inline", "tasks", markTasks);
parser.core.ruler.after("inline", "unused_definitions", keepUnusedDefinitions);

export const tokenize = (markdown: string): Token[] => parser.parse(markdown, {});
