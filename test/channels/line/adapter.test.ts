import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { line } from "../../../channels/line/definition.ts";
import { PLATFORM } from "../../../channels/contract.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { configOf } from "../../support/config.ts";
import { GROUP, startLine, USER } from "../../support/peers/line.ts";
import { failureOf, open, signal, started } from "../account.ts";
import { setUp } from "./harness.ts";

describe("receiving", () => {
  test("a group message has its sender's and its group's names, which are looked up once", async () => {
    const { peer, hear } = await setUp();
    await hear("first", { group: GROUP });
    expect(await hear("hello", { group: GROUP })).toEqual({
      channel: "line",
      accountId: "default",
      id: "1002",
      peer: { kind: "group", id: GROUP },
      roomName: "Hikers",
      sender: { id: USER, name: "Ana" },
      sentAt: 1_700_000_000_000,
      Body: "hello",
      BodyForCommands: "hello",
      mentions: { bot: false, someoneElse: false, quotedBot: false },
    });
    expect(peer.requests(/group/)).toHaveLength(2);
  });

  test("a name that never comes costs no message", async () => {
    const { peer, hear } = await setUp();
    peer.nameOfUser = new Promise(() => {});
    expect((await hear("hello")).sender).toEqual({ id: USER });
  });

  test("a message that waits for a name is not overtaken", async () => {
    const { peer, gateway, hear } = await setUp();
    peer.nameOfUser = sleep(50, "Ana");
    const anonymous = { source: { type: "room", roomId: `R${"c".repeat(32)}` } };
    await Promise.all([hear("first"), hear("second", anonymous)]);
    expect(gateway.received.map(({ Body, sender }) => [Body, sender.id])).toEqual([
      ["first", USER],
      ["second", ""],
    ]);
  });

  test.each([
    ["no signature", ({ body }) => ({ body })],
    ["a changed body", ({ body, headers }) => ({ body: body.replace("hello", "jello"), headers })],
    ["the same JSON spelt otherwise", ({ body, headers }) => ({ body: `${body} `, headers })],
    ["a short signature", ({ body }) => ({ body, headers: { "x-line-signature": "AAAA" } })],
  ])("a request with %s is refused before anything is looked up", async (_, spoil) => {
    const { peer, gateway } = await setUp();
    expect((await gateway.post(spoil(peer.webhook(peer.event("hello"))))).status).toBe(401);
    expect([gateway.received, peer.requests(/profile/)]).toEqual([[], []]);
  });

  test("a message that could not be stored is not acknowledged", async () => {
    const { hear } = await setUp({}, { beforeStore: () => Promise.reject(new Error("disk full")) });
    await expect(hear("hello")).rejects.toThrow("disk full");
  });

  test("other events, standby and an unreadable event do not hold up the rest of a request", async () => {
    const { peer, gateway, warnings } = await setUp();
    const events = [
      { type: "follow" },
      peer.event("theirs", { mode: "standby" }),
      { type: "message" },
      peer.event("ours"),
    ];
    expect((await gateway.post(peer.webhook(...events))).status).toBe(200);
    expect((await gateway.post(peer.webhook())).status).toBe(200);
    expect(gateway.bodies()).toEqual([undefined, "ours"]);
    expect(warnings).toEqual([expect.stringContaining("names no chat")]);
  });

  test.each([
    [{ type: "user", isSelf: true }, { bot: true, someoneElse: false }, "/new"],
    [{ type: "user", userId: USER, isSelf: false }, { bot: false, someoneElse: true }, "@Bo👋 /new"],
    [{ type: "all" }, { bot: false, someoneElse: false }, "@Bo👋 /new"],
  ])("a mention of %j", async (mentionee, mentions, BodyForCommands) => {
    const { hear } = await setUp();
    const content = { text: "@Bo👋 /new", mention: { mentionees: [{ index: 0, length: 5, ...mentionee }] } };
    expect(await hear(content, { group: GROUP })).toMatchObject({ Body: "@Bo👋 /new", BodyForCommands, mentions });
  });

  test("a quote brings its text, and quoting the bot is a mention", async () => {
    const { hear, send } = await setUp();
    const { messageId } = await send(GROUP, "At noon");
    const first = await hear({ text: "why?", quotedMessageId: messageId }, { group: GROUP });
    expect(first).toMatchObject({ ReplyToId: messageId, ReplyToBody: "At noon", mentions: { quotedBot: true } });
    expect(await hear({ text: "yes", quotedMessageId: first.id }, { group: GROUP })).toMatchObject({
      ReplyToBody: "why?",
      ReplyToSender: { name: "Ana" },
      mentions: { quotedBot: false },
    });
  });

  const own = { contentProvider: { type: "line" } };
  const elsewhere = { contentProvider: { type: "external", originalContentUrl: "https://example.com/a.mp4" } };
  test.each([
    [
      { type: "image", ...own, imageSet: { id: "set" } },
      { Body: "", albumId: "set", attachments: [{ kind: "image" }] },
    ],
    [{ type: "audio", ...own }, { attachments: [{ kind: "audio", mimeType: "audio/mp4" }] }],
    [
      { type: "file", fileName: "a.txt", fileSize: 3 },
      { attachments: [{ kind: "document", mimeType: "text/plain", fileName: "a.txt", bytes: 3 }] },
    ],
    [
      { type: "file", fileName: "a.xlsx", fileSize: 3 },
      { attachments: [{ mimeType: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet" }] },
    ],
    [{ type: "poll" }, { Body: "[poll]" }],
    [{ type: "video", ...elsewhere }, { Body: "[video: https://example.com/a.mp4]" }],
    [{ type: "sticker", keywords: ["yay", "joy"] }, { Body: "[Sticker: yay, joy]" }],
    [
      { type: "location", title: "/stop", latitude: 1, longitude: 2 },
      { Body: "[Location: /stop; 1, 2]", BodyForCommands: "" },
    ],
  ])("content such as %j", async (content, expected) => {
    const { hear } = await setUp();
    expect(await hear(content)).toMatchObject(expected);
  });

  test("a download is bounded, and one that is not ready is waited for", async () => {
    const { peer, adapter } = await setUp();
    peer.files.set("1", Buffer.from("abc")).set("2", Buffer.alloc(20 * 2 ** 20 + 1));
    expect(String(await adapter.download({ ref: "1" }, signal))).toBe("abc");
    await expect(adapter.download({ ref: "2" }, signal)).rejects.toThrow("larger than 20 MB");
    peer.failNext(/content/, 202, Buffer.alloc(0));
    expect(String(await adapter.download({ ref: "1" }, signal))).toBe("abc");
    peer.files.set("3", Buffer.alloc(0));
    await expect(adapter.download({ ref: "3" }, AbortSignal.timeout(30))).rejects.toThrow("aborted");
  });

  test("the webhook is served although LINE's API is down", async () => {
    const peer = await started(startLine());
    peer.failNext(/info/, 503, {});
    const { connect, warnings } = await open(line, peer.settings);
    const gateway = await connect();
    expect((await gateway.post(peer.webhook(peer.event("hello")))).status).toBe(200);
    expect(warnings).toEqual([expect.stringContaining("could not be checked")]);
  });
});

describe("sending", () => {
  test("text is plain, with its links spelled out and counted", async () => {
    const { peer, send } = await setUp();
    const markdown = "**See** [the map](https://example.com/m)";
    await send(USER, markdown);
    expect(peer.sent).toMatchObject([{ to: USER, type: "text", text: "See the map (https://example.com/m)" }]);
    expect(line.measure(parseMarkdown(markdown))).toBe(peer.sent[0].text.length);
  });

  test("a send that is repeated after a restart arrives once", async () => {
    const { peer, send } = await setUp();
    const again = { idempotencyKey: randomUUID() };
    const first = await send(USER, "once", again);
    expect(await (await open(line, peer.settings)).send(USER, "once", again)).toEqual(first);
    expect(peer.sent).toHaveLength(1);
  });

  test("a reply quotes a message of the same chat only", async () => {
    const { peer, hear, send } = await setUp();
    const { id } = await hear("hello");
    for (const [to, replyTo] of [
      [USER, id],
      [GROUP, id],
      [USER, "unknown"],
    ])
      await send(to, "hi", { replyTo });
    expect(peer.sent.map(({ quoteToken }) => quoteToken)).toEqual([`quote-${id}`, undefined, undefined]);
  });

  test.each([
    [429, "You have reached your monthly limit.", "permanent"],
    [429, "The API rate limit has been exceeded. Try again later.", "transient"],
    [500, "Internal server error", "transient"],
    [401, "Authentication failed", "auth"],
  ])("%i %s is %s", async (status, message, failure) => {
    const { peer, send } = await setUp();
    peer.failNext(/push/, status, { message });
    expect(await failureOf(send(USER, "hi"))).toMatchObject({ failure, message: expect.stringContaining(message) });
  });

  test("typing shows in direct chats only", async () => {
    const { peer, adapter } = await setUp();
    for (const to of [GROUP, USER]) await adapter.typing({ to, signal });
    expect(peer.requests(/loading/).map(({ json }) => json)).toEqual([{ chatId: USER, loadingSeconds: 10 }]);
  });
});

describe("edits and unsending", () => {
  test("an edit is the whole message under an ID of its own", async () => {
    const { peer, gateway } = await setUp();
    const original = peer.event("at 5", { group: GROUP });
    const mention = { mentionees: [{ type: "user", isSelf: true, index: 0, length: 4 }] };
    const edit = peer.edit(original, { text: "@Bot at 6", mention });
    await gateway.post(peer.webhook(original, edit));
    expect(gateway.received[1]).toMatchObject({
      type: "edit",
      id: edit.webhookEventId,
      messageId: original.message.id,
      peer: { kind: "group", id: GROUP },
      sender: { id: USER, name: "Ana" },
      sentAt: edit.timestamp,
      Body: "@Bot at 6",
      BodyForCommands: "at 6",
      mentions: { bot: true },
    });
  });

  test("a quote has the latest text in whatever order edits come, and none once it is unsent", async () => {
    const { peer, gateway, hear } = await setUp();
    const original = peer.event("at 5", { group: GROUP });
    const [older, newer] = ["at 6", "at 7"].map((text) => peer.edit(original, { text }));
    const quoted = async () =>
      (await hear({ text: "?", quotedMessageId: original.message.id }, { group: GROUP })).ReplyToBody;
    await gateway.post(peer.webhook(original, newer, older));
    expect(await quoted()).toBe("at 7");
    await gateway.post(peer.webhook(peer.unsend(original), original));
    expect(await quoted()).toBeUndefined();
  });

  test.each([
    [
      { type: "group", groupId: GROUP, userId: USER },
      { id: USER, name: "Ana" },
    ],
    [{ type: "group", groupId: GROUP }, PLATFORM],
  ])("unsending from %j", async (source, sender) => {
    const { peer, gateway } = await setUp();
    const event = peer.unsend(peer.event("oops"), { source });
    await gateway.post(peer.webhook(event));
    expect(gateway.received).toMatchObject([{ type: "deletion", id: event.webhookEventId, messageId: "1001", sender }]);
  });
});

describe("settings", () => {
  const configure = (block) => configOf({ channels: { line: block } }, new ChannelRegistry([line]));

  test("the environment gives both credentials, and a missing one is named", async () => {
    const peer = await started(startLine());
    const { channelAccessToken, channelSecret, apiRoot } = peer.settings;
    const env = { LINE_CHANNEL_ACCESS_TOKEN: channelAccessToken };
    await expect(open(line, { apiRoot }, env)).rejects.toThrow("set channelSecret or secretFile");
    const gateway = await (await open(line, { apiRoot }, { ...env, LINE_CHANNEL_SECRET: channelSecret })).connect();
    expect([gateway.path, (await gateway.post(peer.webhook())).status]).toEqual(["/line/webhook", 200]);
  });

  test.each([
    { replyToMode: "batched" },
    { replyToModeByChatType: { group: "batched" } },
    { accounts: { work: { replyToMode: "batched" } } },
  ])("%j is rejected", (block) => {
    expect(() => configure(block)).toThrow(/replyToMode.*expected one of "off"\|"first"\|"all"/);
  });

  test("a target is case-sensitive", () => {
    expect([USER, `group:${GROUP}`].map(line.parseTarget)).toEqual([{ to: USER }, { to: GROUP }]);
    for (const bad of [USER.toLowerCase(), `${USER}0`, "@ana"])
      expect(() => line.parseTarget(bad)).toThrow("capital U");
  });
});
