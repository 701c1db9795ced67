import { expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { streamingSettings } from "../../../src/rules/streaming.ts";
import { configOf } from "../../support/config.ts";

const ON = { blockStreamingDefault: "on" };

function settings(channel, block, defaults = {}, { agent = {}, ...facts } = {}) {
  const config = configOf({ channels: { [channel]: block }, agents: { defaults, entries: { main: agent } } });
  const turn = { visibleReplies: "automatic", canPreview: true, ...facts };
  return streamingSettings(config, traitsOf(channel), "main", { channel, accountId: "default" }, turn);
}

test.each([
  ["telegram", {}, {}, "progress"],
  ["slack", {}, {}, "progress"],
  ["discord", {}, {}, "none"],
  ["telegram", { mode: "off" }, {}, "none"],
  ["telegram", {}, ON, "blocks"],
  ["telegram", { mode: "off" }, ON, "blocks"],
  ["telegram", { mode: "partial" }, ON, "partial"],
  ["telegram", { mode: "partial", block: { enabled: true } }, {}, "blocks"],
  ["telegram", { block: { enabled: false } }, ON, "progress"],
  ["discord", { block: { enabled: false } }, ON, "none"],
  ["qqbot", {}, {}, "blocks"],
  ["qqbot", { mode: "partial" }, {}, "blocks"],
  ["qqbot", { mode: "off" }, ON, "none"],
])("%s with streaming %j and defaults %j shows %s", (channel, streaming, defaults, shown) => {
  const { kind, mode } = settings(channel, { streaming }, defaults);
  expect(mode ?? kind).toBe(shown);
});

test("where previews cannot be shown, the next choice applies", () => {
  const block = { streaming: { mode: "partial" } };
  expect(settings("signal", block, {}, { canPreview: false }).kind).toBe("none");
  expect(settings("signal", block, ON, { canPreview: false }).kind).toBe("blocks");
});

test.each([{ visibleReplies: "message_tool" }, { muted: true }])("%j streams nothing", (facts) => {
  expect(settings("telegram", { streaming: { mode: "partial", block: { enabled: true } } }, {}, facts).kind).toBe(
    "none",
  );
});

test("blocks have their defaults", () => {
  expect(settings("telegram", {}, ON)).toEqual({
    kind: "blocks",
    break: "text_end",
    chunk: { minChars: 800, maxChars: 1200, breakPreference: "paragraph" },
    coalesce: { minChars: 800, maxChars: 4000, idleMs: 1000 },
    humanDelay: undefined,
  });
  const minimums = ["discord", "signal", "slack"].map((channel) => settings(channel, {}, ON).coalesce.minChars);
  expect(minimums).toEqual([1500, 1500, 1500]);
});

test("each coalescing field comes from the account, else the channel, else the defaults", () => {
  const coalescing = (coalesce) => ({ streaming: { block: { coalesce } } });
  const block = { ...coalescing({ idleMs: 7, maxChars: 90 }), accounts: { default: coalescing({ idleMs: 0 }) } };
  const defaults = {
    ...ON,
    blockStreamingBreak: "message_end",
    blockStreamingChunk: { minChars: 5, breakPreference: "sentence" },
    blockStreamingCoalesce: { minChars: 20, maxChars: 30, idleMs: 40 },
  };
  expect(settings("slack", block, defaults)).toMatchObject({
    break: "message_end",
    chunk: { minChars: 5, maxChars: 1200, breakPreference: "sentence" },
    coalesce: { minChars: 20, maxChars: 90, idleMs: 0 },
  });
});

test("a maximum is clamped to the channel's limit, and a minimum to its maximum", () => {
  const size = { minChars: 100, maxChars: 100 };
  expect(settings("slack", { textChunkLimit: 100 }, ON)).toMatchObject({ chunk: size, coalesce: size });
  expect(settings("slack", { textChunkLimit: 100 }).chunk).toEqual(size);
  expect(settings("slack", {}, { ...ON, blockStreamingChunk: { maxChars: 100 } }).chunk).toMatchObject(size);
});

test("a preview grows in steps of its own size", () => {
  expect(settings("slack", { streaming: { mode: "block" } }).chunk).toEqual({ minChars: 200, maxChars: 800 });
  const streaming = { mode: "block", preview: { chunk: { minChars: 10 } } };
  expect(settings("slack", { streaming }).chunk).toEqual({ minChars: 10, maxChars: 800 });
});

test.each([
  [{ mode: "natural", minMs: 1 }, undefined, { minMs: 800, maxMs: 2500 }],
  [{ mode: "natural" }, { mode: "off" }, undefined],
  [{ mode: "custom", minMs: 10, maxMs: 20 }, { maxMs: 30 }, { minMs: 10, maxMs: 30 }],
  [{ mode: "custom", minMs: 3000 }, undefined, { minMs: 3000, maxMs: 3000 }],
  [{ mode: "custom", maxMs: 50 }, undefined, { minMs: 50, maxMs: 50 }],
])("the delay %j under the agent's %j is %j", (humanDelay, own, delay) => {
  expect(settings("irc", {}, { ...ON, humanDelay }, { agent: { humanDelay: own } }).humanDelay).toEqual(delay);
});
