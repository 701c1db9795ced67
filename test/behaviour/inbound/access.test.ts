import { describe, expect, it } from "vitest";
import { approvePairing } from "../../../src/operator/pairing.ts";
import { destinations, failCommits, receiveThenCrash } from "../../support/conversation.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { heard } from "../../support/scripted-model.ts";

const HOUR = 3_600_000;
const withBlock = (test, config) => startGateway({ channels: { test }, ...config });
const shared = (h) => h.gateway.stores.shared;
const codeIn = (text) => /Pairing code: ([A-HJ-NP-Z2-9]{8}) /.exec(text)[1];
const approve = (h, text, more) => approvePairing(h.gateway.operator, { channel: "test", code: codeIn(text), ...more });

describe("pairing", () => {
  it("gives a stranger one reply an hour, and no turn or session", async () => {
    const h = await withBlock({});
    await h.channel.link().receive(["a", "/status"].map((text) => dm("77", text, { channel: "test" })));
    await h.settle();
    await h.restart();
    await h.advance(HOUR - 1);
    await h.dm("b", { from: "77" });
    const [reply] = h.channel.texts();
    expect(h.channel.texts()).toEqual([expect.stringContaining("sender ID: 77")]);
    expect(reply).toContain(`chartroom pairing approve test ${codeIn(reply)}`);

    await h.advance(1);
    await expect(approve(h, reply)).rejects.toThrow("Codes last one hour");
    await h.dm("c", { from: "77" });
    expect([h.channel.sent.length, h.model.requests, h.state()]).toEqual([2, [], undefined]);
    expect(new Set(h.fates())).toEqual(new Set(["refused"]));
  });

  it("holds three requests for each account, and has room again after an approval", async () => {
    const h = await withBlock({ accounts: { default: {}, alt: {} } });
    for (const from of "abcd") await h.dm("hi", { from });
    await h.dm("hi", { from: "d", accountId: "alt" });
    await approve(h, h.channel.texts()[0]);
    await h.dm("hi", { from: "e" });
    expect(destinations(h.channel)).toEqual(["default>a", "default>b", "default>c", "alt>d", "default>e"]);
  });

  it("admits the approved sender for good, in direct chats of that account only", async () => {
    const h = await withBlock({ accounts: { default: {}, alt: {} } });
    await h.dm("before", { accountId: "alt" });
    await approve(h, h.channel.texts()[0], { notify: true });
    await h.restart();
    await h.dm("after", { accountId: "alt" });
    await h.inRoom("in a room", { accountId: "alt", mention: true });
    await h.dm("elsewhere");
    expect(heard(h.model)).toEqual(["after"]);
    expect(h.channel.sent).toMatchObject([
      { accountId: "alt", text: expect.stringContaining("--account alt") },
      { accountId: "alt", text: expect.stringContaining("approved") },
      { accountId: "alt", text: "re: after" },
      { accountId: "default", text: expect.stringContaining("Pairing code") },
    ]);
  });

  it.each([
    [undefined, "Sending is now on."],
    [["test:boss"], "Only an owner can use /send."],
  ])("with the owners %j answers the first approved sender's /send with: %s", async (ownerAllowFrom, answer) => {
    const h = await withBlock({}, { commands: { ownerAllowFrom } });
    for (const from of "ab") await h.dm("hi", { from });
    for (const text of h.channel.texts()) await approve(h, text);
    for (const from of "ab") await h.dm("/send on", { from });
    expect(h.channel.texts().slice(2)).toEqual([answer, "Only an owner can use /send."]);
  });

  it.each([
    ["the request", shared],
    ["the reply", (h) => h.store()],
  ])("sends one code that works after a crash before the commit of %s", async (_, store) => {
    const h = await withBlock({});
    const message = dm("1", "hi", { channel: "test" });
    failCommits(store(h));
    expect(await receiveThenCrash(h, message)).toBe(false);
    await h.receive(message);
    await h.receive(message);
    expect([h.channel.sent.length, shared(h).pairing.requests("test", h.clock.now()).length]).toEqual([1, 1]);
    expect(await approve(h, h.channel.texts()[0])).toMatchObject({ senderId: "1" });
  });
});

/** Who of the senders 1, 2 and 3 is answered, and the key that refused the last of the others. */
async function admitted(h, write) {
  const messages = [];
  for (const from of "123") messages.push(await write("hi", { from, mention: true }));
  const refused = messages.filter((message) => h.fate(message) === "refused");
  expect(h.model.requests).toHaveLength(3 - refused.length);
  expect(h.channel.sent).toHaveLength(3 - refused.length);
  const answered = messages.filter((message) => !refused.includes(message));
  return [answered.map(({ sender }) => sender.id).join(""), refused[0] && h.verdict(refused.at(-1)).key];
}

describe("allowlists", () => {
  const accessGroups = { family: { type: "message.senders", members: { test: ["2"], other: ["3"] } } };

  it.each([
    [{ dmPolicy: "disabled", allowFrom: ["*"] }, "", "dmPolicy"],
    [{ dmPolicy: "allowlist", allowFrom: ["test:1", "accessGroup:family"] }, "12", "allowFrom"],
    [{ dmPolicy: "open", allowFrom: ["1"] }, "1", "allowFrom"],
    [{ ...OPEN, accounts: { default: { allowFrom: ["2"] } } }, "2", "accounts.default.allowFrom"],
  ])("%j admit the direct messages of [%s]", async (block, who, key) => {
    const h = await withBlock(block, { accessGroups });
    expect(await admitted(h, h.dm)).toEqual([who, `channels.test.${key}`]);
  });

  it.each([
    ["test", { groupPolicy: "disabled", allowFrom: ["*"] }, "", "groupPolicy"],
    ["test", { allowFrom: ["1"] }, "1", "allowFrom"],
    ["test", { allowFrom: ["1"], groupAllowFrom: ["2"] }, "2", "groupAllowFrom"],
    ["test", { groupAllowFrom: ["2"], groups: { "*": { allowFrom: ["3"] }, room: {} } }, "3", "groups.*.allowFrom"],
    ["test", { groupPolicy: "open", groups: { other: {} } }, "", "groups"],
    ["test", { groupPolicy: "open", groups: { "*": {}, room: { enabled: false } } }, "", "groups.room.enabled"],
    ["slack", { groupPolicy: "open", channels: { C0OTHER: {} } }, "123", undefined],
    ["slack", { allowFrom: ["*"] }, "", "channels"],
  ])("on %s, %j admit the mentions of [%s]", async (channel, block, who, key) => {
    const h = await startGateway({ channels: { [channel]: block } });
    expect(await admitted(h, h.inRoom)).toEqual([who, key && `channels.${channel}.${key}`]);
  });

  it("and the mention gate also hold when replies go through the message tool", async () => {
    const h = await withBlock({ allowFrom: ["1"] }, { messages: { visibleReplies: "message_tool" } });
    await h.inRoom("a", { from: "2", mention: true });
    await h.inRoom("b");
    expect([h.fates(), h.model.requests]).toEqual([["refused", "history"], []]);
  });
});

describe("bots", () => {
  const sender = { id: "9", isBot: true };

  it("never get a turn from the platform's echo of their own message, nor is it history", async () => {
    const h = await withBlock({ ...OPEN, allowBots: true });
    const echo = { sender: { id: "me", isSelf: true }, mention: true };
    await h.dm("echo", echo);
    await h.inRoom("echo", echo);
    await h.inRoom("hi", { mention: true });
    expect([h.fates(), heard(h.model)]).toEqual([["refused", "refused", "answered"], ["1: hi"]]);
  });

  it.each([
    [undefined, ["refused", "refused"]],
    ["mentions", ["refused", "answered"]],
    [true, ["answered", "answered"]],
  ])("with allowBots %s, unmentioned and then mentioned, are %j", async (allowBots, fates) => {
    const h = await withBlock({ ...OPEN, allowBots, groups: { room: { requireMention: false } } });
    for (const mention of [false, true]) await h.inRoom("beep", { sender, mention });
    expect(h.fates()).toEqual(fates);
  });

  it("are ignored for a minute after twenty messages in both directions, while people are still answered", async () => {
    const h = await withBlock({ ...OPEN, allowBots: true });
    const beep = (fields) => h.inRoom("beep", { sender, mention: true, ...fields });
    for (let round = 0; round < 10; round++) await beep();
    expect([h.channel.sent.length, h.verdict(await beep())]).toMatchObject([
      10,
      { fate: "refused", key: "channels.test.botLoopProtection" },
    ]);
    await h.advance(59_999);
    const later = [await beep(), await beep({ sender: { id: "1" } }), await beep({ room: "other" })];
    await h.advance(1);
    later.push(await beep());
    expect(later.map((message) => h.fate(message))).toEqual(["refused", "answered", "answered", "answered"]);
  });

  it("may go on for ever in a room that turns the protection off", async () => {
    const groups = { "*": {}, room: { botLoopProtection: { enabled: false } } };
    const h = await withBlock({ ...OPEN, allowBots: true, botLoopProtection: { maxEventsPerWindow: 2 }, groups });
    for (const room of ["room", "other"])
      for (const text of "abc") await h.inRoom(text, { sender, room, mention: true });
    expect([h.channel.texts("room").length, h.channel.texts("other").length]).toEqual([3, 1]);
  });
});
