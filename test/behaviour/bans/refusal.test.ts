import { describe, expect, it } from "vitest";
import { z } from "zod";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { adviceFor } from "../../../src/operator/advice.ts";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { createTestChannel } from "../../support/test-channel.ts";
import { about, edit, remove } from "../inbound/support.ts";
import { writing } from "../people/support.ts";
import { BLOCKED, denying, KEY, LISTED, startWithBans, WAYS } from "./support.ts";

const TRAITS = { traits: { reacts: true, readReceipts: { byDefault: true } } };
const TWO_ACCOUNTS = { accounts: { default: {}, work: {} } };

describe.each(WAYS)("a ban by %s", (ban, why) => {
  it("refuses all that its sender does, and shows them nothing", async () => {
    const h = await startWithBans({ messages: { ackReaction: "👀", ackReactionScope: "all" } }, TRAITS);
    const before = await h.dm("hello");
    await h[ban]("1");
    const calls = h.channel.calls.length;
    const answer = { ...before, id: h.channel.sent[0].messageId };
    const events = [
      await h.dm("again"),
      await h.dm("/help"),
      await h.inRoom("hey", { mention: true }),
      await h.inRoom("chatter"),
      await edit(h, before, "changed"),
      await h.receive(about(answer, "reaction", { emoji: "👍" })),
      await h.receive(about(answer, "button", { value: "yes", label: "Yes" })),
    ];
    const verdicts = h.store().messages.newest({}, events.length);
    expect(verdicts.map(({ timeline }) => timeline)).toMatchObject(events.map(() => [{ fate: "refused", ...why }]));
    expect([h.channel.calls.length, h.model.requests.length]).toEqual([calls, 1]);
    expect(h.fate(await h.dm("mine", { from: "2" }))).toBe("answered");
  });

  it("keeps their words out of history, quotes and reactions", async () => {
    const h = await startWithBans({ channels: { test: { ...OPEN, reactionNotifications: "all" } } });
    const earlier = await h.inRoom("SECRET chatter");
    await h.inRoom("fine chatter", { from: "3" });
    await h[ban]("1");
    const later = await h.inRoom("SECRET later");
    const asking = (fields) => h.inRoom("what?", { from: "2", mention: true, ...fields });
    const recent = ["1", "3"].map((id) => ({
      sender: { id },
      text: id === "1" ? "SECRET" : "fine recent",
      sentAt: 9e15,
    }));
    await h.receive(about({ ...earlier, sender: { id: "2" } }, "reaction", { emoji: "👍" }));
    await asking({ recent, ReplyToId: earlier.id });
    await asking({ ReplyToId: "unknown", ReplyToBody: "SECRET", ReplyToSender: { id: "1" } });
    // Google Chat does not say who is quoted.
    await asking({ ReplyToId: later.id, ReplyToBody: "SECRET later" });
    expect(h.model.requests).toHaveLength(3);
    expect(h.seenSince(0)).toMatch(/fine recent.*fine chatter.*reacted/);
    expect(h.seenSince(0)).not.toContain("SECRET");
  });

  it("holds for an owner, who is neither asked nor heard", async () => {
    const h = await startWithBans({ tools: { ask: ["write"] } });
    await h[ban]("boss");
    h.model.queue(writing());
    await h.dm("please write");
    const answer = await h.dm(`/approve ${h.waiting("approvals")}`, { from: "boss" });
    expect([h.verdict(answer), h.channel.texts("boss"), h.write.calls]).toMatchObject([why, [], []]);
  });

  it("lets them delete what they wrote before", async () => {
    const h = await startWithBans();
    const message = await h.dm("oops");
    await h[ban]("1");
    await remove(h, message);
    expect(h.stored(message).message.revised).toBe("deleted");
  });
});

describe("denyFrom", () => {
  it.each([
    ["an ID", ["1"], { id: "1" }],
    ["a number", [1], { id: "1" }],
    ["a prefix", ["test:1"], { id: "1" }],
    ["another ID of theirs", ["uuid-1"], { id: "1", aliases: ["uuid-1"] }],
    ["an access group", ["accessGroup:trolls"], { id: "7" }],
  ])("bans by %s, ahead of allowFrom and pairing", async (_, list, sender) => {
    const accessGroups = { trolls: { type: "message.senders", members: { test: ["7"] } } };
    for (const settings of [{ dmPolicy: "pairing", allowFrom: [] }, { allowFrom: [sender.id] }]) {
      const h = await startWithBans({ accessGroups, ...denying(list, settings) });
      expect(h.verdict(await h.dm("hi", { from: sender.id, sender }))).toMatchObject(LISTED);
      expect(h.channel.sent).toEqual([]);
    }
  });

  it("matches no name, and no longer ID", async () => {
    const h = await startWithBans(denying(["1"]));
    expect(h.fate(await h.dm("hi", { sender: { id: "11", name: "1", username: "1" } }))).toBe("answered");
  });

  it("adds an account's list to its channel's", async () => {
    const h = await startWithBans(
      denying(["1"], { accounts: { default: { denyFrom: [] }, work: { denyFrom: ["2"] } } }),
    );
    const keys = [];
    for (const accountId of ["default", "work"])
      for (const from of ["1", "2"]) keys.push(h.verdict(await h.dm("hi", { from, accountId })).key);
    expect(keys).toEqual([KEY, undefined, KEY, "channels.test.accounts.work.denyFrom"]);
  });

  it.each(["*", "test:*", "*!ana@host", "10?", ""])("refuses the entry %j", async (entry) => {
    await expect(startWithBans(denying([entry]))).rejects.toThrow(/channels\.test\.denyFrom\[0\]: .*ID/);
  });

  it.each([
    [["spam*", "1"], "refused"],
    [{ hosts: ["a"] }, "answered"],
  ])("lets a plugin's own key of that name be %j", async (own, fate) => {
    const channel = createTestChannel();
    channel.definition.settings = z.object({ denyFrom: z.unknown() });
    const h = await startGateway(denying(own), { channels: [channel] });
    expect(h.fate(await h.dm("hi"))).toBe(fate);
  });

  it("refuses an entry whose variable is not set", async () => {
    await expect(startWithBans(denying(["${TROLL}"]))).rejects.toThrow(/would deny nothing/);
  });
});

describe("a block on a built-in platform", () => {
  async function start() {
    const h = await startWithBans();
    const ports = { ...h.gateway.operator, channels: new ChannelRegistry(BUILT_IN_CHANNELS) };
    return { h, block: (channel, senderId) => OPERATIONS.block.run(ports, { channel, senderId }) };
  }

  it.each([
    ["discord", "<@123456789012345678>", "123456789012345678"],
    ["signal", "+1 555 000 1111", "+15550001111"],
    ["whatsapp", "15550001111@s.whatsapp.net", "+15550001111"],
    ["irc", "RA[J!~raj@Host.example", "Ra[j!~raj@host.example"],
  ])("on %s takes %s for %s", async (channel, typed, id) => {
    const { h, block } = await start();
    await block(channel, typed);
    expect(h.gateway.setups.current.bans.of({ channel, accountId: "default", sender: { id } })).toBeDefined();
  });

  it.each([
    ["telegram", "@ana"],
    ["telegram", "discord:1"],
    ["irc", "raj"],
    ["irc", "*!~raj@host"],
  ])("on %s refuses %s", async (channel, typed) => {
    await expect((await start()).block(channel, typed)).rejects.toThrow("would keep nobody out");
  });
});

describe("a block", () => {
  const hi = (h, fields) => h.dm("hi", fields).then(h.fate);

  it("lasts through a restart until it is lifted", async () => {
    const h = await startWithBans();
    await h.dm("hi", { sender: { id: "1", name: "Mal" } });
    const block = { senderId: "1", senderName: "Mal", reason: "spam", blockedAt: h.clock.now(), warning: undefined };
    expect(await h.block("test:1", { reason: " spam " })).toMatchObject({ ...block, wasBlocked: false });
    await h.advance(1000);
    expect(await h.block("1")).toMatchObject({ ...block, wasBlocked: true });
    await h.restart();
    expect(await hi(h)).toBe("refused");
    await h.unblock("1");
    expect(await hi(h)).toBe("answered");
    await expect(h.unblock("1")).rejects.toThrow('"1" has no block on test.');
  });

  it("covers every ID that the platform has given for the person, and not their name", async () => {
    const h = await startWithBans();
    await hi(h, { sender: { id: "+1", name: "Mal", aliases: ["uuid-1", "mal"] } });
    expect(await h.block("uuid-1")).toMatchObject({ aliases: ["+1"] });
    const senders = [{ id: "+1" }, { id: "uuid-1" }, { id: "2", aliases: ["mal"] }];
    const fates = async () => [
      await hi(h, { sender: senders[0] }),
      await hi(h, { sender: senders[1] }),
      await hi(h, { sender: senders[2] }),
    ];
    expect(await fates()).toEqual(["refused", "refused", "answered"]);
    await h.unblock("+1");
    expect(await fates()).toEqual(["answered", "answered", "answered"]);
  });

  it("may be for one account, whose unblock leaves the channel's", async () => {
    const h = await startWithBans(denying([], TWO_ACCOUNTS));
    await h.block("1", { accountId: "Work" });
    expect([await hi(h), h.verdict(await h.dm("hi", { accountId: "work" })).reason]).toEqual([
      "answered",
      'the sender is blocked on test account "work"',
    ]);
    await h.block("1");
    expect(await h.unblock("1", { accountId: "work" })).toMatchObject({
      warning: expect.stringContaining("still blocked on test,"),
    });
    expect(await hi(h, { accountId: "work" })).toBe("refused");
    await h.block("1", { accountId: "work" });
    expect((await h.unblock("1", { accountId: null })).blocks).toMatchObject([{ accountId: null }]);
    await h.block("1");
    expect((await h.unblock("1")).blocks).toHaveLength(2);
  });

  it("says, when it is lifted, that denyFrom still holds", async () => {
    const h = await startWithBans(denying(["1"]));
    await expect(h.unblock("1")).rejects.toThrow(`still banned by \`${KEY}\``);
    await h.block("1");
    expect((await h.unblock("1")).warning).toContain(KEY);
  });

  it("frees the place of a pairing request, and outweighs an approval", async () => {
    const h = await startWithBans({ channels: { test: { dmPolicy: "pairing" } } });
    for (const from of ["1", "2"]) await h.dm("hi", { from });
    const waiting = () => h.gateway.stores.shared.pairing.waiting("test", h.clock.now());
    await h.block("1");
    const [{ code, senderId }, ...others] = waiting();
    expect([senderId, others]).toEqual(["2", []]);
    await h.reload(denying(["2"], { dmPolicy: "pairing", allowFrom: [] }));
    const approval = await h.operate("pairing/approve", { channel: "test", code, notify: true });
    expect(approval).toMatchObject({ notified: "failed", warning: expect.stringContaining("lifts no ban") });
    expect([await hi(h), await hi(h, { from: "2" }), h.channel.sent.length]).toEqual(["refused", "refused", 2]);
  });

  it("warns of an ID that has not written, and of an approver", async () => {
    const h = await startWithBans();
    expect((await h.block("9")).warning).toContain("no recent message");
    expect((await h.block("boss")).warning).toContain("approver");
  });

  it.each([
    [{ senderId: "*" }, "exact ID"],
    [{ senderId: "test:" }, "expected a sender's ID"],
    [{ senderId: "accessGroup:a" }, "denyFrom"],
    [{ channel: "tset" }, 'There is no channel "tset"'],
    [{ channel: "webchat" }, "token"],
    [{ accountId: "work" }, "Its accounts are default"],
  ])("is refused for %j", async (typed, problem) => {
    const h = await startWithBans();
    await expect(h.block("1", typed)).rejects.toThrow(problem);
    expect(h.gateway.stores.shared.blocks.list()).toEqual([]);
  });

  it("is explained, and a message can be retried only once it is lifted", async () => {
    const h = await startWithBans();
    await h.block("a!b'c");
    const message = await h.dm("hi", { from: "a!b'c" });
    const advice = expect.stringContaining(String.raw`chartroom unblock --channel test --sender 'a!b'\''c'`);
    expect(adviceFor("main", h.stored(message))).toEqual(advice);
    const [{ id, ...row }] = h.inbox();
    expect(row).toMatchObject({ ...BLOCKED, advice, obstacle: expect.stringContaining("banned"), waits: false });
    await expect(h.operate("failed/retry", { id })).rejects.toThrow(BLOCKED.reason);
    await h.unblock("a!b'c");
    expect(h.inbox()).toMatchObject([{ advice: "The ban has been lifted since.", obstacle: undefined }]);
    await h.operate("failed/retry", { id });
    expect(h.channel.texts()).toEqual(["re: hi"]);
  });
});

it.each([
  ["a direct chat", { kind: "direct", id: "1" }],
  ["a room", { kind: "group", id: "room" }],
])("keeps only the last 50 of a banned flood in %s", async (_, peer) => {
  const h = await startWithBans(denying(["1", "2"]));
  const other = await h.dm("once", { from: "2", peer });
  const flood = Array.from({ length: 70 }, (_, index) => dm("1", `spam ${index}`, { channel: "test", peer }));
  await h.channel.link().receive(flood);
  expect([h.fates().length, h.fate(other), h.fate(flood[19]), h.fate(flood[20])]).toEqual([
    51,
    "refused",
    undefined,
    "refused",
  ]);
});
