import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { line } from "../../../channels/line/definition.ts";
import { PLATFORM } from "../../../channels/contract.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { configOf } from "../../support/config.ts";
import { GROUP, startLine, USER } from "../../support/peers/line.ts";
import { failureOf, open, signal, soon, started } from "../account.ts";
import { listen } from "../telegram/harness.ts";

async function setUp(settings, options) {
  const peer = await started(startLine());
  const account = await open(line, { ...peer.settings, ...settings });
  const gateway = await account.connect(options);
  const hear = async (...event) => {
    await gateway.post(peer.webhook(peer.event(...event)));
    return gateway.received.at(-1);
  };
  return { peer, gateway, hear, ...account };
}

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

describe("reply tokens", () => {
  const ways = (peer) => peer.sent.map(({ by }) => by);

  test("each message pays for one send to its own chat, and the rest are pushed", async () => {
    const { peer, hear, send } = await setUp();
    await hear("hello");
    await hear("there");
    for (const to of [GROUP, USER, USER, USER]) await send(to, "hi");
    expect(peer.sent.map(({ to, by }) => [to, by])).toEqual([
      [GROUP, "push"],
      [USER, "reply"],
      [USER, "reply"],
      [USER, "push"],
    ]);
    expect(peer.requests(/reply/)).toHaveLength(2);
  });

  test("useReplyTokens: false always pushes", async () => {
    const { peer, hear, send } = await setUp({ useReplyTokens: false });
    await hear("hello");
    await send(USER, "hi");
    expect(ways(peer)).toEqual(["push"]);
  });

  test("one that is too old is not tried", async () => {
    const { peer, hear, send } = await setUp();
    await hear("hello");
    vi.setSystemTime(Date.now() + 61_000);
    onTestFinished(() => void vi.useRealTimers());
    await send(USER, "hi");
    expect([ways(peer), peer.requests(/reply/)]).toEqual([["push"], []]);
  });

  test("one that LINE refuses costs no attempt", async () => {
    const { peer, hear, send } = await setUp();
    await hear("hello", { replyToken: "spent", deliveryContext: { isRedelivery: true } });
    const idempotencyKey = randomUUID();
    await send(USER, "hi", { idempotencyKey });
    expect([ways(peer), peer.requests(/push/)[0].headers["x-line-retry-key"]]).toEqual([["push"], idempotencyKey]);
  });

  test.each([429, 504])("after %i nothing is pushed, and the next attempt has the same token", async (status) => {
    const { peer, hear, send } = await setUp();
    await hear("hello");
    peer.failNext(/reply/, status, { message: "Later" });
    const again = { idempotencyKey: randomUUID() };
    expect(await failureOf(send(USER, "hi", again))).toMatchObject({ failure: "transient" });
    expect(ways(peer)).toEqual([]);
    await send(USER, "hi", again);
    expect(ways(peer)).toEqual(["reply"]);
  });

  test("a push is repeated as a push, although a token has come since", async () => {
    const { peer, hear, send } = await setUp();
    const again = { idempotencyKey: randomUUID() };
    await send(USER, "once", again);
    await hear("hello");
    await send(USER, "once", again);
    await send(USER, "next");
    expect(ways(peer)).toEqual(["push", "reply"]);
  });

  test("so is one from before a restart, although a message came while the account connected", async () => {
    const { peer, send } = await setUp();
    const again = { idempotencyKey: randomUUID() };
    await send(USER, "once", again);

    const next = await open(line, peer.settings);
    const { body, headers } = peer.webhook(peer.event("hello"));
    const request = { headers: new Headers(headers), body: Buffer.from(body), json: () => JSON.parse(body) };
    let posting;
    const serve = (_, handler) => (posting = handler(request));
    const gateway = listen({ listen: (link) => next.adapter.listen({ ...link, serve }) });
    await Promise.all([posting, soon(() => gateway.isReady)]);
    await next.send(USER, "once", again);
    expect([gateway.bodies(), ways(peer)]).toEqual([["hello"], ["push"]]);
  });

  test("a used-up allowance shows in status until a push goes through, and replies go on", async () => {
    const { peer, gateway, hear, send } = await setUp();
    peer.failNext(/push/, 429, { message: "You have reached your monthly limit." });
    await failureOf(send(USER, "lost"));
    await hear("hello");
    await send(USER, "free");
    expect([...gateway.warnings.values()]).toEqual([expect.stringContaining("allowance")]);
    await send(USER, "next month");
    expect([gateway.warnings.size, ways(peer)]).toEqual([0, ["reply", "push"]]);
  });
});

describe("buttons", () => {
  const longest = { label: "長\n".repeat(20), value: "v|".repeat(32) };
  const buttons = [{ label: "Tea", value: "a" }, longest];

  test("they follow the text in one request, and a press is read after a restart", async () => {
    const { peer, send } = await setUp();
    await send(GROUP, "x".repeat(5000), { buttons });
    expect([peer.requests(/push/).length, peer.sent.map(({ type }) => type)]).toEqual([1, ["text", "flex"]]);

    const next = await open(line, peer.settings);
    const gateway = await next.connect();
    const presses = buttons.map(({ label }) => peer.press(label, { group: GROUP }));
    await gateway.post(peer.webhook(...presses));
    const [{ messageId }] = gateway.received;
    expect(gateway.received).toMatchObject(
      buttons.map((button, index) => ({ ...button, type: "button", messageId, id: presses[index].webhookEventId })),
    );
    await next.send(GROUP, "Coming");
    expect(peer.sent.at(-1).by).toBe("reply");
  });

  test("a press has the text above it, which an answer can quote", async () => {
    const { peer, gateway, send } = await setUp();
    await send(USER, "Which?", { buttons });
    await gateway.post(peer.webhook(peer.press("Tea")));
    const [{ ReplyToBody, messageId }] = gateway.received;
    await send(USER, "Coming", { replyTo: messageId });
    expect([ReplyToBody, peer.sent.at(-1).quoteToken]).toEqual(["Which?", `quote-${peer.sent[0].id}`]);
  });

  test.each([
    ["a changed label", (data) => data.replace("Tea", "Gin"), {}],
    ["another chat's data", (data) => data, { group: GROUP }],
    ["data of the account's own rich menu", () => "action=buy", {}],
  ])("a postback with %s is refused", async (_, change, fields) => {
    const { peer, gateway, send } = await setUp();
    await send(USER, "Which?", { buttons });
    await gateway.post(peer.webhook(peer.postback({ data: change(peer.actions()[0].data) }, fields)));
    expect(gateway.received).toMatchObject([{ Body: "[Button]", refusal: expect.stringContaining("did not send") }]);
    expect(gateway.received[0].type).toBeUndefined();
  });

  test("turning a rich menu's page is no message", async () => {
    const { peer, gateway } = await setUp();
    const params = { newRichMenuAliasId: "b", status: "SUCCESS" };
    expect((await gateway.post(peer.webhook(peer.postback({ data: "b", params })))).status).toBe(200);
    expect(gateway.received).toEqual([]);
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
