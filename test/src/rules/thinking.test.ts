import { expect, test } from "vitest";
import { thinkingDefault, thinkingWarnings } from "../../../src/rules/thinking.ts";
import { configOf } from "../../support/config.ts";

test("a model's params.thinking that is no level loads, is ignored and is warned of", () => {
  const models = {
    "a/block": { params: { thinking: { type: "enabled" } } },
    "a/word": { params: { thinking: "X_High" } },
  };
  const config = configOf({ agents: { defaults: { models, thinkingDefault: "low" } } });
  expect(["a/block", "a/word"].map((ref) => thinkingDefault(config, "main", ref))).toEqual(["low", "xhigh"]);
  expect(thinkingWarnings(config)).toEqual([
    expect.stringMatching(/^agents.defaults.models.a\/block.params.thinking: is ignored/),
  ]);
});
