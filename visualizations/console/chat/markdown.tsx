import type { Token } from "markdown-it";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./code.tsx";
import { tokenize } from "./tokens.ts";

/** At its own limit of 100 the parser drops text without a word. */
const DEEPEST_LEVEL = 90;

const link = (href: unknown, children: ComponentChild): VNode => (
  <a href={String(href)} target="_blank" rel="noopener noreferrer">
    {children}
  </a>
);

function leaf(token: Token): ComponentChild {
  const { type, tag, content, children } = token;
  if (type === "inline") return nodesOf(children ?? []);
  // Loading an image would tell its host what was read, and when.
  if (type === "image") return link(token.attrGet("src"), content || "Image");
  if (type === "code_inline") return <code>{content}</code>;
  if (tag === "code") return <Code text={content} />;
  if (type === "task") return <input type="checkbox" aria-label="Done" checked={content === "x"} disabled />;
  return tag === "br" || tag === "hr" ? h(tag, null) : content;
}

function branch(opening: Token, children: ComponentChild[]): ComponentChild {
  if (opening.hidden) return children;
  if (opening.tag === "a") return link(opening.attrGet("href"), children);
  // The parser's other attributes are a list's `start` and a cell's alignment, which Preact sets without markup.
  return h(opening.tag, Object.fromEntries(opening.attrs ?? []), children);
}

function nodesOf(tokens: Token[]): ComponentChild[] {
  const open: { token: Token; siblings: ComponentChild[] }[] = [];
  let nodes: ComponentChild[] = [];
  for (const token of tokens) {
    const closed = token.nesting === -1 ? open.pop() : undefined;
    if (closed) {
      closed.siblings.push(branch(closed.token, nodes));
      nodes = closed.siblings;
    } else if (token.nesting === 1) {
      open.push({ token, siblings: nodes });
      nodes = [];
    } else nodes.push(leaf(token));
  }
  return nodes;
}

function depthOf(tokens: Token[]): number {
  return tokens.reduce((deepest, { level, children }) => Math.max(deepest, level + depthOf(children ?? [])), 0);
}

/** Elements are built from the parser's tokens and no HTML is ever parsed, so there is nothing left to sanitise. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => {
    const tokens = tokenize(text);
    return <div class="markdown">{depthOf(tokens) < DEEPEST_LEVEL ? nodesOf(tokens) : text}</div>;
  }, [text]);
}
