import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { BlockStream, humanDelayMs } from "../../../../src/outbound/streaming/block-stream.ts";
import { parseMarkdown } from "../../../../src/outbound/text/markdown.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";
import * as samples from "../text/samples.ts";

const { deltaSizes, deltasOf, rejoinsExactly, seeded, styled, visibleGraphemes } = samples;

function setUp({ chunk = {}, coalesce = {}, ...rest } = {}) {
  const clock = createVirtualClock();
  const emitted = [];
  const settings = {
    break: "text_end",
    chunk: { minChars: 5, maxChars: 20, breakPreference: "paragraph", ...chunk },
    coalesce: { minChars: 5, maxChars: chunk.maxChars ?? 20, idleMs: 1000, ...coalesce },
    ...rest,
  };
  return { clock, emitted, stream: new BlockStream(settings, clock, (block) => emitted.push(block)) };
}

function blocksOf(text, sizes, settings) {
  const { stream, emitted } = setUp(settings);
  for (const delta of deltasOf(text, sizes)) stream.push(delta);
  const rest = stream.end();
  return [...emitted, ...rest];
}

describe("timing", () => {
  test.each([
    ["paragraph", "One two.\nThree.\n\nFo", "One two.\nThree."],
    ["newline", "One. Two.\nFo", "One. Two."],
    ["sentence", "One two. Fo", "One two."],
  ])("a finished %s goes out after the quiet time, and is not repeated", async (breakPreference, text, block) => {
    const { stream, clock, emitted } = setUp({ chunk: { breakPreference } });
    for (const char of text) stream.push(char);
    await clock.advance(999);
    expect(emitted).toEqual([]);
    await clock.advance(1);
    expect(emitted).toEqual([block]);
    expect(stream.end()).toEqual(["Fo"]);
  });

  test("nothing below the minimum goes out until its text ends", async () => {
    const { stream, clock, emitted } = setUp({ coalesce: { minChars: 1 } });
    stream.push("Hi\n\nA");
    await clock.advance(5000);
    expect(emitted).toEqual([]);
    stream.textEnd();
    await clock.advance(1000);
    expect(emitted).toEqual(["Hi\n\nA"]);
  });

  test("the coalescer keeps a short block through any quiet", async () => {
    const { stream, clock, emitted } = setUp({ coalesce: { minChars: 15 } });
    stream.push("Short one");
    stream.textEnd();
    await clock.advance(60_000);
    expect([emitted, stream.end()]).toEqual([[], ["Short one"]]);
  });

  test("each block restarts the quiet time, and the coalescer sends before it overflows", async () => {
    const { stream, clock, emitted } = setUp();
    for (const text of ["first\n\n", "second\n\n"]) {
      stream.push(text);
      await clock.advance(900);
    }
    expect(emitted).toEqual([]);
    stream.push("the third\n\n");
    expect(emitted).toEqual(["first\n\nsecond"]);
  });

  test("message_end holds everything", async () => {
    const { stream, clock, emitted } = setUp({ break: "message_end" });
    stream.push("The first paragraph\n\nThe second one");
    stream.textEnd();
    await clock.advance(5000);
    expect([stream.end(), emitted]).toEqual([["The first paragraph", "The second one"], []]);
  });

  test.each(["cancel", "end"])("nothing follows %s", async (stop) => {
    const { stream, clock, emitted } = setUp();
    stream.push("A paragraph\n\nmore");
    stream[stop]();
    stream.push("late words ".repeat(9));
    stream.textEnd();
    expect(clock.pending()).toBe(0);
    expect([emitted, stream.end()]).toEqual([[], []]);
  });
});

describe("joining and cutting", () => {
  test.each([
    ["paragraph", ["a", "b"], "a\n\nb"],
    ["newline", ["a", "b"], "a\nb"],
    ["sentence", ["a", "b"], "a b"],
    ["sentence", ["a", "```\nx", "b"], "a\n```\nx\n```\nb"],
  ])("%s joins the texts %j", (breakPreference, texts, joined) => {
    const { stream } = setUp({ chunk: { breakPreference } });
    for (const text of texts) {
      stream.push(text);
      stream.textEnd();
    }
    expect(stream.end()).toEqual([joined]);
  });

  test.each([
    ["a minimum above the maximum", "x".repeat(25), { minChars: 99 }, ["x".repeat(20), "xxxxx"]],
    ["bold text", "Some words **in bold** here", {}, ["Some words", "**in bold** here"]],
    ["a marker inside a line", "a fence opens with a ``` mark", {}, ["a fence opens with", "a ``` mark"]],
    ["a tilde fence", "~~~~c\nline one\nline two\n~~~~", {}, ["~~~~c\nline one\n~~~~", "~~~~c\nline two\n~~~~"]],
    ["a quoted fence", "> ```\n> one\n> two\n> ```", {}, ["> ```\n> one\n> ```", "> ```\n> two\n> ```"]],
    ["CRLF", "```\r\nline one\r\nline two\r\n```", {}, ["```\r\nline one\n```", "```\nline two\r\n```"]],
  ])("cuts %s", (_, text, chunk, blocks) => expect(blocksOf(text, [1], { chunk })).toEqual(blocks));

  test("code in a nested list is still code in every block", () => {
    const lines = Array.from({ length: 12 }, (_, line) => `  call(${line});`);
    const text = `- a\n  - b\n${["```js", ...lines, "```"].map((line) => `    ${line}`).join("\n")}`;
    const spans = blocksOf(text, [3], { chunk: { maxChars: 80 } }).flatMap((block) => styled(parseMarkdown(block)));
    expect(spans.map(([, code]) => code).join("\n")).toBe(lines.join("\n"));
    expect(new Set(spans.map(([, , language]) => language))).toEqual(new Set(["js"]));
  });
});

describe("in any delta sizes", () => {
  const settings = fc
    .record({
      mode: fc.constantFrom("text_end", "message_end"),
      minChars: fc.integer({ min: 1, max: 25 }),
      maxChars: fc.integer({ min: 40, max: 120 }),
      breakPreference: fc.constantFrom("paragraph", "newline", "sentence"),
      spare: fc.constantFrom(0, 60),
    })
    .map(({ mode, spare, ...chunk }) => ({ break: mode, chunk, coalesce: { maxChars: chunk.maxChars + spare } }));

  test("prose rejoins with whole graphemes, in blocks between the minimum and the maximum", () => {
    const check = (text, sizes, chosen) => {
      const blocks = blocksOf(text, sizes, chosen);
      expect(visibleGraphemes(blocks)).toEqual(visibleGraphemes([text]));
      expect(blocks.filter(({ length }) => length > chosen.coalesce.maxChars)).toEqual([]);
      expect(blocks.slice(0, -1).filter(({ length }) => length < chosen.chunk.minChars)).toEqual([]);
    };
    fc.assert(fc.property(samples.prose, deltaSizes, settings, check), seeded);
  });

  test("a long fence is balanced in every block, and its code rejoins exactly", () => {
    const check = (code, sizes, chosen) => {
      const blocks = blocksOf(`\`\`\`ts\n${code}\n\`\`\``, sizes, chosen);
      const isSound = (block) => /^```ts\n[^`]+\n```$/.test(block) && block.length <= chosen.coalesce.maxChars;
      expect(blocks.filter((block) => !isSound(block))).toEqual([]);
      const parts = blocks.map((block) => block.slice(6, -4));
      expect(visibleGraphemes(parts)).toEqual(visibleGraphemes([code]));
      expect(rejoinsExactly(parts, code)).toBe(true);
    };
    fc.assert(fc.property(samples.code, deltaSizes, settings, check), seeded);
  });

  test("prose between fences stays prose, and code stays code", () => {
    const parser = new MarkdownIt();
    const contents = (sources, type) =>
      sources
        .flatMap((source) => parser.parse(source, {}).filter((token) => token.type === type))
        .map(({ content }) => content.replace(/\s/g, ""))
        .join("");
    const sections = fc.array(fc.tuple(samples.prose, samples.code), { minLength: 1, maxLength: 3 });
    const check = (parts, sizes, chosen) => {
      const text = parts.map(([prose, code]) => `${prose}\n\`\`\`ts\n${code}\n\`\`\`\n`).join("");
      const blocks = blocksOf(text, sizes, chosen);
      for (const type of ["fence", "inline"]) expect(contents(blocks, type)).toBe(contents([text], type));
    };
    fc.assert(fc.property(sections, deltaSizes, settings, check), seeded);
  });

  test("any Markdown fits and keeps its words", () => {
    const letters = (text) => text.replace(/[js]|[^a-z漢]/g, ""); // A reopened fence repeats its "js".
    const check = (text, sizes, chosen) => {
      const blocks = blocksOf(text, sizes, chosen);
      expect(blocks.filter((block) => block.length > chosen.coalesce.maxChars || !block.trim())).toEqual([]);
      expect(letters(blocks.join(""))).toBe(letters(text));
    };
    fc.assert(fc.property(samples.markdownSoup, deltaSizes, settings, check), seeded);
  });

  test("a coalescer with room undoes every cut", () => {
    const check = (prose, code, sizes, chosen) => {
      const text = `${prose}\n\`\`\`ts\n${code}\n\`\`\`\n${prose}`.trim();
      expect(blocksOf(text, sizes, { ...chosen, coalesce: { maxChars: 1e6 } })).toEqual([text]);
    };
    fc.assert(fc.property(samples.prose, samples.code, deltaSizes, settings, check), seeded);
  });
});

test("a human delay covers its whole range", () => {
  expect([0, 0.5, 0.999999].map((random) => humanDelayMs({ minMs: 800, maxMs: 2500 }, random))).toEqual([
    800, 1650, 2500,
  ]);
  expect(humanDelayMs({ minMs: 500, maxMs: 100 }, 0.9)).toBe(500);
});
