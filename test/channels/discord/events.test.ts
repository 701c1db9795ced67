import { describe, expect, it } from "vitest";
import { PLATFORM } from "../../../channels/contract.ts";
import { ANA, BOT, GENERAL, GUILD, messageWith, PARTY, RAJ, STAFF_ROLE, THREAD } from "../../support/peers/discord.ts";
import { connected, failureOf, itKeepsToPublishedTypes, start } from "./harness.ts";

const IN_THREAD = { peer: { kind: "channel", id: GENERAL }, threadId: THREAD, guildId: GUILD };

describe("an edit on Discord", () => {
  it("is the whole message as it reads now, under an ID of its own", async () => {
    const { api, link, hear } = await start();
    const { id } = await hear(THREAD, ANA, "status", { roles: [STAFF_ROLE] });
    const edited = api.edit(api.inbound[0], `<@${BOT.id}> /status`);
    api.edit(edited, "never mind");
    const [first, second] = [await link.next(), await link.next()];
    expect(first).toMatchObject({
      ...IN_THREAD,
      type: "edit",
      messageId: id,
      sender: { id: ANA.id, roles: [STAFF_ROLE] },
      sentAt: Date.parse(edited.edited_timestamp),
      Body: "@Mo /status",
      BodyForCommands: "/status",
      mentions: { bot: true },
    });
    expect(new Set([id, first.id, second.id]).size).toBe(3);
  });

  it("is not a link preview, a pin, or a bot's change to its message", async () => {
    const { api, link, hear } = await start();
    const dayOld = new Date(Date.now() - 86_400_000).toISOString();
    await hear(GENERAL, ANA, "https://example.org");
    await hear(GENERAL, { ...RAJ, bot: true }, "working");
    await hear(GENERAL, RAJ, "edited yesterday", { edited_timestamp: dayOld });
    const [linked, bots, old] = api.inbound;
    api.update(linked, { embeds: [{ type: "link", url: "https://example.org", title: "Preview" }] });
    api.edit(bots, "done");
    api.edit(api.write(GENERAL, BOT, "a draft"), "an answer");
    api.update(old, { pinned: true });
    api.update(api.edit(linked, "real"), { pinned: true });
    api.write(GENERAL, ANA, "last");
    expect([(await link.next()).Body, (await link.next()).Body]).toEqual(["real", "last"]);
  });
});

describe("a deletion on Discord", () => {
  it("in bulk is one for each message but the bot's own, with its author's roles", async () => {
    const { api, link, hear } = await start();
    await hear(THREAD, ANA, "one", { roles: [STAFF_ROLE] });
    api.delete(api.inbound[0], api.write(THREAD, BOT, "mine"), { id: "5" });
    const [seen, unseen] = [await link.next(), await link.next()];
    expect([seen, unseen]).toMatchObject([
      { ...IN_THREAD, type: "deletion", messageId: api.inbound[0].id, sender: { ...PLATFORM, roles: [STAFF_ROLE] } },
      { ...IN_THREAD, type: "deletion", messageId: "5", sender: PLATFORM },
    ]);
    expect(new Set([seen.id, unseen.id, seen.messageId, unseen.messageId]).size).toBe(4);
  });

  it("in a direct chat that this process has not seen belongs to that person's chat", async () => {
    const { api, link } = await start();
    api.delete({ id: "5", channel_id: api.directChat(RAJ.id).id });
    expect(await link.next()).toMatchObject({
      type: "deletion",
      peer: { kind: "direct", id: RAJ.id },
      sender: PLATFORM,
    });
  });

  it("in a direct chat that Discord does not know is refused, and not under its message's ID", async () => {
    const { api, link } = await start();
    api.delete({ id: "5", channel_id: "6" });
    expect(await link.next()).toMatchObject({ unreadable: true, id: "session-1:2" });
  });
});

describe("a person's reaction on Discord", () => {
  it("names them and the message's author, also when it is taken off, and the bot's own is left out", async () => {
    const { api, link } = await start();
    const answer = api.write(THREAD, BOT, "Paris");
    api.react(answer, BOT, "👀");
    for (const removed of [false, true, false]) api.react(answer, ANA, "👍", { removed, roles: [STAFF_ROLE] });
    const heard = [await link.next(), await link.next(), await link.next()];
    const reaction = {
      ...IN_THREAD,
      type: "reaction",
      messageId: answer.id,
      emoji: "👍",
      sender: { id: ANA.id, name: "Ana", roles: [STAFF_ROLE] },
      ReplyToSender: { id: BOT.id, isSelf: true },
    };
    expect(heard).toMatchObject([reaction, reaction, reaction]);
    expect(heard.map(({ removed }) => removed)).toEqual([undefined, true, undefined]);
    expect(new Set(heard.map(({ id }) => id)).size).toBe(3);
  });

  it("to a message from before the connection still has their name, and a custom emoji has its own", async () => {
    const { api, link } = await start();
    const earlier = (channelId) => messageWith({ id: "5", channel_id: channelId, author: BOT, content: "" });
    api.react(earlier(api.directChat(ANA.id).id), ANA, PARTY);
    api.react(earlier(GENERAL), RAJ, "👍", { removed: true });
    expect([await link.next(), await link.next()]).toMatchObject([
      {
        peer: { kind: "direct", id: ANA.id },
        sender: { name: "Ana" },
        emoji: ":party:",
        ReplyToSender: { isSelf: true },
      },
      { sender: { name: "Raj", roles: [] }, removed: true },
    ]);
  });
});

it("a reaction whose channel cannot be looked up is refused, and holds up no message", async () => {
  const { api, link } = await start();
  api.fail(new RegExp(`/channels/${THREAD}$`), { status: 502 });
  api.react(messageWith({ id: "5", channel_id: THREAD, author: BOT, content: "" }), ANA, "👍");
  api.dm(ANA, "still there?");
  await Promise.race([link.ended, link.next().then(link.next)]);
  expect(link.received).toMatchObject([{ unreadable: true }, { Body: "still there?" }]);
});

it("an edit, a reaction and a deletion keep their IDs when a resume replays them", async () => {
  const { api, adapter, link, hear } = await start();
  await hear(GENERAL, ANA, "one");
  api.react(api.edit(api.inbound[0], "two"), RAJ, "👍");
  api.delete(api.inbound[0]);
  const idsFrom = async ({ next }) => [(await next()).id, (await next()).id, (await next()).id];
  const first = await idsFrom(link);
  await link.stop().catch(() => {});
  const cursor = JSON.stringify({ ...JSON.parse(link.cursor), sequence: 2 });
  expect(await idsFrom(await connected(adapter, { cursor }))).toEqual(first);
});

describe("the bot's reaction on Discord", () => {
  const PUT = /^PUT /;

  async function ready() {
    const { api, adapter } = await start();
    const message = api.write(THREAD, ANA, "hi");
    const react = (emoji, remove) =>
      adapter.react({
        to: `channel:${GENERAL}`,
        threadId: THREAD,
        messageId: message.id,
        emoji,
        remove,
        signal: new AbortController().signal,
      });
    return { api, message, react };
  }

  it("takes any spelling of an emoji, and comes off even if the message is gone", async () => {
    const { api, message, react } = await ready();
    const custom = `party:${PARTY.id}`;
    const spellings = [
      ["❤", "❤️"],
      ["👍\ufe0f", "👍"],
      ["#️⃣", "#️⃣"],
      [":party:", custom],
      [`<a:${custom}>`, custom],
    ];
    for (const [given, shown] of spellings) {
      await react(given);
      expect([...api.ownReactions(message)]).toEqual([shown]);
      await react(given, true);
    }
    expect(api.ownReactions(message).size).toBe(0);
    api.delete(message);
    await expect(react("👍", true)).resolves.toBeUndefined();
  });

  it.each(["..", "thumbsup", "👍👍", "other:5"])("%s is refused with what Discord takes", async (emoji) => {
    const { react } = await ready();
    const refusal = { failure: "permanent", message: expect.stringContaining("one Unicode emoji") };
    expect(await failureOf(react(emoji))).toMatchObject(refusal);
  });

  it("says which permission it lacks", async () => {
    const { api, react } = await ready();
    api.fail(PUT, { status: 403, body: { code: 50_013, message: "Missing Permissions" } });
    await expect(react("👍")).rejects.toThrow("Add Reactions");
  });

  it("waits out a short rate limit, and not a long one", async () => {
    const { api, message, react } = await ready();
    api.fail(PUT, { status: 429, headers: { "retry-after": "0.01" } });
    await react("👍");
    expect([...api.ownReactions(message)]).toEqual(["👍"]);
    api.fail(PUT, { status: 429, headers: { "retry-after": "60" } });
    expect((await failureOf(react("👀"))).retryAfterMs).toBeGreaterThanOrEqual(60_000);
  });
});

itKeepsToPublishedTypes();
