import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toChunks } from "../../../../src/outbound/text/chunks.ts";
import { parseMarkdown } from "../../../../src/outbound/text/markdown.ts";
import * as samples from "./samples.ts";

const { hasValidSpans, rejoinsExactly, seeded, styled, visibleGraphemes } = samples;

const chunk = (markdown, limit, options = {}) =>
  toChunks(markdown, { limit, chunkMode: "length", parsesMarkdown: true, ...options });
const texts = (markdown, limit, options = {}) => chunk(markdown, limit, options).map(({ text }) => text);

const bytes = ({ text }) => Buffer.byteLength(text);
const html = ({ text, spans }) =>
  text.replace(/[<>&]/g, "&xx;").length +
  spans.reduce((size, span) => size + 7 + (span.url?.length ?? 0) + (span.language?.length ?? 0), 0);

describe.each([true, false])("parsing Markdown: %s", (parsesMarkdown) => {
  test.each([
    ["at a paragraph", "one two\n\nthree four", 12, ["one two", "three four"]],
    ["at a paragraph before a line", "a\n\nb\nc d e f", 10, ["a", "b\nc d e f"]],
    ["at a line before a sentence", "a\nb. c d e f", 10, ["a", "b. c d e f"]],
    ["at a sentence before a space", "Hi. b c d e f", 10, ["Hi.", "b c d e f"]],
    ["at a CJK sentence", "你好。再见再见", 5, ["你好。", "再见再见"]],
    ["at a space", "one two three", 7, ["one two", "three"]],
    ["anywhere as a last resort", "abcdefg", 3, ["abc", "def", "g"]],
    ["between flags", "🇩🇪🇯🇵🇫🇷", 7, ["🇩🇪", "🇯🇵", "🇫🇷"]],
    ["a grapheme that cannot fit between code points", "👍🏽", 3, ["👍", "🏽"]],
    ["after a list number only with some text", "1. abcdefgh", 8, ["1. abcde", "fgh"]],
    ["a blank reply into nothing", " \n\n", 5, []],
  ])("splits %s", (_, text, limit, expected) => expect(texts(text, limit, { parsesMarkdown })).toEqual(expected));

  test("newline mode starts a chunk at each paragraph, but not inside code", () => {
    expect(texts("a\nb\n\nc\n\n```\nd\n\ne\n```", 100, { parsesMarkdown, chunkMode: "newline" })).toEqual([
      "a\nb",
      "c",
      parsesMarkdown ? "d\n\ne" : "```\nd\n\ne\n```",
    ]);
  });

  test("keeps together a code block that fits a chunk", () => {
    const fence = "```\nline one\n\nline two\n```";
    expect(texts(`Some words before it\n${fence}`, 30, { parsesMarkdown })).toEqual([
      "Some words before it",
      parsesMarkdown ? "line one\n\nline two" : fence,
    ]);
  });

  test("1,000 CJK characters fit lines counted in bytes, and rejoin exactly", () => {
    const text = "漢字かな한".repeat(200);
    const chunks = chunk(text, 440, { parsesMarkdown, measure: bytes });
    expect(chunks.map(bytes)).toEqual([438, 438, 438, 438, 438, 438, 372]);
    expect(chunks.map((one) => one.text).join("")).toBe(text);
  });

  test("copes with a language tag longer than the limit", () => {
    const chunks = texts(`\`\`\`${"q".repeat(100)}\ncode\n\`\`\``, 30, { parsesMarkdown });
    expect(Math.max(...chunks.map((text) => text.length))).toBeLessThanOrEqual(30);
    expect(chunks.join("").replace(/[`\n]/g, "")).toBe(`${"q".repeat(100)}code`);
  });

  test.each([
    ["Hi", "[acme]", 20, ["[acme] Hi"]],
    ["[acme] Hi", "[acme]", 20, ["[acme] Hi"]],
    ["Bottle", "Bot", 20, ["Bot Bottle"]],
    ["Hi", "*a*_b_", 20, ["*a*_b_ Hi"]],
    ["Hi", "", 20, ["Hi"]],
    ["one two three", "[a]", 10, ["[a] one", "two three"]],
    ["abcdefghij", "[a]", 10, ["[a] abcdef", "ghij"]],
    ["", "[a]", 10, []],
  ])("prefixes %j with %j", (text, prefix, limit, expected) => {
    expect(texts(text, limit, { parsesMarkdown, prefix })).toEqual(expected);
  });

  test("any text gives chunks that fit, none blank, with valid spans", () => {
    const options = fc.record({
      measure: fc.constantFrom(bytes, html),
      chunkMode: fc.constantFrom("length", "newline"),
      prefix: fc.constantFrom("", "[bot]"),
    });
    const check = (markdown, limit, chosen) => {
      const chunks = chunk(markdown, limit, { ...chosen, parsesMarkdown });
      expect(chunks.filter((one) => chosen.measure(one) > limit || !one.text.trim() || !hasValidSpans(one))).toEqual(
        [],
      );
    };
    fc.assert(fc.property(samples.markdownSoup, fc.integer({ min: 4, max: 120 }), options, check), seeded);
  });

  test("any prose rejoins with whole graphemes", () => {
    const check = (text, limit) => {
      expect(visibleGraphemes(texts(text, limit, { parsesMarkdown }))).toEqual(visibleGraphemes([text]));
    };
    fc.assert(fc.property(samples.prose, fc.integer({ min: 11, max: 80 }), check), seeded);
  });

  test.each([
    ["words", "some words. "],
    ["one word", "x"],
    ["emoji", "👨‍👩‍👧‍👦"],
    ["styles", "**a** [b](http://c.d) "],
    ["paragraphs", "a\n\n"],
    ["code", "```\nline\nline\n```\n"],
  ])("measures a bounded number of characters per character of %s", (_, unit) => {
    const workPerCharacter = (length) => {
      let work = 0;
      const measure = (one) => ((work += one.text.length + one.spans.length), html(one) + bytes(one));
      chunk(unit.repeat(length / unit.length), 500, { parsesMarkdown, measure });
      return work / length;
    };
    expect(workPerCharacter(80_000)).toBeLessThan(Math.min(30, 1.2 * workPerCharacter(10_000)));
  });
});

describe("styles", () => {
  test("continue in every chunk", () => {
    expect(chunk("**one [two three](http://a.b)**", 7).map(styled)).toEqual([
      [
        ["bold", "one two"],
        ["link", "two", "http://a.b"],
      ],
      [
        ["bold", "three"],
        ["link", "three", "http://a.b"],
      ],
    ]);
  });

  test("move with the prefix, and a block keeps its own line", () => {
    expect(chunk("**Hi**", 20, { prefix: "[a]" }).map(styled)).toEqual([[["bold", "Hi"]]]);
    expect(texts("```\nx\n```", 20, { prefix: "[a]" })).toEqual(["[a]\nx"]);
    expect(texts("```\nx\n```", 20, { prefix: "[a]", parsesMarkdown: false })).toEqual(["[a]\n```\nx\n```"]);
  });

  test("an address longer than the limit becomes text", () => {
    const url = `https://example.com/${"p".repeat(100)}`;
    const chunks = chunk(`[label](${url}) **after**`, 50, { measure: html });
    expect(chunks.map(({ text }) => text).join("")).toBe(`label(${url}) after`);
    expect(chunks.flatMap(styled)).toEqual([["bold", "after"]]);
  });

  test("every visible character keeps its styles", () => {
    const stylesByCharacter = ({ text, spans }) =>
      text.split("").flatMap((char, at) => {
        const over = spans.filter(({ start, end }) => start <= at && at < end);
        return char.trim() ? [char + over.map(({ type, url, language }) => [type, url, language]).join()] : [];
      });
    const check = (markdown, limit) => {
      expect(chunk(markdown, limit).flatMap(stylesByCharacter)).toEqual(stylesByCharacter(parseMarkdown(markdown)));
    };
    fc.assert(fc.property(samples.markdownSoup, fc.integer({ min: 2, max: 120 }), check), seeded);
  });
});

describe("code", () => {
  const codeOf = {
    true: (one) => (expect(styled(one)).toEqual([["pre", one.text, "ts"]]), one.text),
    false: ({ text }) => (expect(text).toMatch(/^```ts\n[^]+\n```$/), text.slice(6, -4)),
  };

  test.each([true, false])("three times the limit splits at line ends (parsed: %s)", (parsesMarkdown) => {
    const code = Array.from({ length: 40 }, (_, line) => (line % 5 === 3 ? "" : `    call(${line}, x);`)).join("\n");
    const parts = chunk(`\`\`\`ts\n${code}\n\`\`\``, 180, { parsesMarkdown }).map(codeOf[parsesMarkdown]);
    expect(parts).toHaveLength(4);
    expect(parts.join("\n")).toBe(code);
  });

  test.each([true, false])("a line longer than the limit keeps its indentation (parsed: %s)", (parsesMarkdown) => {
    const code = `a\n\n    ${"x".repeat(60)}`;
    const parts = chunk(`\`\`\`ts\n${code}\n\`\`\``, 40, { parsesMarkdown }).map(codeOf[parsesMarkdown]);
    expect([parts[0], parts.slice(1).join("")].join("\n")).toBe(code);
  });

  test.each([true, false])("rejoins exactly with whole graphemes (parsed: %s)", (parsesMarkdown) => {
    const check = (code, limit) => {
      const parts = chunk(`\`\`\`ts\n${code}\n\`\`\``, limit, { parsesMarkdown }).map(codeOf[parsesMarkdown]);
      expect(visibleGraphemes(parts)).toEqual(visibleGraphemes([code]));
      expect(rejoinsExactly(parts, code)).toBe(true);
    };
    fc.assert(fc.property(samples.code, fc.integer({ min: 40, max: 150 }), check), seeded);
  });
});
