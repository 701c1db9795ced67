import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import JSON5 from "json5";
import { describe, expect, it } from "vitest";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { describeKey, DESCRIPTIONS } from "../../../src/config/reference/descriptions.ts";
import { referenceFiles } from "../../../src/config/reference/files.ts";
import { configJsonSchema } from "../../../src/config/reference/json-schema.ts";
import { allKeys, partsOf } from "../../../src/config/reference/keys.ts";
import { telegram } from "./support.ts";

const root = new URL("../../../", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");
const keys = allKeys(partsOf(BUILT_IN_CHANNELS));

it("has a description, in src/config/reference/ or a channel's manual.ts, for every key", () => {
  expect([...keys.keys()].filter((key) => !describeKey(key)?.meaning)).toEqual([]);
});

it("describes no key that is gone", () => {
  expect([...DESCRIPTIONS.keys()].filter((key) => !keys.has(key))).toEqual([]);
});

it.each(referenceFiles())("has %s up to date", (path, content) => {
  expect(read(path) === content, "Run `npm run reference`").toBe(true);
});

describe("the JSON Schema", () => {
  const isValid = new Ajv({ strict: false }).compile(configJsonSchema(BUILT_IN_CHANNELS));
  const objections = (config) => (isValid(config) ? [] : isValid.errors.map(({ instancePath }) => instancePath));

  it.each(readdirSync(new URL("fixtures", import.meta.url)))("accepts %s", (name) => {
    expect(objections(JSON5.parse(read(`test/src/config/fixtures/${name}`)))).toEqual([]);
  });

  it.each([
    { gateway: { $include: "gateway.json5" }, bindings: { $include: ["a.json5", "b.json5"] } },
    { logging: { level: "${LEVEL}" } },
    telegram({ botToken: { source: "env", id: "TOKEN" }, streaming: true, allowFrom: [55, "66"] }),
    { bindings: [{ agentId: "a", match: { provider: "telegram" } }] },
  ])("accepts what the loader rewrites: %j", (config) => {
    expect(objections(config)).toEqual([]);
  });

  it.each([
    ["/gateway/port", { gateway: { port: "80" } }],
    ["/messages/queue/mode", { messages: { queue: { mode: "stear" } } }],
    ["/bindings/0", { bindings: [{ agentId: "a" }] }],
    ["/channels/telegram/dmPolicy", telegram({ dmPolicy: "everyone" })],
    ["/channels/telegram/accounts/a/webhookPort", telegram({ accounts: { a: { webhookPort: 70_000 } } })],
    ["/channels/discord/guilds/1/users", { channels: { discord: { guilds: { 1: { users: "5" } } } } }],
  ])("objects to a wrong %s", (path, config) => {
    expect(objections(config)).toContain(path);
  });
});
