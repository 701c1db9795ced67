import { expect, test } from "vitest";
import { typingSettings } from "../../../src/rules/typing.ts";
import { configOf } from "../../support/config.ts";

const settings = (agents, facts, agentId = "main") =>
  typingSettings(configOf({ agents }), agentId, { addressed: false, visibleReplies: "automatic", ...facts });

test.each([
  [{}, "message"],
  [{ addressed: true }, "instant"],
  [{ visibleReplies: "message_tool" }, "instant"],
])("unconfigured, %j types in the mode %s every six seconds", (facts, mode) => {
  expect(settings({}, facts)).toMatchObject({ mode, intervalMs: 6000 });
});

test("the agent's mode beats the default one", () => {
  const agents = {
    defaults: { typingMode: "never", typingIntervalSeconds: 1.5 },
    entries: { a: { typingMode: "thinking" } },
  };
  expect(settings(agents, { addressed: true })).toMatchObject({ mode: "never", intervalMs: 1500 });
  expect(settings(agents, {}, "a")).toMatchObject({ mode: "thinking" });
});

test("a muted chat never sees typing, whatever is configured", () => {
  expect(settings({ defaults: { typingMode: "instant" } }, { muted: true }).mode).toBe("never");
});
