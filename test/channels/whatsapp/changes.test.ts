import { randomBytes } from "node:crypto";
import { proto } from "baileys";
import { expect, test } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { PLATFORM } from "../../../channels/contract.ts";
import { ANA, BEN, BOT, GROUP, sealedEdit, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { started, startGatewayOn } from "../account.ts";
import { online } from "../online.ts";

const { MESSAGE_EDIT, REVOKE } = proto.Message.ProtocolMessage.Type;
const from = ({ jid }) => ({ from: GROUP, participant: jid });
const own = (id) => ({ remoteJid: GROUP, fromMe: true, id });

test("an edit of a caption keeps the photo and the quote, and can add a mention", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const contextInfo = { stanzaId: "Q", participant: BOT.jid, quotedMessage: { conversation: "earlier" } };
  const imageMessage = { ...(await peer.upload("image", "pixels", "image/png")), caption: "lok", contextInfo };
  const messageId = peer.write({ imageMessage }, from(ANA));
  const { attachments } = await next();
  const editedMessage = { imageMessage: { caption: "@900000 look", contextInfo: { mentionedJid: [BOT.lid] } } };
  const protocolMessage = { type: MESSAGE_EDIT, key: own(messageId), editedMessage };
  const id = peer.write({ editedMessage: { message: { protocolMessage } } }, from(ANA));
  expect(await next()).toMatchObject({
    type: "edit",
    id,
    messageId,
    attachments,
    Body: "@Bot look",
    BodyForCommands: "look",
    ReplyToBody: "earlier",
    mentions: { bot: true, quotedBot: true },
  });

  peer.write({ protocolMessage }, from(BEN));
  const forged = await next();
  expect([forged.sender.id, forged.attachments]).toEqual([BEN.number, undefined]);
});

test("an encrypted edit is opened under either of its sender's IDs, and refused without the original", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const sender = { from: GROUP, participant: ANA.lid, participant_pn: ANA.jid, addressing_mode: "lid" };
  const messageSecret = randomBytes(32);
  const messageId = peer.write({ conversation: "Monday", messageContextInfo: { messageSecret } }, sender);
  await next();
  for (const jid of [ANA.lid, ANA.jid]) {
    peer.write(sealedEdit(own(messageId), messageSecret, jid, { conversation: "Friday" }), sender);
    expect(await next()).toMatchObject({ type: "edit", messageId, Body: "Friday" });
  }
  for (const [id, secret] of [
    ["UNSEEN", messageSecret],
    [messageId, randomBytes(32)],
  ]) {
    peer.write(sealedEdit(own(id), secret, ANA.lid, { conversation: "never" }), sender);
    expect((await next()).refusal).toContain("an edit that is encrypted");
  }
});

test.each([
  ["its author", [], true, ANA.number],
  ["a member who claims to be its author", [ANA], true, ANA.number],
  ["a member who is no admin", [], false, ANA.number],
  ["an admin", [ANA], false, PLATFORM.id],
])("a deletion by %s names who may have done it", async (_, admins, fromMe, id) => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  peer.group.admins = admins;
  peer.write({ protocolMessage: { type: REVOKE, key: { ...own("M"), fromMe } } }, from(ANA));
  expect(await next()).toMatchObject({ type: "deletion", messageId: "M", peer: { id: GROUP }, sender: { id } });
});

test("a reaction says whose message it is on, and the owner's own messages are not the bot's", async () => {
  const { peer, next, send } = await online(whatsapp, startWhatsApp());
  const { messageId } = await send(GROUP, "a joke");
  const react = (text, id, participant) => {
    peer.write({ reactionMessage: { text, key: { remoteJid: GROUP, fromMe: false, id, participant } } }, from(ANA));
    return next();
  };
  expect(await react("😂", messageId, BOT.lid)).toMatchObject({
    type: "reaction",
    messageId,
    emoji: "😂",
    ReplyToSender: { isSelf: true },
  });
  expect(await react("", messageId, BOT.lid)).toMatchObject({ messageId, emoji: "😂", removed: true });
  expect((await react("👍", "ON-THE-PHONE", BOT.jid)).ReplyToSender).toEqual({ id: BOT.number, isSelf: false });
  expect((await react("👍", "M", BEN.jid)).ReplyToSender.id).toBe(BEN.number);
});

test("an encrypted edit is opened after the gateway has been stopped and started", async () => {
  const peer = await started(startWhatsApp());
  const h = await startGatewayOn(whatsapp, { ...peer.settings, allowFrom: [ANA.number] });
  const messageSecret = randomBytes(32);
  const id = peer.write({ conversation: "Monday", messageContextInfo: { messageSecret } });
  await h.until(() => h.fates()[0] === "answered");
  await h.restart();
  await h.until(() => h.accounts()[0]?.state === "connected");
  peer.write(sealedEdit({ remoteJid: BOT.jid, fromMe: true, id }, messageSecret, ANA.jid, { conversation: "Friday" }));
  await h.until(() => ["applied", "refused"].includes(h.fates()[1]));
  expect(h.transcript()[0].content[0].text).toContain("Friday");
});
