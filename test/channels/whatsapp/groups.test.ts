import { proto } from "baileys";
import { expect, onTestFinished, test, vi } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { ANA, BOT, GROUP, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { soon, started, startGatewayOn } from "../account.ts";
import { online } from "../online.ts";

const IN_GROUP = { from: GROUP, participant: ANA.jid };
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const { MEDIA_ALBUM, HD_IMAGE_DUAL_UPLOAD } = proto.MessageAssociation.AssociationType;
const queries = ({ nodes }) => nodes.filter(({ attrs }) => attrs.xmlns === "w:g2").length;

test("a group's name and members are asked for once, and again when it has changed", async () => {
  const { peer, next, send } = await online(whatsapp, startWhatsApp());
  for (const text of ["one", "two"]) {
    peer.write(text, IN_GROUP);
    expect(await next()).toMatchObject({ Body: text, roomName: "Book club" });
    await send(GROUP, text);
  }
  expect(queries(peer)).toBe(1);

  peer.group.subject = "Film club";
  const content = [{ tag: "subject", attrs: { subject: "Film club" } }];
  peer.deliver({ tag: "notification", attrs: { id: "N", type: "w:gp2", t: "1700000000", ...IN_GROUP }, content });
  await soon(() => peer.nodes.some(({ tag, attrs }) => tag === "ack" && attrs.id === "N"));
  peer.write("three", IN_GROUP);
  expect(await next()).toMatchObject({ Body: "three", roomName: "Film club" });
  await send(GROUP, "three");
  expect(queries(peer)).toBe(2);
});

test("a group that WhatsApp is slow to describe goes without its name, in order, and holds up no other chat", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const timeUp = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(timeUp.signal);
  onTestFinished(() => timeout.mockRestore());
  peer.group.isSilent = true;
  for (const text of ["one", "two"]) peer.write(text, IN_GROUP);
  peer.write("direct");
  expect((await next()).Body).toBe("direct");
  timeUp.abort();
  expect([await next(), await next()].map(({ Body, roomName }) => roomName ?? Body)).toEqual(["one", "two"]);
});

function openAlbum(peer, expectedImageCount) {
  const id = peer.write({ albumMessage: { expectedImageCount } }, IN_GROUP);
  return async (fields, associationType = MEDIA_ALBUM) => {
    const imageMessage = { ...(await peer.upload("image", Buffer.from(PNG, "base64"), "image/png")), ...fields };
    const messageAssociation = { associationType, parentMessageKey: { remoteJid: GROUP, fromMe: true, id } };
    return peer.write({ imageMessage, messageContextInfo: { messageAssociation } }, IN_GROUP);
  };
}

test.each([
  ["a mention", { caption: "@900000 which?", contextInfo: { mentionedJid: [BOT.lid] } }],
  ["the agent's name", { caption: "Mo, which?" }],
])("three photos with %s under one of them make one turn with all three", async (_, caption) => {
  const peer = await started(startWhatsApp());
  const config = { messages: { groupChat: { mentionPatterns: ["\\bmo\\b"] } } };
  const { until, fates, model } = await startGatewayOn(whatsapp, { ...peer.settings, allowFrom: [ANA.number] }, config);
  const add = openAlbum(peer, 3);
  for (const fields of [{}, caption, {}]) await add(fields);
  await until(() => fates()[2] === "answered");
  expect([model.requests.length, JSON.stringify(model.requests[0]).split(PNG).length - 1]).toEqual([1, 3]);
});

test("an album leaves out second copies, and each part but its last waits for more", async () => {
  const { peer, next } = await online(whatsapp, startWhatsApp());
  const add = openAlbum(peer, 2);
  const first = await add({});
  await add({}, HD_IMAGE_DUAL_UPLOAD);
  const last = await add({ caption: "look" });
  expect([await next(), await next()]).toMatchObject([
    { id: first, mayContinue: true },
    { id: last, mayContinue: false },
  ]);
});

test("an album that lacks a part is stored as it comes, and answered after 5 seconds", async () => {
  const peer = await started(startWhatsApp());
  const config = { messages: { groupChat: { mentionPatterns: ["mo"] } } };
  const h = await startGatewayOn(whatsapp, { ...peer.settings, allowFrom: [ANA.number] }, config);
  const add = openAlbum(peer, 3);
  for (const fields of [{ caption: "Mo, which?" }, {}]) await add(fields);
  await h.until(() => h.fates().length === 2);
  await h.advance(4999);
  expect(h.fates()).toEqual(["debouncing", "debouncing"]);
  await h.advance(1);
  await h.until(() => h.fates()[1] === "answered");
  expect(JSON.stringify(h.model.requests).split(PNG).length - 1).toBe(2);
});
