import { readFileSync } from "node:fs";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../channels/built-in.ts";
import { ChannelRegistry } from "../../channels/registry.ts";
import { parseConfig } from "../../src/config/parse.ts";

const channels = new ChannelRegistry(BUILT_IN_CHANNELS);
const IDS = BUILT_IN_CHANNELS.map(({ id }) => id);
const pageOf = (name) => readFileSync(new URL(`../../docs/channels/${name}.md`, import.meta.url), "utf8");

test.each(IDS)("the examples for %s load without a warning", (id) => {
  const page = pageOf(id);
  const env = Object.fromEntries(Array.from(page.matchAll(/\$\{(\w+)\}/g), ([, name]) => [name, "set"]));
  const examples = Array.from(page.matchAll(/```json5\n(.*?)```/gs), ([, text]) => JSON5.parse(text));
  expect(examples).not.toEqual([]);
  expect(examples.flatMap((example) => parseConfig(example, { channels, env }).warnings)).toEqual([]);
});

test.each(IDS)("the table of channels has a row for %s, with its default size of a message", (id) => {
  const row = pageOf("README")
    .split("\n")
    .find((line) => line.startsWith("| [") && line.includes(`](${id}.md)`));
  expect(row).toContain(` ${channels.traits(id).textLimit.default}`);
});

test.each(BUILT_IN_CHANNELS)("the table of capabilities says of $id what its traits claim", async ({ id, manual }) => {
  const { name } = (await manual()).manual;
  const { reports = [], reacts, buttons, readReceipts, commandMenu } = channels.traits(id);
  const reported = ["edit", "deletion", "reaction"].map((event) => reports.includes(event));
  const rows = pageOf("README")
    .split("\n")
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const cells = rows.find(([first]) => first && name.startsWith(first)).slice(1);
  expect(cells.map((cell) => cell !== "No")).toEqual(
    [...reported, reacts, buttons, readReceipts, commandMenu].map(Boolean),
  );
});
