import { beforeEach, describe, expect, test } from "vitest";
import { ana, failureOf, plain, ROOM, setUp, signal } from "./harness.ts";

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

  test("a file name cannot break out of its header", async () => {
    await send({ media: media("document", "text/plain", "x", 'résumé "1";\r\n.txt') });
    expect(api.sent[0].file.fileName).toBe("résumé _1____.txt");
  });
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

  test("a group that became a supergroup is named by its new ID", async () => {
    api.fail("sendMessage", { status: 400, parameters: { migrate_to_chat_id: ROOM } });
    expect((await failureOf(send())).message).toContain(`is now ${ROOM}`);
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
