import { expect, test } from "vitest";
import { reasoningLevel, verboseLevel } from "../../../src/rules/levels.ts";
import { configOf } from "../../support/config.ts";

test("reasoning goes by the directive, the session, the agent and the defaults, and is otherwise off", () => {
  const config = configOf({
    agents: { defaults: { reasoningDefault: "on" }, entries: { a: { reasoningDefault: "stream" } } },
  });
  expect(reasoningLevel(config, "a", { reasoning: "on" }, { reasoning: "off" })).toEqual({ value: "off" });
  expect(reasoningLevel(config, "a", { reasoning: "on" }, {})).toEqual({ value: "on" });
  expect(reasoningLevel(config, "a", {}, {})).toEqual({ value: "stream", key: "agents.entries.a.reasoningDefault" });
  expect(reasoningLevel(config, "main", {}, {}).value).toBe("on");
  expect(reasoningLevel(configOf(), "main", {}, {}).value).toBe("off");
});

test("verbosity goes by the directive and the session, and is otherwise off", () => {
  expect(verboseLevel({ verbose: "on" }, { verbose: "full" })).toBe("full");
  expect(verboseLevel({ verbose: "on" }, {})).toBe("on");
  expect(verboseLevel({}, {})).toBe("off");
});
