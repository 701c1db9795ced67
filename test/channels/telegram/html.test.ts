import fc from "fast-check";
import { expect, test } from "vitest";
import { toHtml } from "../../../channels/telegram/html.ts";
import { parseHtml } from "../../support/fake-telegram/text.ts";

/** Builds rich text from strings and `[style, ...children]` nodes. */
function rich(...nodes) {
  const result = { text: "", spans: [] };
  function add(node) {
    if (typeof node === "string") return void (result.text += node);
    const [style, ...children] = node;
    const span = { ...(typeof style === "string" ? { type: style } : style), start: result.text.length };
    result.spans.push(span);
    children.forEach(add);
    span.end = result.text.length;
  }
  nodes.forEach(add);
  return result;
}

const link = (url) => ({ type: "link", url });
const site = link("https://a.example");

test.each([
  [rich("<a> & ", ["bold", "b ", ["italic", "c"]], ["strike", "d"]), "&lt;a&gt; &amp; <b>b <i>c</i></b><s>d</s>"],
  [rich(["heading", "a ", ["bold", "b"]]), "<b>a b</b>"],
  [rich(["pre", "a < b"]), "<pre>a &lt; b</pre>"],
  [rich([{ type: "pre", language: 'c">' }, "x"]), '<pre><code class="language-c&quot;&gt;">x</code></pre>'],
  [rich([link('https://a.example/?b=1&c="2"'), "x"]), '<a href="https://a.example/?b=1&amp;c=&quot;2&quot;">x</a>'],
  [rich(["bold", "a", ["code", "b"], "c"]), "<b>a</b><code>b</code><b>c</b>"],
  [rich([site, "a", ["code", "b"], ["bold", "c"]]), '<a href="https://a.example">ab<b>c</b></a>'],
  [rich(["quote", "a", ["quote", "b"], ["pre", "c"]]), "<blockquote>ab<pre>c</pre></blockquote>"],
  [rich([link("docs/a.md"), "the guide"], "."), "the guide (docs/a.md)."],
  [rich([link("mailto:ana@a.example"), "ana@a.example"]), "ana@a.example"],
])("%j", (content, html) => {
  expect(toHtml(content)).toBe(html);
});

const words = fc.string({
  unit: fc.constantFrom("a", " ", "\n", "<", ">", "&", '"', "&lt;", "</b>", "😀"),
  minLength: 1,
});
const style = fc.oneof(
  fc.constantFrom("bold", "italic", "strike", "code", "quote", "heading", "pre"),
  words.map((language) => ({ type: "pre", language })),
  words.map((path) => link(`https://a.example/${path}`)),
);
const { node } = fc.letrec((tie) => ({
  node: fc.oneof(
    { maxDepth: 5 },
    words,
    fc.tuple(style, fc.array(tie("node"), { minLength: 1, maxLength: 3 })).map(([outer, inner]) => [outer, ...inner]),
  ),
}));

/** The chain of open tags at each opening tag, such as "blockquote pre code". */
function nestings(html) {
  const open = [];
  return [...html.matchAll(/<(\/?)(\w+)/g)].flatMap(([, closing, name]) => {
    if (closing) open.pop();
    else open.push(name);
    return closing ? [] : [open.join(" ")];
  });
}

test("any styled text reads the same on Telegram, and nests only as Telegram allows", () => {
  fc.assert(
    fc.property(fc.array(node, { maxLength: 4 }), (nodes) => {
      const content = rich(...nodes);
      const html = toHtml(content);
      expect(parseHtml(html)).toBe(content.text);
      for (const chain of nestings(html))
        expect(`${chain} `).toMatch(/^(blockquote )?((pre )?(code )?|(a )?(b )?(i )?(s )?)$/);
    }),
    { seed: 1, numRuns: 300 },
  );
});
