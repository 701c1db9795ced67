import { expect, test } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { toMarkup } from "../../../channels/whatsapp/markup.ts";
import { mediaContent } from "../../../channels/whatsapp/media.ts";
import { parseMarkdown } from "../../../src/outbound/text/markdown.ts";
import { OPEN } from "../../support/harness.ts";
import { ANA, GROUP, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { soon, started, startGatewayOn } from "../account.ts";
import { online, outcomeOf, textFile } from "../online.ts";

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

test("typing is shown in the chat", async () => {
  const { peer, typing } = await online(whatsapp, startWhatsApp());
  await typing(ANA.number);
  const state = await soon(() => peer.nodes.find(({ tag }) => tag === "chatstate"));
  expect(state).toMatchObject({ attrs: { to: ANA.jid }, content: [{ tag: "composing" }] });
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
