import { expect, onTestFinished, test, vi } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { toMarkup } from "../../../channels/whatsapp/markup.ts";
import { mediaContent } from "../../../channels/whatsapp/media.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { OPEN } from "../../support/harness.ts";
import { ANA, BOT, GROUP, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { signal, soon, started, startGatewayOn } from "../account.ts";
import { online, outcomeOf, refusal, textFile } from "../online.ts";

test.each([
  ["**a** _b_ ~~c~~ `d`", "*a* _b_ ~c~ `d`"],
  ["# Title\n\n> one\n> two", "*Title*\n\n> one\n> two"],
  ["```js\nlet a;\n```", "```let a;```"],
  ["[docs](https://e.example/a_b)", "docs (https://e.example/a_b)"],
])("%j is written as %j", (markdown, text) => expect(toMarkup(parseMarkdown(markdown))).toBe(text));

test("the limit of 4000 counts the markers", async () => {
  const peer = await started(startWhatsApp());
  const { model, until, fates } = await startGatewayOn(whatsapp, { ...peer.settings, ...OPEN });
  model.queue("**ab** ".repeat(1000));
  peer.write("go");
  await until(() => fates()[0] === "answered");
  expect(peer.texts().map(({ length }) => length)).toEqual([3999, 999]);
  expect(peer.texts().join(" ")).toBe("*ab* ".repeat(1000).trim());
});

test("a reply can quote, disappears as the chat's messages do, and has no link preview", async () => {
  const { peer, next, send } = await online(whatsapp, startWhatsApp());
  peer.write(
    { extendedTextMessage: { text: "asked", contextInfo: { expiration: 86_400 } } },
    { from: GROUP, participant: ANA.jid },
  );
  const { id } = await next();
  await send(GROUP, peer.url, { replyTo: id });
  const [{ to, message }] = peer.sent;
  expect(to).toBe(GROUP);
  expect(message.extendedTextMessage).toMatchObject({
    text: peer.url,
    matchedText: null,
    contextInfo: {
      stanzaId: id,
      participant: ANA.jid,
      expiration: 86_400,
      quotedMessage: { extendedTextMessage: { text: "asked" } },
    },
  });
});

test.each([
  [{}, ["available", "composing", "composing", "paused", "unavailable"]],
  [{ selfChatMode: true }, ["composing", "composing", "paused"]],
])("with %j, typing shows as %j", async (settings, expected) => {
  const { peer, adapter, typing, send } = await online(whatsapp, startWhatsApp(), settings);
  await send(ANA.number, "what came before has arrived");
  peer.nodes.length = 0;
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  for (const elapsed of [6000, 9000]) {
    await typing(ANA.number);
    vi.advanceTimersByTime(elapsed);
  }
  await adapter.stopTyping({ to: ANA.number, signal });
  vi.advanceTimersByTime(1000);
  vi.useRealTimers();
  await send(ANA.number, "and so has all this");
  const shown = peer.nodes.filter(({ tag, attrs }) => (tag === "presence" && attrs.type) || tag === "chatstate");
  expect(shown.map(({ attrs, content }) => attrs.type ?? content[0].tag)).toEqual(expected);
  expect(shown.find(({ tag }) => tag === "chatstate").attrs.to).toBe(ANA.jid);
});

test("a reaction names its message also after a restart, and taking off one that was replaced does nothing", async () => {
  const { peer, adapter, send } = await online(whatsapp, startWhatsApp());
  const react = (fields) => adapter.react({ to: GROUP, messageId: "OLD", senderId: ANA.number, signal, ...fields });
  const { messageId } = await send(GROUP, "mine");
  await react({ emoji: "👀" });
  await react({ emoji: "❤" });
  await react({ emoji: "👀", remove: true });
  await react({ emoji: "❤️", remove: true });
  await react({ emoji: "👍🏽", messageId, senderId: undefined });
  const key = { remoteJid: GROUP, id: "OLD", fromMe: false, participant: ANA.jid };
  expect(peer.reactions.map(({ message }) => message.reactionMessage)).toMatchObject([
    { key, text: "👀" },
    { key, text: "❤️" },
    { key, text: "" },
    { key: { id: messageId, fromMe: true, participant: BOT.jid }, text: "👍🏽" },
  ]);
  await expect(react({ emoji: ":tada:" })).rejects.toMatchObject(refusal("permanent", "one Unicode emoji"));
  await expect(react({ emoji: "👍", senderId: undefined })).rejects.toMatchObject(refusal("permanent", "author"));
});

test("a message that is never acknowledged is uncertain, and its repeat has the same ID", async () => {
  const { peer, send, connect } = await online(whatsapp, startWhatsApp());
  const attempt = () => send(ANA.number, "hello", { idempotencyKey: "key" });
  peer.refusals.push("silence");
  const outcome = outcomeOf(attempt());
  const first = await soon(() => peer.nodes.find(({ tag }) => tag === "message"));
  await soon(() => peer.refusals.length === 0);
  peer.disconnect();
  expect([await outcome, await outcomeOf(attempt())]).toEqual(["uncertain", "transient"]);
  await connect();
  expect(await attempt()).toEqual({ messageId: first.attrs.id });
  expect(await send(ANA.number, "hello")).not.toEqual({ messageId: first.attrs.id });
});

test("a group that the account is not in fails for good, and an upload that no host takes does not", async () => {
  const { send, sendFile } = await online(whatsapp, startWhatsApp());
  expect(await outcomeOf(send("120363000000000002@g.us", "hello"))).toBe("permanent");
  expect(await outcomeOf(sendFile(ANA.number, textFile()))).toBe("transient");
});

test.each([
  ["image", "image/png", "", "image"],
  ["image", "image/gif", "", "document"],
  ["document", "image/png", "", "document"],
  ["video", "video/mp4", "", "video"],
  ["audio", "audio/ogg", "", "audio"],
  ["audio", "audio/mpeg", "a caption", "document"],
])("%s of the type %s with the caption %j goes as %s", (kind, mimeType, caption, field) => {
  expect(mediaContent(textFile({ kind, mimeType }), caption)[field]).toEqual(Buffer.from("contents"));
});

test.each([
  ["+1 (555) 000-1111", ANA.number],
  ["15550001111", ANA.number],
  ["15550001111:3@s.whatsapp.net", ANA.number],
  [`group:${GROUP}`, GROUP],
  [ANA.lid, ANA.lid],
])("the target %j is %j", (target, to) => expect(whatsapp.parseTarget(target)).toEqual({ to }));

test.each(["", "Ana", "status@broadcast", "0555000111"])("%j is no target", (target) => {
  expect(() => whatsapp.parseTarget(target)).toThrow("is not a WhatsApp target");
});
