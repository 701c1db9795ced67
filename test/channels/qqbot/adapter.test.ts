import { describe, expect, test } from "vitest";
import { qqbot } from "../../../channels/qqbot/definition.ts";
import { ANA, BOT_ID, GROUP, startQq } from "../../support/peers/qqbot.ts";
import { failureOf, open, signal, soon, started } from "../account.ts";

const [TO_ANA, TO_GROUP, TO_CHANNEL] = [`c2c:${ANA}`, `group:${GROUP}`, "channel:100010"];

async function setUp({ settings, link, ...options } = {}) {
  const peer = await started(startQq(options));
  const account = await open(qqbot, { ...peer.settings, ...settings });
  const gateway = await account.connect(link);
  const heard = ({ id }) => soon(() => gateway.cursor.includes(id) && gateway.received.find((one) => one.id === id));
  const logins = () => peer.frames.filter(({ op }) => op !== 1);
  return { peer, gateway, heard, logins, ...account };
}

describe("the connection", () => {
  test("asks for messages only, and its heartbeats hold the last stored event", async () => {
    const { peer, adapter, gateway, heard, logins } = await setUp({ heartbeatMs: 10 });
    await heard(peer.dm("hello"));
    const before = gateway.signsOfLife;
    await soon(() => peer.frames.at(-1).d === 2 && gateway.signsOfLife > before + 1);
    expect(logins()).toEqual([{ op: 2, d: { token: "QQBot qq-access-1", intents: 2 ** 25 + 2 ** 30, shard: [0, 1] } }]);
    expect(adapter.stallMs).toBe(15_010);
  });

  test("after a restart it gets what came meanwhile, and can still answer what came before", async () => {
    const { peer, gateway, heard } = await setUp();
    const before = await heard(peer.inGroup("before"));
    await gateway.stop();
    peer.dm("meanwhile");
    const restarted = await open(qqbot, peer.settings);
    expect((await restarted.connect({ cursor: gateway.cursor })).bodies()).toEqual(["meanwhile"]);
    await restarted.send(TO_GROUP, "hi");
    expect(peer.sent).toMatchObject([{ msg_id: before.id }]);
  });

  test("a message that could not be stored comes again, and nothing overtakes it", async () => {
    const { peer, gateway, connect } = await setUp({
      link: { beforeStore: () => Promise.reject(new Error("disk full")) },
    });
    peer.dm("one");
    peer.dm("two");
    await expect(gateway.ended).rejects.toThrow("disk full");
    expect((await connect({ cursor: gateway.cursor })).bodies()).toEqual(["one", "two"]);
  });

  test("another bot's session is not resumed", async () => {
    const { gateway, connect, logins } = await setUp();
    await gateway.stop();
    await connect({ cursor: gateway.cursor.replace("102000001", "7") });
    expect(logins().map(({ op }) => op)).toEqual([2, 2]);
  });

  test.each([
    [undefined, { failure: "transient" }, 6],
    [4009, { failure: "transient" }, 6],
    [4008, { failure: "transient", retryAfterMs: 60_000 }, 6],
    [4006, { failure: "transient" }, 2],
    [4902, { failure: "transient" }, 2],
    [4014, { failure: "auth", message: expect.stringContaining("enable them") }, 2],
    [4915, { failure: "auth", message: expect.stringContaining("banned") }, 2],
  ])("after close code %s", async (code, error, nextLogin) => {
    const { peer, gateway, connect, logins } = await setUp();
    peer.disconnect(code);
    expect(await failureOf(gateway.ended)).toMatchObject(error);
    await connect({ cursor: gateway.cursor });
    expect(logins()[1].op).toBe(nextLogin);
  });

  test("a session that QQ has forgotten is reported and replaced", async () => {
    const { peer, gateway, connect, warnings, logins } = await setUp();
    peer.transmit({ op: 7 });
    await expect(gateway.ended).rejects.toThrow("asked for a new connection");
    peer.forgetSession();
    let { cursor } = gateway;
    const saving = (link) => ({ ...link, cursor: () => cursor, saveCursor: async (saved) => void (cursor = saved) });
    const restarted = await open(qqbot, peer.settings);
    await expect(restarted.adapter.listen(saving({ signal }))).rejects.toThrow("refused the session");
    await connect({ cursor });
    expect(logins().map(({ op }) => op)).toEqual([2, 6, 2]);
    expect([warnings, restarted.warnings]).toEqual([[], [expect.stringContaining("will not deliver")]]);
  });

  test("an unreadable event holds up nothing", async () => {
    const { peer, heard, warnings } = await setUp();
    peer.dispatch("C2C_MESSAGE_CREATE", { id: "1", author: {} });
    peer.dispatch("FRIEND_ADD", {});
    expect((await heard(peer.dm("next"))).Body).toBe("next");
    expect(warnings).toEqual([expect.stringContaining("names no sender")]);
  });

  test.each([
    [200, { code: 100_001, message: "Too many requests" }, "transient"],
    [502, {}, "transient"],
    [200, { code: 100_007, message: "appid invalid" }, "auth"],
  ])("the token endpoint's %i %j is %s", async (status, body, failure) => {
    const peer = await started(startQq());
    peer.failNext(/Token/, status, body);
    expect(await failureOf((await open(qqbot, peer.settings)).connect())).toMatchObject({ failure });
  });

  test("appId is needed, and the secret may come from the environment", async () => {
    const peer = await started(startQq());
    const { clientSecret, ...settings } = peer.settings;
    await expect(open(qqbot, { ...peer.settings, appId: undefined })).rejects.toThrow("needs an appId");
    const account = await open(qqbot, { ...settings, appId: 102_000_001 }, { QQBOT_CLIENT_SECRET: clientSecret });
    expect((await account.connect()).isReady).toBe(true);
  });
});

describe("receiving", () => {
  test("a mention in a group", async () => {
    const { peer, heard } = await setUp();
    expect(await heard(peer.inGroup(" /new"))).toMatchObject({
      peer: { kind: "group", id: GROUP },
      to: TO_GROUP,
      sender: { id: ANA, name: "Ana" },
      BodyForCommands: "/new",
      mentions: { bot: true },
    });
  });

  test.each([
    [{ is_you: true }, { bot: true, someoneElse: false }, "hi [Emoji]"],
    [{}, { bot: false, someoneElse: true }, "@Mo hi [Emoji]"],
  ])("a group that shows the bot everything, with a mention of %j", async (who, mentions, BodyForCommands) => {
    const { peer, heard } = await setUp();
    const fields = { type: "GROUP_MESSAGE_CREATE", mentions: [{ member_openid: "AB", username: "Mo", ...who }] };
    const message = await heard(peer.inGroup('<@AB> hi <faceType=1,faceId="4",ext="e30=">', fields));
    expect(message).toMatchObject({ Body: "@Mo hi [Emoji]", BodyForCommands, mentions });
  });

  test("a guild channel's text is unescaped, and its guild and roles are kept", async () => {
    const { peer, heard } = await setUp();
    const fields = { member: { roles: ["4"] }, mentions: [{ id: BOT_ID, username: "Mo" }] };
    expect(await heard(peer.inChannel(`<@!${BOT_ID}> 1 &lt; 2 &amp;lt;`, fields))).toMatchObject({
      peer: { kind: "channel", id: "100010" },
      guildId: "187",
      sender: { id: "1234", roles: ["4"] },
      Body: "@Mo 1 < 2 &lt;",
      BodyForCommands: "1 < 2 &lt;",
      mentions: { bot: true, someoneElse: false },
    });
  });

  test("a quote brings its text, and quoting the bot is a mention", async () => {
    const { peer, heard, send } = await setUp();
    const { messageId } = await send(TO_GROUP, "At noon");
    const quoting = (msg_idx, content) =>
      heard(
        peer.inGroup("why?", { type: "GROUP_MESSAGE_CREATE", message_type: 103, msg_elements: [{ msg_idx, content }] }),
      );
    expect(await quoting(`REFIDX_${messageId}`)).toMatchObject({
      ReplyToBody: "At noon",
      mentions: { replyToBot: true },
    });
    expect(await quoting("REFIDX_old", "Hm")).toMatchObject({ ReplyToBody: "Hm", mentions: { replyToBot: false } });
  });

  test("files, and the words of a voice message", async () => {
    const { peer, heard } = await setUp();
    const attachments = [
      { content_type: "image/png", url: "gchat.qpic.cn/a", size: 3 },
      { content_type: "file", filename: "a.txt", url: "//c2c.qq.com/b" },
      {
        content_type: "voice",
        url: "https://qq.com/silk",
        voice_wav_url: "https://qq.com/wav",
        asr_refer_text: "你好",
      },
    ];
    expect(await heard(peer.dm("", { attachments }))).toMatchObject({
      Body: "[Voice: 你好]",
      attachments: [
        { kind: "image", ref: "https://gchat.qpic.cn/a", bytes: 3 },
        { kind: "document", ref: "https://c2c.qq.com/b", mimeType: "text/plain" },
        { kind: "audio", ref: "https://qq.com/wav" },
      ],
    });
  });

  test("a voice message comes as WAV where QQ has a copy, and every file with its true, bare type", async () => {
    const { peer, heard } = await setUp();
    const attachments = [
      { content_type: "voice", filename: "a.amr", url: "qq.com/silk", voice_wav_url: "qq.com/wav" },
      { content_type: "voice", filename: "b.amr", url: "qq.com/silk" },
      { content_type: "Text/Plain; charset=utf-8", url: "qq.com/c" },
    ];
    const types = (await heard(peer.dm("", { attachments }))).attachments.map(({ mimeType }) => mimeType);
    expect(types).toEqual(["audio/wav", "audio/silk", "text/plain"]);
  });

  test("a quote brings its files, and names the message by its ID", async () => {
    const { peer, heard } = await setUp();
    const attachments = [{ content_type: "image/jpeg", url: "gchat.qpic.cn/a" }];
    const { id } = await heard(peer.inGroup("", { attachments }));
    const quoting = (element) => heard(peer.inGroup("what is this?", { message_type: 103, msg_elements: [element] }));
    expect(await quoting({ msg_idx: "REFIDX_old", attachments })).toMatchObject({
      attachments: [],
      ReplyToAttachments: [{ kind: "image", ref: "https://gchat.qpic.cn/a" }],
    });
    const { ReplyToId, ReplyToAttachments } = await quoting({ msg_idx: `REFIDX_${id}` });
    expect([ReplyToId, ReplyToAttachments]).toEqual([id, undefined]);
  });

  const faceExt = Buffer.from('{"text":"得意"}').toString("base64");
  test.each([
    [
      "",
      { message_type: 3, ark_data: { ark_type: "map", fields: { title: "公园", address: "人民路 1 号", preview: 1 } } },
      "[Location: 公园; 人民路 1 号]",
    ],
    [
      "",
      { message_type: 3, ark_data: { ark_type: "contact_card", prompt: "推荐好友：Raj" } },
      "[Contact: 推荐好友：Raj]",
    ],
    ["look", { message_type: 3, ark_data: { ark_type: "miniapp", fields: { title: "打卡" } } }, "look\n[Card: 打卡]"],
    ["hi", { ark_data: { ark_type: "", prompt: "", fields: {} } }, "hi"],
    [`<faceType=1,faceId="4",ext="${faceExt}"> <faceType=6,faceId="0",ext="?">`, {}, "[Emoji: 得意] [Emoji]"],
    ["", { message_type: 102, msg_elements: [{ content: "one" }, { content: "two" }] }, "one\ntwo"],
    ["", { message_type: 999 }, "[Something that QQ does not show to bots]"],
    [" ", { message_type: 0 }, ""],
  ])("%j with %j reads %j", async (content, fields, body) => {
    const { peer, heard } = await setUp();
    expect((await heard(peer.dm(content, fields))).Body).toBe(body);
  });

  test("a file is fetched without the token, and only from the platform", async () => {
    const [{ peer, adapter }, other] = [await setUp(), await started(startQq())];
    peer.files.set("GET /file", Buffer.from("abc"));
    expect(String(await adapter.download({ ref: `${peer.url}/file` }, signal))).toBe("abc");
    expect(peer.requests(/file/)[0].headers.authorization).toBeUndefined();
    await expect(adapter.download({ ref: `${other.url}/file` }, signal)).rejects.toThrow("own hosts");
    expect(other.requests()).toEqual([]);
  });
});

describe("sending", () => {
  const answered = (peer) => peer.sent.map(({ msg_id }) => msg_id);

  test("typing and three sends answer a direct message, and the next goes unasked", async () => {
    const { peer, adapter, heard, send } = await setUp();
    const { id } = await heard(peer.dm("hello"));
    for (const to of [TO_ANA, TO_ANA, TO_GROUP]) await adapter.typing({ to, signal });
    for (const text of "abcd") await send(TO_ANA, text);
    expect(peer.sent.map(({ msg_type }) => msg_type)).toEqual([6, 0, 0, 0, 0]);
    expect(answered(peer)).toEqual([id, id, id, id, undefined]);
  });

  test("once the latest message has had its answers, those of the one before it are used", async () => {
    const { peer, heard, send } = await setUp();
    const [first, second] = [await heard(peer.dm("one")), await heard(peer.dm("two"))];
    for (const text of "abcdefghi") await send(TO_ANA, text);
    expect(answered(peer)).toEqual([...Array(4).fill(second.id), ...Array(4).fill(first.id), undefined]);
  });

  test("a group's message is answered for five minutes", async () => {
    const { peer, gateway, send } = await setUp();
    peer.inGroup("old", { timestamp: new Date(Date.now() - 5 * 60_000).toISOString() });
    await soon(() => gateway.received.length > 0);
    await send(TO_GROUP, "late");
    expect(answered(peer)).toEqual([undefined]);
  });

  test("a repeated send arrives once, after a restart and also after a newer message", async () => {
    const { peer, gateway, heard, send } = await setUp();
    await heard(peer.dm("hello"));
    const [again, { cursor }] = [{ idempotencyKey: "key" }, gateway];
    await send(TO_ANA, "once", again);
    await heard(peer.dm("newer"));
    await send(TO_ANA, "once", again);
    await gateway.stop();
    peer.failNext(/gateway/, 503, {});
    const restarted = await open(qqbot, peer.settings);
    await failureOf(restarted.connect({ cursor }));
    await restarted.send(TO_ANA, "once", again);
    expect(peer.texts()).toEqual(["once"]);
  });

  test("a send that QQ no longer takes as an answer goes unasked the next time", async () => {
    const { peer, heard, send } = await setUp();
    await heard(peer.dm("hello"));
    peer.refuseNextMessage(400, { code: 40_034_005, message: "已过期" });
    expect(await failureOf(send(TO_ANA, "hi", { idempotencyKey: "key" }))).toMatchObject({ failure: "transient" });
    await send(TO_ANA, "hi", { idempotencyKey: "key" });
    expect(answered(peer)).toEqual([undefined]);
  });

  test("a token is kept until QQ withdraws it, which costs one attempt", async () => {
    const { peer, send } = await setUp();
    await send(TO_ANA, "one");
    peer.withdrawToken();
    expect(await failureOf(send(TO_ANA, "two"))).toMatchObject({ failure: "transient" });
    await send(TO_ANA, "two");
    expect(peer.requests(/Token/)).toHaveLength(2);
  });

  test.each([
    [
      {},
      TO_GROUP,
      "**a** 2\\*3 [b](https://x.cn/(c))",
      { msg_type: 2, markdown: { content: "**a** 2\\*3 [b](https://x.cn/%28c%29)" } },
    ],
    [{}, TO_GROUP, "`` a`b `` https://x.cn/a_b", { markdown: { content: "`` a`b `` https://x.cn/a_b" } }],
    [{}, TO_GROUP, "2*3", { msg_type: 0, content: "2*3" }],
    [{ markdownSupport: false }, TO_ANA, "**a** [b](https://x.cn)", { msg_type: 0, content: "a b (https://x.cn)" }],
    [{}, TO_CHANNEL, "**1** < 2 @everyone", { scene: "channels", content: "1 &lt; 2 @\u200Beveryone" }],
    [{}, TO_GROUP, "<qqbot-at-everyone /> <@AB>", { content: "<\u200Bqqbot-at-everyone /> <\u200B@AB>" }],
    [{}, TO_GROUP, "**<qqbot-at-everyone />**", { markdown: { content: "**<\u200Bqqbot-at-everyone />**" } }],
  ])("with %j to %s, %j", async (settings, to, markdown, expected) => {
    const { peer, send } = await setUp({ settings });
    await send(to, markdown);
    expect(peer.sent).toMatchObject([expected]);
  });

  test("refused Markdown is a markup error, and a message held for review counts as sent", async () => {
    const { peer, send } = await setUp();
    peer.refuseNextMessage(400, { code: 50_056, message: "不允许发送 markdown content" });
    expect(await failureOf(send(TO_ANA, "**hi**"))).toMatchObject({ failure: "markup" });
    peer.refuseNextMessage(202, { code: 304_023, message: "push message is waiting for audit now" });
    await expect(send(TO_CHANNEL, "hi")).resolves.toEqual({});
  });

  test("a reply quotes by index in a group, and by ID in a guild channel", async () => {
    const { peer, heard, send } = await setUp();
    const [group, channel] = [await heard(peer.inGroup("a")), await heard(peer.inChannel("b"))];
    await send(TO_GROUP, "**hi**", { replyTo: group.id });
    await send(TO_CHANNEL, "hi", { replyTo: channel.id });
    expect(peer.sent).toMatchObject([
      { content: "hi", message_reference: { message_id: `REFIDX_${group.id}` } },
      { msg_id: channel.id, message_reference: { message_id: channel.id } },
    ]);
  });

  test("media is uploaded first, and in a guild channel an image goes as a form", async () => {
    const { peer, send } = await setUp();
    const image = { kind: "image", mimeType: "image/png", fileName: "a.png", data: btoa("abc") };
    const pdf = { ...image, kind: "document", mimeType: "application/pdf" };
    for (const [to, media] of [
      [TO_ANA, image],
      [TO_GROUP, pdf],
      [TO_CHANNEL, image],
    ])
      await send(to, "", { media });
    expect(peer.requests(/files/)[0].json).toMatchObject({ file_data: image.data, srv_send_msg: false });
    expect(peer.sent.slice(0, 2)).toMatchObject([
      { msg_type: 7, media: { file_info: "info-1" } },
      { media: { file_info: "info-4" } },
    ]);
    expect(await peer.sent[2].file_image.text()).toBe("abc");
    await expect(send(TO_CHANNEL, "", { media: pdf })).rejects.toThrow("no media but images");
  });

  test("targets", () => {
    expect([ANA, TO_GROUP, TO_CHANNEL].map((target) => qqbot.parseTarget(target).to)).toEqual([
      TO_ANA,
      TO_GROUP,
      TO_CHANNEL,
    ]);
    for (const bad of ["guild:1", "c2c:../x", "group:"]) expect(() => qqbot.parseTarget(bad)).toThrow("c2c:<openid>");
  });
});
