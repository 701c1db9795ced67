import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseMarkdown, plainText } from "../../../../src/outbound/text/markdown.ts";
import { hasValidSpans, markdownSoup, seeded, styled, textOf } from "./samples.ts";

const URL = "https://example.com/a";

describe("parsing", () => {
  test.each([
    [
      "**b *i*** ~~s~~ `c`",
      "b i s c",
      [
        ["bold", "b i"],
        ["italic", "i"],
        ["strike", "s"],
        ["code", "c"],
      ],
    ],
    ["# Title\ntext\n\nmore", "Title\ntext\n\nmore", [["heading", "Title"]]],
    ["a\n\n> b\n>\n> > c\n\nd", "a\n\nb\n\nc\n\nd", [["quote", "b\n\nc"]]],
    ["```py\nif a:\n\n    b\n```", "if a:\n\n    b", [["pre", "if a:\n\n    b", "py"]]],
    ["```js app.js\nx\n```", "app.js\nx", [["pre", "x", "js"]]],
    ["1. Run\n   ```\n   a\n     b\n   ```\n2. Stop", "1. Run\na\n  b\n2. Stop", [["pre", "a\n  b"]]],
    ["    ```sh\n    ls\n    ```\nnext", "ls\nnext", [["pre", "ls", "sh"]]],
    [`[label](${URL} "title")`, "label (title)", [["link", "label", URL]]],
    [`<${URL}>`, URL, [["link", URL, URL]]],
    [`![a cat](${URL})`, "a cat", [["link", "a cat", URL]]],
    [`![](${URL})`, URL, [["link", URL, URL]]],
    [`[![ci](${URL}.svg)](${URL})`, `ci (${URL}.svg)`, [["link", `ci (${URL}.svg)`, URL]]],
  ])("styles %j", (markdown, text, styles) => {
    const rich = parseMarkdown(markdown);
    expect([rich.text, styled(rich)]).toEqual([text, styles]);
  });

  test.each([
    ["- a\n  b\n  * c\n- d", "• a\n  b\n  • c\n• d"],
    ["1. a\n\n1. b\n\n1. c", "1. a\n\n2. b\n\n3. c"],
    ["2019. a\n2024. b", "2019. a\n2024. b"],
    ["a\n\n---\n\nb", "a\n\n———\n\nb"],
    ["\\*a\\* &amp; b", "*a* & b"],
    ["a\r\nb\r\n\r\nc", "a\nb\n\nc"],
  ])("writes %j as %j", (markdown, text) => expect(parseMarkdown(markdown)).toEqual({ text, spans: [] }));

  test.each([
    "<b>raw</b> <script>x</script>\n<!-- note -->",
    "snake_case_name and 2 * 3",
    "[status]: done",
    "handlers[name](event)",
    "[x](javascript:alert(1))",
    "42.",
    "+",
    ">",
    "```",
  ])("keeps %j as it is", (text) => expect(parseMarkdown(text)).toEqual({ text, spans: [] }));

  test("aligns a table as preformatted text", () => {
    const rich = parseMarkdown(`| Name | n |\n|---|--:|\n| 漢字漢 | 1 |\n| **b** | 200 |`);
    expect(styled(rich)).toEqual([["pre", "Name   |   n\n-------+----\n漢字漢 |   1\nb      | 200"]]);
  });

  test("keeps a table's link addresses and surplus cells", () => {
    expect(parseMarkdown(`| a |\n|---|\n| [b](${URL}) |`).text).toContain(`b (${URL})`);
    expect(parseMarkdown("| a |\n|---|\n| b | surplus |").text).toContain("surplus");
  });

  test.each([
    ["quotes", `${"> ".repeat(5000)}core`],
    ["lists", `${"- ".repeat(5000)}core`],
    ["indented lists", `${Array.from({ length: 150 }, (_, depth) => `${"  ".repeat(depth)}- x`).join("\n")} core`],
    ["emphasis", `${"**".repeat(5000)}core${"**".repeat(5000)}`],
    ["images", `${"![".repeat(500)}core${`](${URL})`.repeat(500)}`],
  ])("loses nothing under deeply nested %s", (_, markdown) => {
    const rich = parseMarkdown(`${markdown}\n\nafter`);
    expect(rich.text).toMatch(/core[^]*after$/);
    expect(rich.spans.length).toBeLessThan(5);
  });

  test("any Markdown gives valid spans and keeps its words", () => {
    const words = (text) => text.match(/word|漢/g);
    const check = (markdown) => {
      const rich = parseMarkdown(markdown);
      expect(hasValidSpans(rich)).toBe(true);
      expect(words(rich.text)).toEqual(words(markdown));
    };
    fc.assert(fc.property(markdownSoup, check), seeded);
  });

  test("text reads the same whether or not it needs the parser", () => {
    const nearlyPlain = textOf(Array.from("aab1  \n\n.-+=#>|:<&;[]()!~'\"\t\u00a0"), 10).map((text) => `a${text}z`);
    const check = (text) => {
      expect(parseMarkdown(`**b**\n\n${text}`).text).toBe(`b\n\n${parseMarkdown(text).text}`);
    };
    fc.assert(fc.property(nearlyPlain, check), seeded);
  });
});

describe("plain text", () => {
  const chunk = parseMarkdown(`**é** [one](${URL}) [two](http://b.c) <http://d.e>`);

  test.each([
    [100, `é one (${URL}) two (http://b.c) http://d.e`],
    [33, "é one two (http://b.c) http://d.e"],
    [32, "é one two http://d.e"],
  ])("spells out the addresses that fit in %i", (limit, text) => {
    expect(plainText(chunk, limit)).toEqual({ text, spans: [] });
  });

  test("counts as the platform does", () => {
    expect(plainText(chunk, 33, ({ text }) => Buffer.byteLength(text)).text).toBe("é one two http://d.e");
  });
});
