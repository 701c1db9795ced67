import { expect, test } from "vitest";
import { responsePrefix } from "../../../src/rules/prefix.ts";
import { configOf } from "../../support/config.ts";

const MODEL = { provider: "acme", id: "m1", thinkingLevel: "high" };
const agents = { entries: { mo: { identity: { name: "Mo $& {model}" } }, plain: {} } };
const resolve = (template, model, agentId = "mo") =>
  responsePrefix(
    configOf({ agents, messages: { responsePrefix: template } }),
    agentId,
    { channel: "irc", accountId: "default" },
    model,
  );

test.each([
  ["slack", "own", "account"],
  ["slack", "plain", "channel"],
  ["slack", "off", ""],
  ["irc", "default", "global"],
])("%s account %s has the prefix %j", (channel, accountId, value) => {
  const accounts = { own: { responsePrefix: "account" }, plain: {}, off: { responsePrefix: "" } };
  const config = configOf({
    messages: { responsePrefix: "global" },
    channels: { slack: { responsePrefix: "channel", accounts } },
  });
  expect(responsePrefix(config, "main", { channel, accountId })).toMatchObject({ value });
});

test.each([
  [undefined, ""],
  ["[{provider}] ", "[acme]"],
  ["{MODEL} {modelFull}", "m1 acme/m1"],
  ["{thinkingLevel}/{Think}", "high/high"],
  ["{identity.name}:", "Mo $& {model}:"],
  ["auto", "[Mo $& {model}]"],
  ["{other}", "{other}"],
])("%j becomes %j", (template, value) => {
  expect(resolve(template, MODEL)).toMatchObject({ value, unresolved: false });
});

test("only a model placeholder can be unresolved", () => {
  expect(resolve("[{model}]")).toMatchObject({ value: "[{model}]", unresolved: true });
  expect(resolve("{identity.name}").unresolved).toBe(false);
  expect(resolve("{think}", { provider: "acme", id: "m1" }).value).toBe("off");
});

test("an agent without an identity has no automatic prefix", () => {
  expect(resolve("auto", MODEL, "plain").value).toBe("");
  expect(resolve("{identity.name}", MODEL, "plain").value).toBe("plain");
});
