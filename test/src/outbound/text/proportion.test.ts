import fc from "fast-check";
import { expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../../channels/registry.ts";
import { chunkOptions } from "../../../../src/outbound/reply-chunks.ts";
import { toChunks } from "../../../../src/outbound/text/chunks.ts";
import { parseMarkdown } from "../../../../src/outbound/text/markdown.ts";
import { tokenize } from "../../../../src/outbound/text/parser.ts";
import { markdownOf, SourceSplitter } from "../../../../src/outbound/text/split-source.ts";
import { seeded } from "./samples.ts";

const channels = new ChannelRegistry(BUILT_IN_CHANNELS);
const optionsOf = (channel) => chunkOptions({ channelDefaults: {} }, channels, { channel, accountId: "default" });
const sum = (sizes) => sizes.reduce((total, size) => total + size, 0);

const table = (heading, columns, row, rows) =>
  `|${`${heading}|`.repeat(columns)}\n|${"-:|".repeat(columns)}\n${`${row}\n`.repeat(rows)}`;

/** Each has a part that is written once, whose size is `once`, and that could be repeated for each of `lines`. */
const SHAPES = {
  "a table with empty cells": (once, lines) =>
    table("h".repeat(60), 1 + (once >> 6), `${"|".repeat(1 + (once >> 6))}x|`, lines),
  "a table with short rows": (once, lines) => table("h", 1 + (once >> 1), "x", lines),
  "many small tables": (_, lines) => `${table("h".repeat(60), 1, "|x", 30)}\n`.repeat(lines >> 4),
  "a deep list": (once, lines) => `${"123456789. ".repeat(1 + (once >> 5))}a\n${"b\n".repeat(lines)}`,
  "a deep quote": (once, lines) => `${"> ".repeat(once >> 1)}a\n${"b\n".repeat(lines)}`,
  "a long fence": (once, lines) => `${"`".repeat(3 + once)}\n${"code\n".repeat(lines * 3)}`,
  "an indented fence": (once, lines) => `${" ".repeat(once >> 1)}\`\`\`\n${"code\n".repeat(lines * 3)}`,
  "a long info string": (once, lines) => `\`\`\`${"q".repeat(once)}\n${"code\n".repeat(lines * 3)}`,
  "a link over many lines": (once, lines) => `[${"a\n".repeat(lines)}a](https://example.com/${"p".repeat(once)})`,
  "links by reference": (once, lines) => `[r]: https://example.com/${"p".repeat(once)}\n\n${"[r] ".repeat(lines)}`,
};

const sources = fc
  .tuple(fc.constantFrom(...Object.keys(SHAPES)), fc.oneof(fc.nat(130), fc.nat(600), fc.nat(1900)), fc.nat(600))
  .map(([shape, once, lines]) => ({ shape, once, lines }));
const sourceOf = ({ shape, once, lines }) => SHAPES[shape](once, lines);
const runs = { ...seeded, numRuns: Math.ceil(seeded.numRuns / 6) };

test.each(["telegram", "discord", "irc"])("what is sent to %s stays in proportion to its source", (channel) => {
  const options = optionsOf(channel);
  const check = (sample) => {
    const source = sourceOf(sample);
    expect(sum(toChunks(source, options).map(options.measure))).toBeLessThanOrEqual(4 * source.length + 3000);
  };
  fc.assert(fc.property(sources, check), runs);
});

test("blocks stay in proportion to their source", () => {
  const check = (sample) => {
    const source = sourceOf(sample);
    const splitter = new SourceSplitter({ minChars: 800, maxChars: 1200, breakPreference: "paragraph" });
    const blocks = [...splitter.push(source), ...splitter.flush()].map(markdownOf);
    expect(sum(blocks.map(({ length }) => length))).toBeLessThanOrEqual(1.5 * source.length + 100);
  };
  fc.assert(fc.property(sources, check), seeded);
});

test("a table that padding would blow up is sent as it was written", () => {
  const source = table("h".repeat(60), 20, `${"|".repeat(20)}x|`, 380).trim();
  expect(toChunks(source, optionsOf("telegram"))).toHaveLength(3);
  expect(parseMarkdown(source).text).toBe(source);
});

test("the cells that rows leave out are not made up without bound, and no row is lost", () => {
  const source = table("h", 250, "x", 250);
  expect(tokenize(source).length).toBeLessThan(4 * (source.length + 1000));
  expect(parseMarkdown(source).text.match(/x/g)).toHaveLength(250);
});
