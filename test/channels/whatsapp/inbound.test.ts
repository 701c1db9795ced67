import { expect, test } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { ANA, BEN, BOT, GROUP, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { soon, started, startGatewayOn } from "../account.ts";
import { online } from "../online.ts";

const IN_GROUP = { from: GROUP, participant: ANA.jid };
const TO_SELF = { from: BOT.jid, recipient: BOT.jid };
const withContext = (text, contextInfo) => ({ extendedTextMessage: { text, contextInfo } });
const MENTION = withContext(`@${parseInt(BOT.lid)} /status`, { mentionedJid: [BOT.lid] });
const QUOTE = withContext("why?", { stanzaId: "Q1", participant: BOT.jid, quotedMessage: { conversation: "earlier" } });

test("a sender is known by number, also behind a hidden ID once WhatsApp has told it", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const id = peer.write("unknown", { from: ANA.lid, addressing_mode: "lid" });
  expect(await next()).toMatchObject({ id, sender: { id: ANA.lid, name: "Ana" }, sentAt: 1_700_000_000_000 });
  peer.write("told", { from: ANA.lid, addressing_mode: "lid", sender_pn: ANA.jid });
  peer.write("remembered", { from: ANA.lid, addressing_mode: "lid" });
  expect([(await next()).peer.id, (await next()).peer.id]).toEqual([ANA.number, ANA.number]);
});

test("messages that waited at WhatsApp arrive in order", async () => {
  const peer = await startWhatsApp();
  for (const text of ["one", "two", "three"]) peer.write(text);
  const { gateway } = await online(whatsapp, peer);
  await expect.poll(gateway.bodies).toEqual(["one", "two", "three"]);
});

test("mentions are native, by number, or by a quote", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const other = withContext("you", { mentionedJid: [ANA.jid] });
  for (const message of [MENTION, "ask +1 (555) 000-0000", "order 155500000001", other, QUOTE])
    peer.write(message, IN_GROUP);
  expect(await next()).toMatchObject({
    peer: { kind: "group", id: GROUP },
    mentions: { bot: true },
    BodyForCommands: "/status",
  });
  expect((await next()).mentions.bot).toBe(true);
  expect((await next()).mentions.bot).toBe(false);
  expect((await next()).mentions).toMatchObject({ bot: false, someoneElse: true });
  expect(await next()).toMatchObject({ ReplyToId: "Q1", ReplyToBody: "earlier", mentions: { quotedBot: true } });
});

test("statuses, the owner's own messages and what devices exchange start nothing", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  peer.write("my day", { from: "status@broadcast", participant: ANA.jid });
  peer.write({ protocolMessage: { type: 3, ephemeralExpiration: 86_400 } });
  peer.write({ messageContextInfo: { deviceListMetadataVersion: 2 } });
  peer.write("a note", TO_SELF);
  peer.write("real");
  expect((await next()).Body).toBe("real");
});

test("a file is decrypted, unless it was altered or is on a foreign host", async () => {
  const { peer, next, download } = await online(whatsapp, startWhatsApp());
  const other = await started(startWhatsApp());
  for (const host of [peer, other])
    peer.write({ imageMessage: { ...(await host.upload("image", "pixels", "image/png")), caption: "look" } });

  const [own, foreign] = [await next(), await next()];
  expect(own).toMatchObject({ Body: "look", attachments: [{ kind: "image", mimeType: "image/png" }] });
  expect(await download(own.attachments[0])).toBe("pixels");
  await expect(download(foreign.attachments[0])).rejects.toThrow("platform's own hosts");
  Object.values(peer.files)[0][0] ^= 1;
  await expect(download(own.attachments[0])).rejects.toThrow("not the one that was sent");
});

test.each([
  [{ allowFrom: [ANA.number] }, true],
  [{ allowFrom: [ANA.number], sendReadReceipts: false }, false],
  [{ allowFrom: [ANA.number, BOT.number], sendReadReceipts: true }, false],
  [{ allowFrom: [ANA.number], selfChatMode: true }, false],
  [{ allowFrom: [ANA.number, BOT.number], selfChatMode: false }, true],
])("with %j, an admitted message is marked as read: %s, and a stranger's never", async (settings, isMarked) => {
  const peer = await started(startWhatsApp());
  const { until, fates } = await startGatewayOn(whatsapp, { ...peer.settings, ...settings });
  peer.write("a stranger", { from: BEN.jid });
  await until(() => fates()[0] === "refused");
  const id = peer.write("hello");
  await until(() => fates()[1] === "answered");
  await expect.poll(peer.readIds).toEqual(isMarked ? [id] : []);
});

test("a stranger gets no pairing code for what they wrote long before the connection", async () => {
  const peer = await started(startWhatsApp());
  const ago = (seconds) => ({ t: String(Math.floor(Date.now() / 1000) - seconds) });
  peer.write("on Tuesday", ago(3 * 86_400));
  const { until, fates } = await startGatewayOn(whatsapp, peer.settings);
  await until(() => fates()[0] === "refused");
  expect(peer.sent).toEqual([]);
  peer.write("just before", ago(10));
  await until(() => peer.sent.length > 0);
  expect(peer.texts()).toEqual([expect.stringContaining("pairing approve")]);
});

test("a mention shows a name, or else a number, but a name is never read as a command", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const text = "@900000 ask @900222 and @900333, not @900444, in @123-456@g.us";
  const mentionedJid = [BOT.lid, BEN.lid, "900333@lid"];
  const message = withContext(text, {
    mentionedJid,
    groupMentions: [{ groupJid: "123-456@g.us", groupSubject: "Hall" }],
  });
  for (const notify of ["", "/reset"]) {
    peer.write("hi", { from: GROUP, participant: BEN.lid, participant_pn: BEN.jid, addressing_mode: "lid", notify });
    await next();
    peer.write(message, IN_GROUP);
    expect(await next()).toMatchObject({
      Body: `@Bot ask @${notify || BEN.number} and @900333, not @900444, in @Hall`,
      BodyForCommands: text.replace("@900000 ", ""),
    });
  }
});

test("a quote brings the photo and the name of its author", async () => {
  const { peer, next, download } = await online(whatsapp, startWhatsApp());
  const quotedMessage = { imageMessage: await peer.upload("image", "pixels", "image/jpeg") };
  peer.write(withContext("what is this?", { stanzaId: "Q", participant: ANA.jid, quotedMessage }), IN_GROUP);
  const { ReplyToAttachments, ReplyToSender, attachments } = await next();
  expect([await download(ReplyToAttachments[0]), ReplyToSender.name, attachments]).toEqual([
    "pixels",
    "Ana",
    undefined,
  ]);
});

test("a message that cannot be decrypted has a fate, which does not stand in the way of its second attempt", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const garbled = { tag: "enc", attrs: { type: "skmsg", v: "2" }, content: Buffer.from("garbled") };
  peer.deliver({ tag: "message", attrs: { id: "M", t: "1700000000", ...IN_GROUP }, content: [garbled] });
  expect(await next()).toMatchObject({ id: "M:undecrypted", refusal: expect.stringContaining("send it again") });
  peer.write("again", { id: "M", ...IN_GROUP });
  expect(await next()).toMatchObject({ id: "M", Body: "again" });
});

test("in a self-chat the owner is heard, but not what they write to others, nor a gateway's reply", async () => {
  const { peer, next, send } = await online(whatsapp, startWhatsApp(), { allowFrom: [`whatsapp:${BOT.number}`] });
  const { messageId } = await send(BOT.number, "a reply");
  peer.write("a reply", { ...TO_SELF, id: messageId });
  peer.write("to Ana", { from: BOT.jid, recipient: ANA.jid });
  peer.write("by number", TO_SELF);
  peer.write("by hidden ID", { from: BOT.lid, recipient: BOT.lid });
  const chat = { kind: "direct", id: BOT.number };
  expect([await next(), await next()]).toMatchObject([
    { Body: "by number", peer: chat },
    { Body: "by hidden ID", peer: chat },
  ]);
});

test("the gateway answers a note to self in that chat", async () => {
  const peer = await started(startWhatsApp());
  const { model } = await startGatewayOn(whatsapp, { ...peer.settings, allowFrom: [BOT.number] });
  model.queue("noted");
  peer.write("remember this", TO_SELF);
  await soon(() => peer.sent.length > 0);
  expect([peer.sent[0].to, peer.texts()]).toEqual([BOT.jid, ["noted"]]);
});

test.each([
  [[ANA.number], ["answered", "answered", "answered"]],
  [
    [ANA.number, BOT.number],
    ["history", "history", "answered"],
  ],
])("with allowFrom %j, a mention, a quote and a pattern in a group are %j", async (allowFrom, expected) => {
  const peer = await started(startWhatsApp());
  const config = { messages: { groupChat: { mentionPatterns: ["\\bmo\\b"] } } };
  const { until, fates } = await startGatewayOn(whatsapp, { ...peer.settings, allowFrom }, config);
  for (const [index, message] of [withContext("hi", { mentionedJid: [BOT.jid] }), QUOTE, "hi Mo"].entries()) {
    peer.write(message, IN_GROUP);
    await until(() => fates()[index] === expected[index]);
  }
  expect(peer.sent.map(({ to }) => to)).toEqual(expected.filter((fate) => fate === "answered").map(() => GROUP));
});
