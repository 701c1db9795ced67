import { readFileSync } from "node:fs";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { COMMAND_MENU } from "../../../src/inbound/commands/catalogue.ts";
import { scan } from "../../../src/inbound/commands/parse.ts";
import { patternWarnings } from "../../../src/inbound/mentions/patterns.ts";
import { configOf } from "../../support/config.ts";
import { from, route } from "./subjects.ts";

const pageOf = (name) => readFileSync(new URL(`../../../docs/${name}.md`, import.meta.url), "utf8");
const examplesIn = (name) => [...pageOf(name).matchAll(/```json5\n(.*?)```/gs)].map(([, text]) => JSON5.parse(text));

test.each(["routing", "access", "groups", "queue"])("every example in %s.md loads, with nothing ignored", (name) => {
  expect(examplesIn(name).length).toBeGreaterThan(1);
  for (const example of examplesIn(name)) {
    const { config, warnings } = parseConfig(example, { channels: new ChannelRegistry([]) });
    expect([...warnings.filter((warning) => !warning.includes("adapter")), ...patternWarnings(config)]).toEqual([]);
  }
});

test("commands.md has a row for every command, and its /queue examples are accepted", () => {
  const rows = [
    ...pageOf("commands")
      .split("##")[0]
      .matchAll(/^\| `\/(\w+)/gm),
  ].map(([, name]) => name);
  expect(rows.toSorted()).toEqual(COMMAND_MENU.map(({ name }) => name).toSorted());
  const kinds = pageOf("commands")
    .match(/^\/queue .*/gm)
    .map((line) => scan(line, false).commands[0].request.kind);
  expect(kinds).toEqual(["set", "set", "clear"]);
});

test("the manual's bindings route as its table says", () => {
  const config = configOf(examplesIn("routing").find(({ bindings }) => bindings));
  const rows = [...pageOf("routing").matchAll(/^\| `(--guild \d.*?)` +\| `(\w+)`/gm)];
  expect(rows).toHaveLength(4);
  for (const [, flags, agentId] of rows) {
    const flag = (name) => new RegExp(`--${name} (\\S+)`).exec(flags)?.[1];
    const fields = { guildId: flag("guild"), threadId: flag("thread"), accountId: flag("account") ?? "default" };
    expect(route(config, from("discord", flag("peer"), fields)).agentId, flags).toBe(agentId);
  }
});
