import { expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { replyToSettings } from "../../../src/rules/reply-to.ts";
import { configOf } from "../../support/config.ts";
import { dm, inRoom } from "../../support/messages.ts";

const settings = (block, message) =>
  replyToSettings(configOf({ channels: { [message.channel]: block } }), traitsOf(message.channel), message);

test.each([
  ["telegram", "off", true],
  ["discord", "off", true],
  ["slack", "off", false],
  ["signal", "all", true],
  ["irc", "all", true],
])("%s defaults to %s, and honouring tags is %s", (channel, mode, honoursTags) => {
  expect(settings({}, dm("1", "hi", { channel }))).toEqual({ mode, honoursTags });
});

test.each([
  ["default", "direct", "first"],
  ["default", "group", "all"],
  ["alt", "group", "batched"],
  ["alt", "direct", "off"],
])("the account comes before the channel, and the chat type first at each: %s, %s", (accountId, kind, mode) => {
  const alt = { replyToMode: "batched", replyToModeByChatType: { direct: "off" } };
  const block = { replyToMode: "first", replyToModeByChatType: { group: "all" }, accounts: { default: {}, alt } };
  expect(settings(block, dm("1", "hi", { accountId, peer: { kind, id: "1" } })).mode).toBe(mode);
});

test("a room's own mode comes first, and is not for direct chats", () => {
  const block = { replyToMode: "off", channels: { "*": { replyToMode: "all" } } };
  expect(settings(block, inRoom("C1", "1", "hi", { channel: "slack" }))).toMatchObject({
    mode: "all",
    honoursTags: true,
  });
  expect(settings(block, dm("1", "hi", { channel: "slack" })).mode).toBe("off");
});
