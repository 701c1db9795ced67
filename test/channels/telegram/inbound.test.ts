import { beforeEach, describe, expect, test } from "vitest";
import { BOT, user } from "../../support/fake-telegram.ts";
import { ana, failureOf, listen, plain, ROOM, setUp, signal } from "./harness.ts";

const raj = user(12, "Raj");
const channel = { id: -100555, type: "channel", title: "News" };
let api, adapter, gateway, warnings;

beforeEach(async () => {
  ({ api, adapter, warnings } = await setUp({}, { accountId: "work" }));
  gateway = listen(adapter);
});

/** What the gateway got for an injected message. */
async function received({ message }) {
  await expect.poll(api.unconfirmed).toBe(0);
  return gateway.received.find(({ id }) => id === String(message.message_id));
}

describe("conversations and senders", () => {
  test("a direct message", async () => {
    const injected = api.dm({ ...ana, last_name: "Silva" }, "hello");
    expect(await received(injected)).toEqual({
      channel: "telegram",
      accountId: "work",
      id: "1",
      peer: { kind: "direct", id: "11" },
      sender: { id: "11", name: "Ana Silva", username: "ana" },
      sentAt: injected.message.date * 1000,
      Body: "hello",
      BodyForCommands: "hello",
      mentions: { bot: false, someoneElse: false, replyToBot: false },
    });
  });

  test.each(["group", "supergroup"])("a %s is a group", async (type) => {
    const message = await received(api.group(-7, ana, "hi", { chat: { id: -7, type, title: "Crew" } }));
    expect(message).toMatchObject({ peer: { kind: "group", id: "-7" }, roomName: "Crew" });
  });

  test.each([
    ["a forum topic", () => api.topic(ROOM, 7, ana, "hi"), "7"],
    ["the General topic", () => api.topic(ROOM, undefined, ana, "hi"), "1"],
    ["a reply in the General topic", () => api.topic(ROOM, undefined, ana, "hi", { message_thread_id: 40 }), "1"],
    ["a reply outside a forum", () => api.group(ROOM, ana, "hi", { message_thread_id: 40 }), undefined],
    ["a topic of a direct chat", () => api.dm(ana, "hi", { threadId: 9 }), "9"],
  ])("the thread of %s", async (_, inject, threadId) => {
    expect((await received(inject())).threadId).toBe(threadId);
  });

  test("an anonymous admin and a channel are their chats, not Telegram's placeholder bot", async () => {
    const placeholder = { id: 1087968824, is_bot: true, first_name: "Group" };
    const room = { id: ROOM, type: "supergroup", title: "Crew" };
    const admin = api.group(ROOM, placeholder, "hi", { sender_chat: room, author_signature: "Captain" });
    const asChannel = api.group(ROOM, placeholder, "hi", { sender_chat: channel });
    expect((await received(admin)).sender).toEqual({ id: String(ROOM), name: "Captain" });
    expect((await received(asChannel)).sender).toEqual({ id: "-100555", name: "News" });
  });

  test("bots and the account itself are marked", async () => {
    const other = await received(api.group(ROOM, { ...raj, is_bot: true }, "beep"));
    expect(other.sender).toEqual({ id: "12", name: "Raj", username: "raj", isBot: true });
    expect((await received(api.group(ROOM, BOT, "echo"))).sender).toMatchObject({ isBot: true, isSelf: true });
  });

  test("service messages are confirmed and start nothing", async () => {
    const { message } = api.group(ROOM, ana, "first draft");
    api.group(ROOM, ana, "", { new_chat_members: [raj] });
    api.group(ROOM, ana, "", { pinned_message: message });
    api.group(ROOM, ana, "", { new_chat_photo: api.photo("logo").photo });
    await expect.poll(api.unconfirmed).toBe(0);
    expect([gateway.bodies(), warnings]).toEqual([["first draft"], []]);
  });
});

describe("mentions and commands", () => {
  test.each([
    // Text, mentions the bot, mentions someone else, text for commands.
    ["😀 hi @RIG_bot", true, false, "😀 hi @RIG_bot"],
    ["@rig_bot, /status", true, false, "/status"],
    ["@rig_bot", true, false, ""],
    ["/queue@Rig_Bot collect", true, false, "/queue collect"],
    ["/status", false, false, "/status"],
    ["/status@other_bot", false, true, "/status@other_bot"],
    ["/status@rig_bot2", false, true, "/status@rig_bot2"],
    ["@rig_bot_fan stop", false, true, "@rig_bot_fan stop"],
    ["@rig_bot ask @raj", true, true, "ask @raj"],
    ["mail me@rig_bot.example", false, false, "mail me@rig_bot.example"],
  ])("%j", async (text, bot, someoneElse, BodyForCommands) => {
    const message = await received(api.group(ROOM, ana, text));
    expect(message).toMatchObject({ Body: text, BodyForCommands, mentions: { bot, someoneElse } });
  });

  test.each([
    ["/status@other_bot", {}, "it is a command for another bot"],
    ["/start@other_bot", {}, "it is a command for another bot"],
    ["/roll@other_bot what does this do, @rig_bot?", {}, undefined],
    ["try /roll@other_bot", {}, undefined],
    ["/roll@other_bot", { forward_origin: { type: "user", sender_user: raj } }, undefined],
  ])("%j with %j has the refusal %j", async (text, fields, refusal) => {
    expect((await received(api.group(ROOM, ana, text, fields))).refusal).toBe(refusal);
  });

  test.each([
    ["/start", /greeting[^:]*]$/],
    ["/start@rig_bot ref_42", /greeting.*: ref_42]$/],
  ])("%j asks for a greeting", async (text, words) => {
    expect(await received(api.group(ROOM, ana, text))).toMatchObject({
      BodyForAgent: expect.stringMatching(words),
      BodyForCommands: "",
      mentions: { bot: true },
    });
  });

  test.each(["/started", "how do I /start?"])("%j is no start", async (text) => {
    expect((await received(api.dm(ana, text))).BodyForAgent).toBeUndefined();
  });

  test("a caption mentions as a text does", async () => {
    const message = await received(api.group(ROOM, ana, "look @rig_bot", api.photo("cat")));
    expect(message).toMatchObject({ Body: "look @rig_bot", mentions: { bot: true } });
  });

  test.each([
    [{ type: "text_mention", user: BOT }, true, false],
    [{ type: "text_mention", user: raj }, false, true],
    [{ type: "code" }, false, false],
  ])("the entity %j", async (entity, bot, someoneElse) => {
    const injected = api.group(ROOM, ana, "@rig_bot", { entities: [{ ...entity, offset: 0, length: 8 }] });
    expect((await received(injected)).mentions).toMatchObject({ bot, someoneElse });
  });
});

describe("replies and forwards", () => {
  test("a reply to the bot", async () => {
    api.group(ROOM, ana, "question");
    await adapter.send({ to: String(ROOM), content: plain("answer"), signal });
    expect(await received(api.group(ROOM, ana, "thanks", { replyTo: api.sent[0].message }))).toMatchObject({
      Body: "thanks",
      ReplyToId: "2",
      ReplyToBody: "answer",
      ReplyToSender: { id: String(BOT.id) },
      mentions: { replyToBot: true },
    });
  });

  test("a partial quote stands in for the whole message", async () => {
    const replyTo = api.group(ROOM, raj, "one two three").message;
    const message = await received(api.group(ROOM, ana, "why?", { replyTo, quote: { text: "two", position: 4 } }));
    expect(message).toMatchObject({ ReplyToBody: "two", ReplyToSender: { id: "12" }, mentions: { replyToBot: false } });
  });

  test("a reply to a bare photo names it and brings it", async () => {
    const replyTo = api.group(ROOM, raj, "", api.photo("cat")).message;
    expect(await received(api.group(ROOM, ana, "nice", { replyTo }))).toMatchObject({
      ReplyToBody: "[image]",
      ReplyToAttachments: [{ kind: "image", ref: replyTo.photo[1].file_id }],
    });
  });

  test("a reply to a photo in another chat brings it", async () => {
    const external_reply = { origin: { type: "channel", chat: channel, message_id: 3 }, ...api.photo("cat") };
    const { ReplyToBody, ReplyToAttachments } = await received(api.dm(ana, "what is this?", { external_reply }));
    const bytes = await adapter.download(ReplyToAttachments[0], signal);
    expect([ReplyToBody, Buffer.from(bytes).toString()]).toEqual(["[image]", "cat"]);
  });

  test("a quote from another chat has no ID", async () => {
    const external_reply = { origin: { type: "channel", chat: channel, message_id: 3 }, message_id: 3 };
    const message = await received(api.dm(ana, "true?", { external_reply, quote: { text: "It rains" } }));
    expect(message).toMatchObject({ ReplyToBody: "It rains", ReplyToSender: { id: "-100555", name: "News" } });
    expect(message.ReplyToId).toBeUndefined();
  });

  test("writing in a topic that the bot created is no reply to it", async () => {
    const replyTo = api.topic(ROOM, 7, BOT, "", { forum_topic_created: { name: "Plans" } }).message;
    const message = await received(api.topic(ROOM, 7, ana, "hi", { replyTo }));
    expect([message.ReplyToId, message.mentions.replyToBot]).toEqual([undefined, false]);
  });

  test.each([
    [{ type: "user", sender_user: raj }, "Raj"],
    [{ type: "hidden_user", sender_user_name: "Someone" }, "Someone"],
    [{ type: "chat", sender_chat: { id: -7, type: "supergroup", title: "Crew" } }, "Crew"],
    [{ type: "channel", chat: channel }, "News"],
  ])("a forward from %j", async (forward_origin, forwardedFrom) => {
    expect(await received(api.dm(ana, "fyi", { forward_origin }))).toMatchObject({
      forwardedFrom,
      sender: { id: "11" },
    });
  });
});

describe("what may continue", () => {
  const forward = { forward_origin: { type: "user", sender_user: raj } };

  test.each([
    [4096, true],
    [2049, true],
    [1999, undefined],
  ])("a text of %i characters: %s", async (length, mayContinue) => {
    expect((await received(api.dm(ana, "x".repeat(length)))).mayContinue).toBe(mayContinue);
  });

  test("a forward, and the comment just ahead of it in one poll", async () => {
    api.group(ROOM, ana, "not theirs");
    api.group(ROOM, raj, "news", forward);
    api.dm(ana, "long before", { date: 1 });
    api.dm(ana, "news", forward);
    api.dm(ana, "is this true?");
    await received(api.dm(ana, "news", forward));
    expect(gateway.received.map(({ mayContinue = false }) => mayContinue)).toEqual([
      false,
      true,
      false,
      true,
      true,
      true,
    ]);
  });
});

describe("content", () => {
  test("hidden links are written out", async () => {
    const entities = [
      { type: "text_link", offset: 3, length: 4, url: "https://a.example/" },
      { type: "text_link", offset: 11, length: 4, url: "https://b.example/" },
    ];
    const { Body } = await received(api.dm(ana, "😀 this or that?", { entities }));
    expect(Body).toBe("😀 [this](https://a.example/) or [that](https://b.example/)?");
  });

  const location = { latitude: 38.7, longitude: -9.1 };
  test.each([
    [{ sticker: { file_id: "s", emoji: "👍" } }, "[Sticker: 👍]"],
    [{ sticker: { file_id: "s" } }, "[Sticker]"],
    [{ location }, "[Location: 38.7, -9.1]"],
    [{ location: { ...location, live_period: 900 } }, "[Live location: 38.7, -9.1]"],
    [{ invoice: { title: "Tea", description: "One pot" } }, "[Invoice: Tea; One pot]"],
    [{ giveaway: { prize_description: "A mug" } }, "[Giveaway: A mug]"],
    [{ location, venue: { location, title: "Café", address: "Rua 1" } }, "[Location: Café; Rua 1; 38.7, -9.1]"],
    [{ contact: { first_name: "Raj", phone_number: "+15550001" } }, "[Contact: Raj; +15550001]"],
    [{ poll: { question: "Lunch?", options: [{ text: "Yes" }, { text: "No" }] } }, "[Poll: Lunch?; Yes; No]"],
  ])("%j becomes text that is never read as a command", async (fields, Body) => {
    expect(await received(api.dm(ana, "", fields))).toMatchObject({ Body, BodyForCommands: "" });
  });

  test.each([{}, { passport_data: {} }])("a message with nothing to read but %j is refused", async (fields) => {
    expect(await received(api.dm(ana, "", fields))).toMatchObject({
      refusal: expect.stringContaining("no text or file"),
    });
  });

  test("a rich message keeps its words, links and mentions", async () => {
    const paragraph = (text) => ({ type: "paragraph", text });
    const blocks = [
      paragraph([{ type: "mention", text: "@rig_bot", username: "rig_bot" }, " read ", { type: "bold", text: "this" }]),
      {
        type: "list",
        items: [{ label: "1", blocks: [paragraph({ type: "url", text: "a", url: "https://a.example" })] }],
      },
      { type: "table", cells: [[{ text: "x" }, { text: "y" }]] },
    ];
    expect(await received(api.group(ROOM, ana, "", { rich_message: { blocks } }))).toMatchObject({
      Body: "@rig_bot read this\n[a](https://a.example)\nx | y",
      mentions: { bot: true },
    });
  });

  const file = { file_id: "f" };
  test.each([
    [
      "a document",
      () => api.document("%PDF", "a.pdf", "application/pdf"),
      { kind: "document", fileName: "a.pdf", bytes: 4 },
    ],
    [
      "a picture sent as a file",
      () => api.document("png", "a.png", "image/png"),
      { kind: "image", mimeType: "image/png" },
    ],
    ["a voice note", () => api.voice("ogg"), { kind: "audio", mimeType: "audio/ogg" }],
    ["a voice note without a type", () => ({ voice: file }), { kind: "audio", mimeType: "audio/ogg" }],
    [
      "a recording sent as a file",
      () => api.document("x", "a.wav", "Audio/WAV; rate=8000"),
      { kind: "audio", mimeType: "audio/wav" },
    ],
    ["music", () => ({ audio: file }), { kind: "audio", ref: "f" }],
    ["a video", () => ({ video: { ...file, mime_type: "video/webm" } }), { kind: "video", mimeType: "video/webm" }],
    ["a video note", () => ({ video_note: file }), { kind: "video", mimeType: "video/mp4" }],
    ["an animation", () => ({ animation: file, document: file }), { kind: "video" }],
  ])("%s is one attachment", async (_, fields, attachment) => {
    expect(await received(api.dm(ana, "", fields()))).toMatchObject({ Body: "", attachments: [attachment] });
  });

  test("an album's photos share an ID and download in order, at their largest size", async () => {
    const [first, ...rest] = api.album(["one", "two", "three"]);
    api.dm(ana, "holiday", first);
    for (const photo of rest) api.dm(ana, "", photo);
    await expect.poll(gateway.bodies).toEqual(["holiday", "", ""]);
    expect(gateway.received.map(({ albumId }) => albumId)).toEqual(Array(3).fill(first.media_group_id));
    const files = await Promise.all(
      gateway.received.map(({ attachments }) => adapter.download(attachments[0], signal)),
    );
    expect(files.map((bytes) => Buffer.from(bytes).toString())).toEqual(["one", "two", "three"]);
  });

  test("a file over Telegram's limit fails for good", async () => {
    const { attachments } = await received(api.dm(ana, "", api.document(Buffer.alloc(21 * 1024 * 1024), "big.bin")));
    const message = expect.stringContaining("too big");
    expect(await failureOf(adapter.download(attachments[0], signal))).toMatchObject({ failure: "permanent", message });
  });
});
