import { expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { Account } from "../../../src/config/accounts.ts";
import { chunkMode, textChunkLimit } from "../../../src/rules/chunking.ts";
import { configOf } from "../../support/config.ts";

const accountOf = (channel, block) => new Account(configOf({ channels: { [channel]: block } }), channel, "default");

test.each([
  ["telegram", {}, 4000],
  ["discord", {}, 2000],
  ["telegram", { textChunkLimit: 9000 }, 4096],
  ["telegram", { textChunkLimit: 100, accounts: { default: { textChunkLimit: 12 } } }, 12],
])("%s with %j sends at most %i characters", (channel, block, limit) => {
  expect(textChunkLimit(accountOf(channel, block), traitsOf(channel)).value).toBe(limit);
});

test("an account that sets another streaming key still inherits the chunk mode", () => {
  const block = { streaming: { chunkMode: "newline" }, accounts: { default: { streaming: { mode: "off" } } } };
  expect(chunkMode(accountOf("irc", block))).toEqual({ value: "newline", key: "channels.irc.streaming.chunkMode" });
  expect(chunkMode(accountOf("irc", {})).value).toBe("length");
});
