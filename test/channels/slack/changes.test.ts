import { describe, expect, it } from "vitest";
import { emojiNamed, nameOfEmoji } from "../../../channels/slack/emoji.ts";
import { PLATFORM } from "../../../channels/contract.ts";
import { ANA, asAppMention, BOT, GENERAL, GROUP_DM, RAJ } from "../../support/peers/slack.ts";
import { failureOf, setUp, signal, start } from "./harness.ts";

const to = `channel:${GENERAL}`;

describe("an edit on Slack", () => {
  it("is the whole message, with an ID of its own that a redelivery repeats", async () => {
    const { api, link } = await start();
    const { ts: thread_ts } = api.record(GENERAL, RAJ, "root");
    const message = api.record(GENERAL, ANA, "helo", { thread_ts });
    api.edit(message, "hello");
    api.edit(message, `<@${BOT}> /status`);
    api.events.deliver(api.events.delivered.at(-1));
    const edits = [await link.next(), await link.next(), await link.next()];

    expect(edits[1]).toMatchObject({
      type: "edit",
      messageId: message.ts,
      peer: { kind: "channel", id: GENERAL },
      threadId: thread_ts,
      teamId: "T1",
      sender: { id: ANA, name: "Ana" },
      Body: "@Mo /status",
      BodyForCommands: "/status",
      mentions: { bot: true },
      recent: [{ text: "root" }],
    });
    expect([new Set([message.ts, edits[0].id, edits[1].id]).size, edits[2]]).toEqual([3, edits[1]]);
  });

  it("is not a link's preview, a new reply, an app's update or the app_mention that repeats it", async () => {
    const { api, hear } = await start();
    const message = api.record(GENERAL, ANA, `<@${BOT}> see`, { edited: { user: ANA, ts: "1.000000" } });
    api.alter(message, { attachments: [{ from_url: "https://a.example", text: "Preview" }] });
    api.alter(message, { thread_ts: message.ts });
    api.events.deliver(asAppMention(message));
    api.edit(api.record(GENERAL, BOT, "mine"), "still mine");
    api.edit(api.record(GENERAL, RAJ, "10%", { bot_id: "B0CI" }), "20%");
    api.remove(api.record(GENERAL, BOT, "a draft"));
    expect((await hear(GENERAL, ANA, "real")).Body).toBe("real");
  });
});

describe("a deletion on Slack", () => {
  it.each([
    ["D0ANA", { kind: "direct", id: ANA }],
    [GROUP_DM, { kind: "group", id: GROUP_DM }],
  ])("in %s is the platform's, where the message was", async (channel, peer) => {
    const { api, link } = await start();
    const message = api.record(channel, ANA, "oops", { thread_ts: "1.1" });
    api.remove(message);
    expect(await link.next()).toMatchObject({
      type: "deletion",
      messageId: message.ts,
      peer,
      threadId: "1.1",
      sender: PLATFORM,
    });
  });

  it("of a thread's first message is told by its tombstone", async () => {
    const { api, link } = await start();
    const root = api.record(GENERAL, ANA, "oops");
    api.record(GENERAL, RAJ, "reply", { thread_ts: root.ts });
    root.thread_ts = root.ts;
    api.remove(root);
    const { type, messageId, threadId } = await link.next();
    expect([type, messageId, threadId]).toEqual(["deletion", root.ts, undefined]);
  });

  it("or an edit changes what a thread brings", async () => {
    const { api, link, hear } = await start();
    const root = api.record(GENERAL, RAJ, "Monday");
    const secret = api.record(GENERAL, RAJ, "my PIN", { thread_ts: root.ts });
    await hear(GENERAL, ANA, "one", { thread_ts: root.ts });
    api.remove(secret);
    api.edit(root, "Friday");
    await Promise.all([link.next(), link.next()]);
    api.write(GENERAL, ANA, "two", { thread_ts: root.ts });
    await expect.poll(() => link.received[3]?.recent).toMatchObject([{ text: "Friday" }]);
  });
});

describe("a reaction on Slack", () => {
  it("finds its thread, and says whose message it is on", async () => {
    const { api, link } = await start();
    const answer = api.record(GENERAL, BOT, "Paris", { thread_ts: api.record(GENERAL, RAJ, "root").ts });
    api.react(answer, BOT, "eyes");
    api.react(answer, ANA, "+1::skin-tone-4");
    api.react(answer, ANA, "+1::skin-tone-4", "reaction_removed");
    const [added, removed] = [await link.next(), await link.next()];

    expect(added).toMatchObject({
      type: "reaction",
      messageId: answer.ts,
      peer: { kind: "channel", id: GENERAL },
      threadId: answer.thread_ts,
      teamId: "T1",
      sender: { id: ANA, name: "Ana" },
      ReplyToSender: { id: BOT, isSelf: true },
      emoji: "👍🏽",
    });
    expect([added.removed, removed.removed, added.id === removed.id]).toEqual([undefined, true, false]);
    expect(api.callsOf("conversations.replies")).toHaveLength(1);
  });

  it("needs no look-up for a message that has been seen", async () => {
    const { api, link, hear } = await start();
    await hear(GENERAL, RAJ, "lunch?");
    api.react(api.inbound[0], ANA, "shipit");
    const { emoji, ReplyToSender } = await link.next();
    expect([emoji, ReplyToSender, api.callsOf("conversations.replies")]).toEqual([":shipit:", { id: RAJ }, []]);
  });

  it("is added and removed by name, however often", async () => {
    const { api, adapter } = await setUp();
    const message = api.record(GENERAL, ANA, "hi");
    const react = (emoji, remove) => adapter.react({ to, messageId: message.ts, emoji, remove, signal });
    for (const emoji of ["👍🏽", "👍🏽", "❤", ":shipit:", "eyes"]) await react(emoji);
    for (const emoji of ["👀", "👀"]) await react(emoji, true);
    expect(api.reactionsTo(message)).toEqual(["+1::skin-tone-4", "heart", "shipit"]);
    expect(await failureOf(react("👍👍"))).toMatchObject({
      failure: "permanent",
      message: expect.stringContaining("It takes one standard emoji"),
    });
  });

  it.each([
    ["heart", "❤️"],
    ["one", "1️⃣"],
    ["flag-no", "🇳🇴"],
    ["point_up::skin-tone-2", "☝🏻"],
    ["woman-running::skin-tone-6", "🏃🏿‍♀️"],
    ["handshake::skin-tone-2-5", "🫱🏻‍🫲🏾"],
  ])("named %s is %s", async (name, emoji) => {
    expect([await emojiNamed(name), await nameOfEmoji(emoji)]).toEqual([emoji, name]);
  });
});
