import { beforeEach, describe, expect, test } from "vitest";
import { ana, failureOf, listen, plain, ROOM, setUp, signal } from "./harness.ts";

const bold = (text) => ({ text, spans: [{ type: "bold", start: 0, end: text.length }] });
const media = (kind, mimeType, bytes = "bytes", fileName) => ({
  kind,
  mimeType,
  fileName,
  data: Buffer.from(bytes).toString("base64"),
});
let api, adapter;
const send = (request) => adapter.send({ to: "11", content: plain("hi"), idempotencyKey: "k", signal, ...request });

beforeEach(async () => {
  ({ api, adapter } = await setUp());
  api.dm(ana, "hello");
  api.topic(ROOM, 7, ana, "hello");
});

describe("text", () => {
  test("styled text goes as escaped HTML, in one request", async () => {
    expect(await send({ content: bold("a < b") })).toEqual({ messageId: "2" });
    expect(api.calls.map(({ params }) => params)).toEqual([
      { chat_id: 11, text: "<b>a &lt; b</b>", parse_mode: "HTML" },
    ]);
  });

  test("text without styles is not parsed", async () => {
    await send({ content: plain("<b>&amp;") });
    expect(api.sent[0].params).toEqual({ chat_id: 11, text: "<b>&amp;" });
  });

  test.each([
    ["7", 7, 7],
    ["1", undefined, 1],
    [undefined, undefined, undefined],
  ])("thread %s is topic %s on a send and %s on typing", async (threadId, onSend, onTyping) => {
    await send({ to: String(ROOM), threadId });
    await adapter.typing({ to: String(ROOM), threadId, signal });
    expect(api.sent[0].params.message_thread_id).toBe(onSend);
    expect(api.callsOf("sendChatAction")[0].params).toEqual({
      chat_id: ROOM,
      message_thread_id: onTyping,
      action: "typing",
    });
  });

  test("a malformed topic is refused rather than posted elsewhere", async () => {
    expect(await failureOf(send({ to: String(ROOM), threadId: "plans" }))).toMatchObject({ failure: "permanent" });
    expect(api.calls).toEqual([]);
  });

  test.each([
    ["1", 1],
    ["999", undefined],
    ["nonsense", undefined],
    ["99999999999999999999", undefined],
  ])("a reply to %j is delivered", async (replyTo, answered) => {
    await send({ replyTo });
    expect(api.sent.map(({ message }) => message.reply_to_message?.message_id)).toEqual([answered]);
  });

  test("repeating an edit or a deletion is no error, but editing a deleted message is", async () => {
    const request = { to: "11", ...(await send()), content: bold("new"), signal };
    await adapter.edit(request);
    await adapter.edit(request);
    await adapter.delete(request);
    await adapter.delete(request);
    expect(api.sent[0]).toMatchObject({ edits: [{ params: { text: "<b>new</b>" } }], deleted: true });
    expect(await failureOf(adapter.edit(request))).toMatchObject({ failure: "permanent" });
  });
});

describe("media", () => {
  test.each([
    ["image", "image/png", "photo", "image.png"],
    ["image", "image/svg+xml", "document", "image.svg"],
    ["document", "image/png", "document", "document.png"],
    ["document", "application/pdf", "document", "document.pdf"],
    ["audio", "audio/ogg; codecs=opus", "voice", "voice.ogg"],
    ["audio", "audio/mpeg", "audio", "audio.mp3"],
    ["audio", "audio/wav", "document", "audio.wav"],
    ["video", "video/mp4", "video", "video.mp4"],
    ["video", "video/webm", "document", "video.webm"],
  ])("%s of type %s goes as %s", async (kind, mimeType, field, fileName) => {
    const data = Buffer.from([0, 255, 13, 10, 128]);
    await send({ content: plain(""), media: media(kind, mimeType, data) });
    expect(api.sent.map(({ file }) => file)).toEqual([{ field, fileName, data }]);
  });

  test("a caption keeps its styles, topic and reply", async () => {
    await send({
      to: String(ROOM),
      threadId: "7",
      replyTo: "1",
      content: bold("café"),
      media: media("image", "image/png"),
    });
    const message = { reply_to_message: { message_id: 1 } };
    expect(api.sent).toMatchObject([{ text: "café", threadId: 7, params: { caption: "<b>café</b>" }, message }]);
  });

  test("a picture too large for a photo goes as a document", async () => {
    await send({ media: media("image", "image/png", Buffer.alloc(11_000_000)) });
    expect(api.sent[0].file.field).toBe("document");
  });

  test.each([
    [5000, 5000, "photo"],
    [5001, 5000, "document"],
    [2000, 100, "photo"],
    [100, 2001, "document"],
  ])("a picture of %i by %i goes once, as a %s", async (width, height, field) => {
    const data = Buffer.concat([Buffer.from("\x89PNG", "latin1"), Buffer.alloc(20)]);
    data.writeUInt32BE(width, 16);
    data.writeUInt32BE(height, 20);
    await send({ content: plain("a chart"), media: media("image", "image/png", data) });
    expect(api.sent).toMatchObject([{ text: "a chart", file: { field, data, fileName: "image.png" } }]);
  });

  test("a voice note to someone who has turned them off goes as a plain file", async () => {
    api.fail("sendVoice", { status: 400, description: "Bad Request: VOICE_MESSAGES_FORBIDDEN" });
    await send({ media: media("audio", "audio/ogg") });
    expect(api.sent).toMatchObject([
      { file: { field: "document" }, params: { disable_content_type_detection: "true" } },
    ]);
  });

  test("a photo that fails for any other reason is not sent again as a document", async () => {
    api.fail("sendPhoto", { status: 502 });
    expect(await failureOf(send({ media: media("image", "image/png") }))).toMatchObject({ failure: "transient" });
    expect(api.calls).toHaveLength(1);
  });

  test("a file name cannot break out of its header", async () => {
    await send({ media: media("document", "text/plain", "x", 'résumé "1";\r\n.txt') });
    expect(api.sent[0].file.fileName).toBe("résumé _1____.txt");
  });
});

describe("buttons", () => {
  const buttons = [
    { label: "Tea & <cake>", value: "a" },
    { label: "Café", value: "b" },
  ];

  test.each([undefined, media("image", "image/png")])("go one to a row, and can be taken off twice", async (file) => {
    const request = { to: "11", ...(await send({ buttons, media: file })), signal };
    expect(api.sent[0].message.reply_markup.inline_keyboard).toEqual([
      [{ text: "Tea & <cake>", callback_data: "a" }],
      [{ text: "Café", callback_data: "b" }],
    ]);
    await adapter.removeButtons(request);
    await adapter.removeButtons(request);
    expect(api.sent[0].message.reply_markup).toBeUndefined();
  });
});

describe("reactions", () => {
  const react = (emoji, more) => adapter.react({ to: "11", messageId: "1", emoji, signal, ...more });
  const shown = () => api.reactionsTo(api.inbound[0].message);

  test.each([
    ["❤️", "❤"],
    ["👍🏽", "👍"],
    ["🤷‍♀️", "🤷‍♀"],
  ])("%s is spelt %s", async (emoji, spelt) => {
    await react(emoji);
    expect(shown()).toEqual([spelt]);
  });

  test("one that Telegram lacks fails with the list, and without a request", async () => {
    expect(await failureOf(react("✅"))).toMatchObject({
      failure: "permanent",
      message: expect.stringContaining("👍 👎"),
    });
    await react("✅", { remove: true });
    expect(api.calls).toEqual([]);
  });

  test("taking one off succeeds twice, and leaves another that has replaced it", async () => {
    await react("👀");
    await react("👍");
    await react("👀", { remove: true });
    expect(shown()).toEqual(["👍"]);
    await react("👍", { remove: true });
    await react("👍", { remove: true });
    expect(shown()).toEqual([]);
  });

  test("one that the chat forbids warns with what to allow, until it works", async () => {
    const gateway = listen(adapter);
    await expect.poll(() => gateway.isReady).toBe(true);
    api.fail("setMessageReaction", { status: 400, description: "Bad Request: REACTION_INVALID" });
    expect(await failureOf(react("👀"))).toMatchObject({ failure: "permanent" });
    expect([...gateway.warnings.values()]).toEqual([expect.stringContaining("An admin can allow it")]);
    await react("👀");
    expect(gateway.warnings.size).toBe(0);
  });

  test.each(["latest", `${ROOM}/1`])("the ID %s reaches no message", async (messageId) => {
    expect(await failureOf(react("👍", { messageId }))).toMatchObject({ failure: "permanent" });
    expect(api.callsOf("setMessageReaction")).toEqual([]);
  });
});

test("typing that a send has taken down is shown again, unless it was stopped", async () => {
  const ended = { to: "11", signal };
  const running = { to: String(ROOM), threadId: "7", signal };
  for (const place of [ended, running]) {
    await adapter.typing(place);
    await send(place);
    if (place === ended) await adapter.stopTyping(place);
  }
  const typedIn = () => api.callsOf("sendChatAction").map(({ params }) => [params.chat_id, params.message_thread_id]);
  await expect.poll(typedIn).toEqual([
    [11, undefined],
    [ROOM, 7],
    [ROOM, 7],
  ]);
});

describe("failures", () => {
  test.each([
    [{ status: 429, retryAfter: 7 }, "transient", 7000],
    [{ status: 500 }, "transient", undefined],
    [{ status: 408 }, "transient", undefined],
    [{ status: 400, description: "Bad Request: can't parse entities: Unexpected end tag" }, "markup", undefined],
    [{ status: 400, description: "Bad Request: ENTITIES_TOO_LONG" }, "markup", undefined],
    [{ status: 400, description: "Bad Request: chat not found" }, "permanent", undefined],
    [{ status: 403, description: "Forbidden: bot was blocked by the user" }, "permanent", undefined],
    [{ status: 401 }, "auth", undefined],
  ])("%j is %s", async (fault, failure, retryAfterMs) => {
    api.fail("sendMessage", fault);
    expect(await failureOf(send())).toMatchObject({ name: "ChannelError", failure, retryAfterMs });
    expect(api.calls).toHaveLength(1);
  });

  test.each([
    ["sendMessage", undefined],
    ["sendPhoto", media("image", "image/png")],
  ])("an unanswered %s ends with its signal, as transient", async (method, file) => {
    api.fail(method, { hang: "before" });
    const deadline = new AbortController();
    const failure = failureOf(send({ media: file, signal: deadline.signal }));
    await expect.poll(() => api.calls[0]?.status).toBe("hung");
    deadline.abort();
    expect(await failure).toMatchObject({ failure: "transient" });
    expect(await failureOf(send({ media: file, signal: deadline.signal }))).toMatchObject({ failure: "transient" });
  });
});
