import { expect, test } from "vitest";
import { Account } from "../../../src/config/accounts.ts";
import { Room } from "../../../src/routing/room.ts";
import { configOf } from "../../support/config.ts";
import { inRoom } from "../../support/messages.ts";

function roomOf(telegram, id, { accountId = "default", threadId } = {}) {
  const account = new Account(configOf({ channels: { telegram } }), "telegram", accountId);
  return new Room(account, inRoom(id, "1", "hi", { threadId }));
}

test("each field comes from the topic, else the room, else the wildcard", () => {
  const groups = {
    "*": { requireMention: true, systemPrompt: "any", allowFrom: ["1"] },
    "-5": { requireMention: true, systemPrompt: "room", topics: { 3: { requireMention: false } } },
  };
  const room = roomOf({ groups }, "-5", { threadId: "3" });
  const path = "channels.telegram.groups";
  expect(room.get("requireMention")).toEqual({ value: false, key: `${path}.-5.topics.3.requireMention` });
  expect(room.get("systemPrompt")).toEqual({ value: "room", key: `${path}.-5.systemPrompt` });
  expect(room.get("allowFrom")).toEqual({ value: ["1"], key: `${path}.*.allowFrom` });
  expect(room.get("enabled")).toEqual({ value: undefined, key: `${path}.-5.enabled` });
  expect(roomOf({ groups }, "-5", { threadId: "4" }).get("requireMention").value).toBe(true);
});

test("a wildcard topic covers every topic, but not the room itself", () => {
  const groups = { "-5": { topics: { "*": { enabled: false } } } };
  expect(roomOf({ groups }, "-5", { threadId: "9" }).get("enabled").value).toBe(false);
  expect(roomOf({ groups }, "-5").get("enabled").value).toBeUndefined();
});

test.each([
  [undefined, "-5", [false, false, false]],
  [{}, "-5", [false, false, false]],
  [{ "-5": {} }, "-5", [true, true, true]],
  [{ "*": {} }, "-5", [true, true, false]],
  [{ "-6": {} }, "-5", [true, false, false]],
  [{ "-6": {} }, "constructor", [true, false, false]],
])("with groups %j, room %s has [hasList, listed, listedById] %j", (groups, id, expected) => {
  const room = roomOf({ groups }, id);
  expect([room.hasList, room.listed, room.listedById]).toEqual(expected);
});

test("an account's groups replace the channel's", () => {
  const telegram = { groups: { "-5": {} }, accounts: { alt: { groups: { "-6": { enabled: false } } } } };
  expect(roomOf(telegram, "-5", { accountId: "alt" }).listed).toBe(false);
  expect(roomOf(telegram, "-6", { accountId: "alt" }).get("enabled").key).toBe(
    "channels.telegram.accounts.alt.groups.-6.enabled",
  );
});
