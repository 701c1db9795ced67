import { createCipheriv, createHmac, randomBytes } from "node:crypto";
import { getMediaKeys } from "baileys";
import { expect, test } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { ANA, BOT, GROUP, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { soon, started, startGatewayOn } from "../account.ts";
import { online } from "../online.ts";

const IN_GROUP = { from: GROUP, participant: ANA.jid };
const TO_SELF = { from: BOT.jid, recipient: BOT.jid };
const withContext = (text, contextInfo) => ({ extendedTextMessage: { text, contextInfo } });
const MENTION = withContext(`@${parseInt(BOT.lid)} /status`, { mentionedJid: [BOT.lid] });
const QUOTE = withContext("why?", { stanzaId: "Q1", participant: BOT.jid, quotedMessage: { conversation: "earlier" } });
const readIds = ({ nodes }) =>
  nodes.filter(({ tag, attrs }) => tag === "receipt" && attrs.type === "read").map(({ attrs }) => attrs.id);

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

test("statuses, reactions and the owner's own messages start nothing, and a place comes as text", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  peer.write("my day", { from: "status@broadcast", participant: ANA.jid });
  peer.write({ reactionMessage: { text: "👍", key: { id: "A", remoteJid: ANA.jid } } });
  peer.write("a note", TO_SELF);
  peer.write({ locationMessage: { name: "Oslo", degreesLatitude: 59.9, degreesLongitude: 10.7 } });
  expect((await next()).Body).toBe("[Location: Oslo; 59.9, 10.7]");
});

test("a file is decrypted, unless it was altered or is on a foreign host", async () => {
  const { peer, next, download } = await online(whatsapp, startWhatsApp());
  const mediaKey = randomBytes(32);
  const { iv, cipherKey, macKey } = await getMediaKeys(mediaKey, "image");
  const cipher = createCipheriv("aes-256-cbc", cipherKey, iv);
  const sealed = Buffer.concat([cipher.update("pixels"), cipher.final()]);
  const mac = createHmac("sha256", macKey).update(iv).update(sealed).digest().subarray(0, 10);
  const other = await started(startWhatsApp());
  peer.files["/cat"] = other.files["/cat"] = Buffer.concat([sealed, mac]);
  for (const { url } of [peer, other])
    peer.write({ imageMessage: { url: `${url}/cat`, mediaKey, mimetype: "image/png", caption: "look" } });

  const [own, foreign] = [await next(), await next()];
  expect(own).toMatchObject({ Body: "look", attachments: [{ kind: "image", mimeType: "image/png" }] });
  expect(await download(own.attachments[0])).toBe("pixels");
  await expect(download(foreign.attachments[0])).rejects.toThrow("platform's own hosts");
  peer.files["/cat"][0] ^= 1;
  await expect(download(own.attachments[0])).rejects.toThrow("not the one that was sent");
});

test.each([
  [{}, true],
  [{ sendReadReceipts: false }, false],
  [{ allowFrom: [BOT.number] }, false],
  [{ selfChatMode: true }, false],
  [{ allowFrom: [BOT.number], selfChatMode: false }, true],
])("with %j, a chat is marked as read when it is answered: %s", async (settings, isMarked) => {
  const { peer, next, send } = await online(whatsapp, startWhatsApp(), settings);
  const id = peer.write("hello");
  await next();
  expect(readIds(peer)).toEqual([]);
  await send(ANA.number, "one");
  await send(ANA.number, "two");
  await expect.poll(() => readIds(peer)).toEqual(isMarked ? [id] : []);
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
