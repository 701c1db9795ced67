import { expect, test } from "vitest";
import { reasoningLevel, verboseLevel } from "../../../src/rules/levels.ts";
import { configOf } from "../../support/config.ts";

test("reasoning goes by the directive, the session, the agent and the defaults, and is otherwise off", () => {
  const config = configOf({
    agents: { defaults: { reasoningDefault: "on" }, entries: { a: { reasoningDefault: "stream" } } },
  });
  expect(reasoningLevel(config, "a", { reasoning: "on" }, { reasoning: "off" })).toBe("off");
  expect(reasoningLevel(config, "a", { reasoning: "on" }, {})).toBe("on");
  expect(reasoningLevel(config, "a", {}, {})).toBe("stream");
  expect(reasoningLevel(config, "main", {}, {})).toBe("on");
  expect(reasoningLevel(configOf(), "main", {}, {})).toBe("off");
});

test("verbosity goes by the directive and the session, and is otherwise off", () => {
  expect(verboseLevel({ verbose: "on" }, { verbose: "full" })).toBe("full");
  expect(verboseLevel({ verbose: "on" }, {})).toBe("on");
  expect(verboseLevel({}, {})).toBe("off");
});
