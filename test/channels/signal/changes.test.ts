import { expect, test } from "vitest";
import { signal } from "../../../channels/signal/definition.ts";
import { PLATFORM } from "../../../channels/contract.ts";
import { ANA, BEN, BOT, mention, startSignal, target } from "../../support/peers/signal.ts";
import { online } from "../online.ts";

const IN_GROUP = { groupInfo: { groupId: "AbC=" } };

test("whatever names a message by its latest edit is about the original", async () => {
  const { peer, next } = await online(signal, startSignal());
  const sentAt = peer.write("Monday", { ...IN_GROUP, attachments: [peer.upload("pixels", "image/png")] });
  const { id: messageId, attachments } = await next();
  const first = peer.edit(sentAt, "Tuesday", IN_GROUP);
  const second = peer.edit(first, "\uFFFC Friday", { ...IN_GROUP, mentions: [mention(BOT, 0)] });
  peer.write(null, { ...IN_GROUP, reaction: { emoji: "👍", ...target(ANA, second), isRemove: true } }, BEN);
  peer.write(null, { ...IN_GROUP, remoteDelete: { timestamp: second } });
  expect([await next(), await next(), await next(), await next()]).toMatchObject([
    { type: "edit", id: `${first}:${ANA.uuid}`, messageId, Body: "Tuesday", attachments, to: "group:AbC=" },
    { type: "edit", id: `${second}:${ANA.uuid}`, messageId, BodyForCommands: "Friday", mentions: { bot: true } },
    { type: "reaction", messageId, emoji: "👍", removed: true, ReplyToSender: { id: ANA.number, name: "Ana" } },
    { type: "deletion", messageId, sender: { id: ANA.number } },
  ]);
});

test("only a group's admin can delete, and nobody can edit, what somebody else wrote", async () => {
  const { peer, next } = await online(signal, startSignal());
  const sentAt = peer.write("mine", IN_GROUP);
  const { id } = await next();
  peer.edit(sentAt, "theirs", IN_GROUP, BEN);
  peer.write(null, { ...IN_GROUP, remoteDelete: { timestamp: sentAt } }, BEN);
  peer.write(null, { adminDelete: target(ANA, sentAt) }, BEN);
  peer.write(null, { ...IN_GROUP, adminDelete: target(ANA, sentAt) }, BEN);
  const sender = { id: `uuid:${BEN.uuid}` };
  expect([await next(), await next(), await next(), await next()]).toMatchObject([
    { type: "edit", messageId: `${sentAt}:${BEN.uuid}`, sender },
    { type: "deletion", messageId: `${sentAt}:${BEN.uuid}`, sender },
    { type: "deletion", messageId: id, sender, peer: { kind: "direct" } },
    { type: "deletion", messageId: id, sender: PLATFORM },
  ]);
});

test("an answer quotes a message as it reads now, and not at all what was deleted", async () => {
  const { peer, next, send } = await online(signal, startSignal());
  const sentAt = peer.write("Monday");
  const { id: replyTo } = await next();
  for (const change of [
    () => peer.edit(sentAt, "Friday"),
    () => peer.write(null, { remoteDelete: { timestamp: sentAt } }),
  ]) {
    change();
    await next();
    await send(ANA.number, "noted", { replyTo });
  }
  expect(peer.sent.map(({ quoteMessage }) => quoteMessage)).toEqual(["Friday", undefined]);
});

test("after a restart, a change to a message that was edited before it is still about the original", async () => {
  const before = await online(signal, startSignal());
  const sentAt = before.peer.write("Monday");
  const { id: messageId } = await before.next();
  expect(before.gateway.cursor).toBeUndefined();
  const revision = before.peer.edit(sentAt, "Tuesday");
  await before.next();

  const { peer, next } = await online(signal, startSignal(), {}, { cursor: before.gateway.cursor });
  peer.write(null, { remoteDelete: { timestamp: revision } });
  expect(await next()).toMatchObject({ type: "deletion", messageId });
});
