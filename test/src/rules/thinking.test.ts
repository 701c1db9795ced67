import { expect, test } from "vitest";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { thinkingDefault } from "../../../src/rules/levels.ts";

test("a model's params.thinking that is no level loads, is ignored and is warned of", () => {
  const models = {
    "a/block": { params: { thinking: { type: "enabled" } } },
    "a/word": { params: { thinking: "X_High" } },
  };
  const written = { agents: { defaults: { models, thinkingDefault: "low" } } };
  const { config, warnings } = parseConfig(written, { channels: new ChannelRegistry([]) });
  expect(["a/block", "a/word"].map((ref) => thinkingDefault(config, "main", ref))).toEqual(["low", "xhigh"]);
  expect(warnings).toEqual([
    expect.stringMatching(/^agents.defaults.models."a\/block".params.thinking: expected one of off, .* is ignored$/),
  ]);
});
