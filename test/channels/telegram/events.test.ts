import { beforeEach, describe, expect, test, vi } from "vitest";
import { readEvent } from "../../../src/inbound/read-event.ts";
import { createHold } from "../../support/fake-model.ts";
import { BOT, user } from "../../support/fake-telegram.ts";
import { samplesOf } from "../../support/fake-telegram/traffic.ts";
import { typeErrors } from "../../support/published-types.ts";
import { ana, listen, plain, ROOM, setUp, signal } from "./harness.ts";

const raj = user(12, "Raj");
const buttons = [{ label: "Tea", value: "t" }];
let api, adapter, gateway, beforeStore;

beforeEach(async () => {
  ({ api, adapter } = await setUp());
  beforeStore = undefined;
  gateway = listen(adapter, { beforeStore: () => beforeStore?.() });
  await vi.waitUntil(api.isPolling, { interval: 5 });
});

async function eventsOf(type) {
  await expect.poll(api.unconfirmed, { interval: 5 }).toBe(0);
  return gateway.received.filter((event) => event.type === type);
}

/** The bot's message in a topic. */
async function botWrites(topic, more) {
  api.topic(ROOM, topic, ana, "hi");
  await adapter.send({ to: String(ROOM), threadId: String(topic ?? 1), content: plain("Which?"), signal, ...more });
  return api.sent.at(-1).message;
}

describe("an edit", () => {
  test("is the whole message as it reads now, with an ID that a redelivery repeats", async () => {
    const { message } = api.topic(ROOM, 7, ana, "status");
    const update = api.edit(message, "/status@rig_bot", { edit_date: message.date + 5 });
    const [edit] = await eventsOf("edit");
    expect(edit).toMatchObject({
      messageId: "1",
      threadId: "7",
      BodyForCommands: "/status",
      mentions: { bot: true },
      sentAt: (message.date + 5) * 1000,
    });
    api.redeliver(update);
    await expect.poll(() => eventsOf("edit")).toEqual([edit, edit]);
  });

  test("differs in its ID from one in the same second, and from one that it goes back to", async () => {
    const { message } = api.dm(ana, "Monday");
    for (const [text, edit_date] of [
      ["Tuesday", 10],
      ["Friday", 10],
      ["Tuesday", 11],
    ])
      api.edit(message, text, { edit_date });
    expect(new Set((await eventsOf("edit")).map(({ id }) => id)).size).toBe(3);
  });

  test("that replaces only the photo counts", async () => {
    api.edit(api.dm(ana, "mine", api.photo("cat")).message, "mine", api.photo("dog"));
    expect(await eventsOf("edit")).toHaveLength(1);
  });

  test("is not reported for unchanged words, a moving location or the bot's own message", async () => {
    api.edit(api.dm(ana, "see example.com").message, "see example.com", {
      link_preview_options: { is_disabled: true },
    });
    const location = { latitude: 1, longitude: 2, live_period: 900 };
    api.edit(api.dm(ana, "", { location }).message, "", { location: { ...location, latitude: 1.5 } });
    api.edit(api.group(ROOM, BOT, "draft").message, "final");
    expect(await eventsOf("edit")).toEqual([]);
  });

  test("that could not be stored is reported on the next connection", async () => {
    const { message } = api.dm(ana, "Monday");
    await eventsOf("edit");
    beforeStore = () => Promise.reject(new Error("disk full"));
    api.edit(message, "Tuesday");
    await expect(gateway.ended).rejects.toThrow("disk full");
    await expect.poll(listen(adapter).bodies).toEqual(["Tuesday"]);
  });

  test("that cannot be read is not taken for a repeat of its message", async () => {
    api.edit(api.dm(ana, "Monday").message, "Tuesday", { from: undefined });
    expect(await eventsOf(undefined)).toMatchObject([{ id: "1" }, { id: "update:1001", unreadable: true }]);
  });
});

describe("a reaction", () => {
  test("is one event for each emoji that came or went", async () => {
    api.react(raj, await botWrites(7), ["👍", "🔥"], ["👎", "👍"]);
    const events = await eventsOf("reaction");
    const common = { messageId: "2", threadId: "7", sender: { id: "12" } };
    expect(events).toMatchObject([
      { ...common, emoji: "👎", removed: true },
      { ...common, emoji: "🔥" },
    ]);
    expect([events[1].removed, events[0].id === events[1].id]).toEqual([undefined, false]);
  });

  test("is in the topic of a person's message, and in General if the message is unknown", async () => {
    const { message } = api.topic(ROOM, 9, ana, "hi");
    api.react(raj, message, ["👍"]);
    api.react(raj, { ...message, message_id: 500 }, ["👍"]);
    expect((await eventsOf("reaction")).map(({ threadId }) => threadId)).toEqual(["9", "1"]);
  });

  test("by an anonymous admin is the group's, and the bot's own is left out", async () => {
    const { message } = api.group(ROOM, ana, "hi");
    const { chat, message_id } = message;
    const new_reaction = [{ type: "custom_emoji", custom_emoji_id: "5" }, { type: "paid" }];
    api.push({ message_reaction: { chat, message_id, actor_chat: chat, date: 1, old_reaction: [], new_reaction } });
    api.react(BOT, message, ["👀"]);
    const sender = { id: String(ROOM) };
    expect(await eventsOf("reaction")).toMatchObject([
      { sender, emoji: "a custom emoji" },
      { sender, emoji: "⭐" },
    ]);
  });
});

describe("a press", () => {
  const answered = () => api.callsOf("answerCallbackQuery").map(({ params }) => params.callback_query_id);

  test("has the label and text that Telegram shows, and is acknowledged only once it is stored", async () => {
    const message = await botWrites(7, { buttons });
    await eventsOf("button");
    const disk = createHold();
    let isWriting = false;
    beforeStore = () => ((isWriting = true), disk.promise);
    const { callback_query: query } = api.press(raj, message, "t");
    await expect.poll(() => isWriting).toBe(true);
    // A whole round trip, in which an early acknowledgement would have arrived.
    await adapter.identify(signal);
    expect(answered()).toEqual([]);
    disk.release();
    await expect.poll(answered).toEqual([query.id]);
    expect(await eventsOf("button")).toMatchObject([
      { messageId: "2", threadId: "7", sender: { id: "12" }, value: "t", label: "Tea", ReplyToBody: "Which?" },
    ]);
  });

  test("with data that no button has is refused", async () => {
    api.press(raj, await botWrites(7, { buttons }), "made up");
    expect(await eventsOf("button")).toEqual([]);
    expect(gateway.received.at(-1)).toMatchObject({ sender: { id: "12" }, refusal: expect.stringContaining("button") });
    await expect.poll(answered).toHaveLength(1);
  });

  test("on a message that Telegram no longer shows has its topic and no label", async () => {
    const { chat, message_id } = await botWrites(7, { buttons });
    api.press(raj, { chat, message_id, date: 0 }, "t");
    const [{ threadId, value, label }] = await eventsOf("button");
    expect([threadId, value, label]).toEqual(["7", "t", ""]);
  });

  test("with data of its own, on a message without buttons, gives the gateway no words", async () => {
    api.press(raj, await botWrites(7), "Yes, pay them");
    const [press] = await eventsOf("button");
    expect(readEvent(press, press).message.Body).toBe("");
  });

  test("that is too old to acknowledge holds up nothing", async () => {
    api.fail("answerCallbackQuery", { status: 400, description: "Bad Request: query is too old" });
    api.press(raj, await botWrites(7, { buttons }), "t");
    await expect.poll(() => api.callsOf("answerCallbackQuery")[0]?.status).toBe(400);
    api.dm(ana, "still there?");
    await expect.poll(gateway.bodies).toContain("still there?");
  });
});

test("what passes in groups and forums fits the published types, which a misspelt field does not", async () => {
  api.basicGroup(-7, ana, "hi");
  api.upgrade(ana, -7, -1007, { is_forum: true });
  const message = await botWrites(7, { buttons, replyTo: "1" });
  const origin = { type: "user", sender_user: raj, date: 1 };
  api.topic(ROOM, 7, ana, "what?", { external_reply: { origin, ...api.photo("cat") } });
  api.topic(ROOM, 7, ana, "", { forward_origin: origin, location: { latitude: 1, longitude: 2, live_period: 60 } });
  api.react(raj, message, ["🔥"], ["👍"]);
  api.press(raj, { chat: message.chat, message_id: 2, date: 0 }, "t");
  await eventsOf("button");
  api.fail("sendPhoto", { status: 400, description: "Bad Request: PHOTO_INVALID_DIMENSIONS" });
  await botWrites(7, { buttons, media: { kind: "image", mimeType: "image/png", data: "AAAA" } });
  const wrong = samplesOf('import("grammy/types").Message', { ...message, migrated_to: 5 });
  expect(await typeErrors([...api.traffic(), ...wrong])).toEqual([expect.stringContaining("migrated_to")]);
});
