import { expect, it } from "vitest";
import { ModelError } from "../../../src/agent/models/model.ts";
import { approvePairing } from "../../../src/operator/pairing.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { newTexts, textOf } from "../../support/scripted-model.ts";
import { MEMBER, startPublicBot } from "./support.ts";

const inRoom = { peer: { kind: "group", id: "room" }, mentions: { bot: true } };
const inGuild = { peer: { kind: "channel", id: "C" }, guildId: "G", mentions: { bot: true } };
const withRoles = (...roles) => ({ ...inGuild, sender: { id: "1", roles } });
const discord = (guilds) => ({ discord: { groupPolicy: "allowlist", guilds } });

it.each([
  [true, "whom a wildcard admits", { test: OPEN }, {}],
  [false, "who is named beside a wildcard", { test: { ...OPEN, allowFrom: ["*", "1"] } }, {}],
  [false, "who is an owner", { test: OPEN }, {}, { commands: { ownerAllowFrom: ["test:1"] } }],
  [true, "whose ID is an owner's on another channel", { test: OPEN }, {}, { commands: { ownerAllowFrom: ["irc:1"] } }],
  [true, "who may give commands by a wildcard", { test: OPEN }, {}, { commands: { allowFrom: { "*": ["*"] } } }],
  [true, "in an open room", { test: { groupPolicy: "open", groups: { room: {} } } }, inRoom],
  [true, "whom a room's wildcard admits", { test: { groupAllowFrom: ["*"] } }, inRoom],
  [false, "on a room's allowlist", { test: { groupAllowFrom: ["1"] } }, inRoom],
  [false, "in a server that is listed", discord({ G: {} }), inGuild],
  [true, "in a server that a wildcard lists", discord({ "*": {} }), inGuild],
  [true, "in a listed server whose users are a wildcard", discord({ G: { users: ["*"] } }), inGuild],
  [false, "with a listed role", discord({ G: { roles: ["R"] } }), withRoles("G", "R")],
  [true, "with only the role that everyone has", discord({ G: { roles: ["G"] } }), withRoles("G")],
])("guest is %s for a sender %s", async (isGuest, _, channels, fields, more = {}) => {
  const h = await startGateway({ channels, ...more });
  const message = await h.dm("hello", fields);
  expect(h.fate(message)).toBe("answered");
  expect(h.stored(message).prompt.guest).toBe(isGuest);
});

it("knows a paired sender once the policy is open, in rooms too", async () => {
  const h = await startGateway({ channels: { test: {} }, commands: { ownerAllowFrom: ["test:9"] } });
  await h.dm("hello");
  const [, code] = /approve test (\w+)/.exec(h.channel.texts()[0]);
  await approvePairing(h.gateway.operator, { channel: "test", code });
  await h.reload({ channels: { test: OPEN } });
  const messages = [await h.dm("a"), await h.inRoom("b", { mention: true }), await h.dm("c", { from: "2" })];
  expect(messages.map((message) => h.stored(message).prompt.guest)).toEqual([false, false, true]);
});

it.each([
  ["steer", MEMBER, "1"],
  ["steer", "1", MEMBER],
  ["collect", MEMBER, "1"],
])("in %s mode, gives %s and %s a turn each", async (mode, first, second) => {
  const h = await startPublicBot({ messages: { queue: { mode } } });
  const hold = h.model.hold();
  await h.inRoom("start", { from: first, mention: true });
  const messages = [
    await h.inRoom("same", { from: first, mention: true }),
    await h.inRoom("other", { from: second, mention: true }),
  ];
  hold.release("done");
  await h.advance(5000);
  expect(h.fate(messages[1])).toBe("answered");
  const texts = h.model.requests.map((request) => newTexts(request).join());
  expect(texts.filter((text) => text.includes(": same") && text.includes(": other"))).toEqual([]);
});

it("retries as a guest's the message of a sender who has been taken off the list", async () => {
  const h = await startPublicBot();
  h.model.queue(() => Promise.reject(new ModelError("auth", "refused")));
  const failed = h.stored(await h.dm("hello", { from: MEMBER }));
  await h.reload({ session: { dmScope: "per-channel-peer" }, channels: { test: OPEN, other: OPEN } });
  const { id } = await h.gateway.intake.retry(failed);
  expect([failed.prompt.guest, h.store().messages.get(id).prompt.guest]).toEqual([false, true]);
});

it.each([
  ["1", "Not sent: you can send only to this conversation."],
  [MEMBER, "Sent."],
])("judges by today's config a message from %s that release 0.1.0 left waiting", async (from, result) => {
  const h = await startPublicBot();
  h.model.hold();
  await h.dm("hello", { from });
  h.store().db.run("UPDATE messages SET prompt = json_remove(prompt, '$.guest')");
  h.model.queue({ calls: [{ name: "message", args: { action: "send", target: "2", message: "psst" } }] }, "done");
  await h.restart();
  await expect.poll(() => h.channel.texts(from)).toContain("done");
  expect(textOf(h.model.requests.at(-1).messages.at(-1))).toBe(result);
});
