import { expect, test } from "vitest";
import { imessage } from "../../../channels/imessage/definition.ts";
import { ANA, OWN, startImsg } from "../../support/peers/imsg.ts";
import { failureOf, signal } from "../account.ts";
import { online, refusal } from "../online.ts";

async function connected({ bridge = true, ...settings } = {}) {
  const account = await online(imessage, startImsg({ bridge }), settings);
  const react = (emoji, fields) => account.adapter.react({ to: ANA, messageId: "GUID-1", emoji, signal, ...fields });
  return { ...account, react, markRead: (to) => account.adapter.markRead({ to, messageId: "GUID-1", signal }) };
}

test("people's tapbacks come as reactions, and the account's own do not", async () => {
  const { peer, next, send } = await connected();
  const { messageId } = await send(ANA, "a joke");
  peer.tapback(messageId, { is_from_me: true });
  peer.tapback(messageId, { sender: OWN });
  const { guid } = peer.tapback(`p:0/${messageId}`);
  peer.tapback("OTHER", { chat_id: 7, is_group: true, reaction_emoji: "🎉", is_reaction_add: false });
  const [added, removed] = [await next(), await next()];
  expect(added).toMatchObject({ type: "reaction", id: guid, messageId, emoji: "👍", ReplyToSender: { isSelf: true } });
  expect(removed).toMatchObject({ peer: { kind: "group", id: "7" }, messageId: "OTHER", emoji: "🎉", removed: true });
  expect([added.removed, removed.ReplyToSender]).toEqual([undefined, undefined]);
});

test("each of the six is sent by its name, and any other emoji is refused with the list", async () => {
  const { peer, react } = await connected();
  for (const emoji of ["❤️", "👍🏽", "👎", "🤣", "‼️", "question"]) await react(emoji);
  expect(await failureOf(react("👀"))).toMatchObject(refusal("permanent", "❤️ 👍 👎 😂 ‼️ ❓"));
  expect(peer.tapbacks.map(({ reaction }) => reaction).join(" ")).toBe("love like dislike laugh emphasize question");
});

test("a tapback names the chat that its message came in, or else the person's", async () => {
  const { peer, next, react } = await connected();
  peer.write("hello", { chat_id: 4 });
  await react("👍", { messageId: (await next()).id });
  await react("👍", { messageId: "OLD", to: `sms:${ANA}` });
  await react("👍", { messageId: "IN-GROUP", to: "chat_id:7", remove: true });
  expect(peer.tapbacks).toEqual([
    { chat_id: 4, message_guid: "GUID-1", reaction: "like", remove: false },
    { chat_identifier: ANA, message_guid: "OLD", reaction: "like", remove: false },
    { chat_id: 7, message_guid: "IN-GROUP", reaction: "like", remove: true },
  ]);
});

test("what is there is not added again, and taking off one that was replaced leaves its successor", async () => {
  const { peer, react } = await connected();
  for (const emoji of ["👍", "👍", "❤️"]) await react(emoji);
  for (const emoji of ["👍", "❤️", "❤️"]) await react(emoji, { remove: true });
  expect(peer.tapbacks.map(({ reaction, remove }) => (remove ? "-" : "+") + reaction)).toEqual([
    "+like",
    "+love",
    "-love",
  ]);
});

test("a read receipt names the person or the chat", async () => {
  const { peer, markRead } = await connected();
  peer.write("hello");
  for (const to of [ANA, "chat_id:7"]) await markRead(to);
  expect(peer.read).toMatchObject([{ to: ANA }, { chat_id: 7 }]);
});

test("without the bridge, a tapback says what to do, and so does a read receipt that the config asks for", async () => {
  const [plain, asking] = [
    await connected({ bridge: false }),
    await connected({ bridge: false, sendReadReceipts: true }),
  ];
  await plain.markRead(ANA);
  for (const error of [await failureOf(plain.react("👍")), await failureOf(asking.markRead(ANA))])
    expect(error).toMatchObject(refusal("permanent", "imsg launch"));
  expect([plain.peer.read, asking.peer.read]).toEqual([[], []]);
});
