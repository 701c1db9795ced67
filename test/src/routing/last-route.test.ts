import { expect, test } from "vitest";
import { traitsOf } from "../../../channels/registry.ts";
import { updatesLastRoute } from "../../../src/routing/last-route.ts";
import { configOf } from "../../support/config.ts";
import { dm, inRoom } from "../../support/messages.ts";
import { route } from "./subjects.ts";

function decide(block, message, rest = {}) {
  const config = configOf({ channels: { [message.channel]: block }, ...rest });
  return updatesLastRoute(config, traitsOf(message.channel), message, route(config, message));
}

test.each([
  [["tg:55"], "55", true],
  [["tg:55"], "66", false],
  [["*", "55"], "66", false],
  [["55", "telegram:55"], "66", false],
  [["55", "66"], "66", true],
  [["*"], "66", true],
  [[], "66", true],
  [["@kim"], "66", true],
])("with allowFrom %j, a message from %s updating the route is %s", (allowFrom, sender, updates) => {
  expect(decide({ allowFrom }, dm(sender, "hi"))).toMatchObject({ updates, key: "channels.telegram.allowFrom" });
});

test("the pin holds only for direct messages in the main session", () => {
  const block = { allowFrom: ["55"] };
  expect(decide(block, dm("66", "hi"), { session: { dmScope: "per-peer" } }).updates).toBe(true);
  expect(decide(block, inRoom("-5", "66", "hi")).updates).toBe(true);
});

test("each account pins its own owner, who may be known by an alias", () => {
  const block = { allowFrom: ["+1"], accounts: { alt: { allowFrom: ["uuid:a"] } } };
  const from = (sender) => decide(block, dm(sender.id, "hi", { channel: "signal", accountId: "alt", sender })).updates;
  expect([from({ id: "+1" }), from({ id: "+2", aliases: ["uuid:a"] })]).toEqual([false, true]);
});

test("WebChat never becomes the last route", () => {
  const message = dm("me", "hi", { channel: "webchat" });
  expect(updatesLastRoute(configOf(), traitsOf("webchat"), message, { dmScope: "main" }).updates).toBe(false);
});
