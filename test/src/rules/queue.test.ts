import { expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { inboundDebounce, maxConcurrent, queueSettings, runTimeoutMs } from "../../../src/rules/queue.ts";
import { configOf } from "../../support/config.ts";

const settings = (queue, session, inline, traits = traitsOf("slack")) =>
  queueSettings(configOf({ messages: { queue } }), "slack", traits, { queue: session }, { queue: inline });

test("by default a message steers after half a second", () => {
  expect(settings()).toEqual({ mode: "steer", debounceMs: 500, cap: 20, drop: "summarize" });
});

test("each field comes from the directive, else the session, else the config", () => {
  const queue = { mode: "followup", debounceMsByChannel: { slack: 9 }, cap: 7, drop: "old" };
  const session = { mode: "collect", debounceMs: 1500, cap: 5, drop: "new" };
  const inline = { mode: "interrupt", debounceMs: 0, cap: 1, drop: "summarize" };
  expect(settings(queue)).toEqual({ mode: "followup", debounceMs: 9, cap: 7, drop: "old" });
  expect(settings(queue, session)).toEqual(session);
  expect(settings(queue, session, inline)).toEqual(inline);
  expect(settings(queue, { cap: 5 }, { drop: "new" })).toEqual({
    mode: "followup",
    debounceMs: 9,
    cap: 5,
    drop: "new",
  });
});

test("a channel's entry beats the general mode and the adapter's debounce", () => {
  const traits = traitsOf("slack", { queueDebounceMs: 50 });
  const on = (channel) => ({
    mode: "followup",
    byChannel: { [channel]: "collect" },
    debounceMsByChannel: { [channel]: 0 },
  });
  expect(settings(on("slack"), {}, {}, traits)).toMatchObject({ mode: "collect", debounceMs: 0 });
  expect(settings(on("irc"), {}, {}, traits)).toMatchObject({ mode: "followup", debounceMs: 50 });
});

test("a cap below 1 gives way to the next", () => {
  expect(settings({ cap: 7 }, { cap: -1 }, { cap: 0 }).cap).toBe(7);
  expect(settings({ cap: 0 }).cap).toBe(20);
});

test.each([
  [undefined, 0, "debounceMs"],
  [{ debounceMs: 900, byChannel: { irc: 5 } }, 900, "debounceMs"],
  [{ debounceMs: 900, byChannel: { imessage: 0 } }, 0, "byChannel.imessage"],
])("the inbound debounce of %j is %i", (inbound, value, key) => {
  const config = configOf({ messages: { inbound } });
  expect(inboundDebounce(config, "imessage")).toEqual({ value, key: `messages.inbound.${key}` });
});

test.each([
  [undefined, 172_800_000],
  [0, 0],
  [0.0001, 1],
  [1.5, 1500],
])("timeoutSeconds %s bounds a run at %i ms", (timeoutSeconds, ms) => {
  expect(runTimeoutMs(configOf({ agents: { defaults: { timeoutSeconds } } })).value).toBe(ms);
});

test.each([
  [undefined, 1, 8],
  [undefined, 16, 64],
  [2, 16, 2],
])("maxConcurrent %s on %i CPUs allows %i runs", (limit, cpus, runs) => {
  expect(maxConcurrent(configOf({ agents: { defaults: { maxConcurrent: limit } } }), cpus).value).toBe(runs);
});
