import { expect, test } from "vitest";
import { signal } from "../../../channels/signal/definition.ts";
import { OPEN } from "../../support/harness.ts";
import { ANA, BOT, startSignal } from "../../support/peers/signal.ts";
import { started, startGatewayOn } from "../account.ts";
import { online } from "../online.ts";

const inGroup = (groupId, fields) => ({ groupInfo: { groupId }, ...fields });
const mention = (person, start) => ({ ...person, start, length: 1 });

test("a sender is known by number and UUID, or by UUID alone if the number is hidden", async () => {
  const { peer, next, send } = await online(signal, startSignal());
  const sentAt = peer.write("hello");
  peer.write("hidden", {}, { number: null, uuid: ANA.uuid });
  const sender = { id: ANA.number, name: "Ana", aliases: [ANA.number.slice(1), `uuid:${ANA.uuid}`, ANA.uuid] };
  expect(await next()).toMatchObject({ peer: { kind: "direct", id: ANA.number }, sender, sentAt, Body: "hello" });
  await send((await next()).peer.id, "answer");
  expect(peer.sent).toMatchObject([{ recipient: [ANA.uuid] }]);
});

test.each([
  [{ number: BOT.number }, {}, true],
  [{ uuid: BOT.uuid }, { accountUuid: BOT.uuid.toUpperCase() }, true],
  [{ uuid: BOT.uuid }, {}, false],
  [ANA, { accountUuid: BOT.uuid }, false],
])("a mention of %j with %j names the bot: %s", async (person, settings, bot) => {
  const { peer, next } = await online(signal, startSignal(), settings);
  peer.write("\uFFFC hello", inGroup("AbC=", { mentions: [mention(person, 0)] }));
  expect((await next()).mentions).toMatchObject({ bot, someoneElse: !bot });
});

test("mentions are written out, and one that opens a command is left off it", async () => {
  const { peer, next } = await online(signal, startSignal());
  peer.write("\uFFFC /new 👋 \uFFFC", inGroup("AbC=", { mentions: [mention(BOT, 0), mention(ANA, 10)] }));
  expect(await next()).toMatchObject({ Body: `@${BOT.number} /new 👋 @Ana`, BodyForCommands: "/new 👋 @Ana" });
});

test("a quote of the bot has the ID that its send returned", async () => {
  const { peer, next, send } = await online(signal, startSignal(), { accountUuid: BOT.uuid });
  const { messageId } = await send("group:AbC=", "earlier");
  const quote = { id: parseInt(messageId), authorNumber: BOT.number, authorUuid: BOT.uuid, text: "earlier" };
  peer.write("why?", inGroup("AbC=", { quote }));
  expect(await next()).toMatchObject({ ReplyToId: messageId, ReplyToBody: "earlier", mentions: { quotedBot: true } });
});

test.each(["external-native", "container"])("a file can be downloaded (%s)", async (kind) => {
  const { peer, next, download } = await online(signal, startSignal(kind));
  peer.files["f1.png"] = Buffer.from("pixels");
  peer.write(null, { attachments: [{ id: "f1.png", contentType: "image/png", filename: null, size: 6 }] });
  const { attachments } = await next();
  expect(attachments).toEqual([{ kind: "image", ref: "f1.png", mimeType: "image/png", bytes: 6 }]);
  expect(await download(attachments[0])).toBe("pixels");
  await expect(download({ ref: "gone" })).rejects.toMatchObject({ failure: "permanent" });
});

test("events that are no message pass in silence, and those that cannot be read are marked", async () => {
  const { peer, next, warnings } = await online(signal, startSignal());
  for (const kind of ["typingMessage", "receiptMessage", "syncMessage"]) peer.emit({ envelope: { [kind]: {} } });
  peer.write(null, { reaction: { emoji: "👍" } });
  peer.emit("{broken");
  peer.emit({ exception: { message: "Untrusted identity" }, envelope: {} });
  peer.emit({ ...peer.last, account: "+15559999999" });
  peer.write("real");
  const marked = { unreadable: true };
  expect([await next(), await next(), await next(), await next()]).toMatchObject([
    marked,
    marked,
    marked,
    { Body: "real" },
  ]);
  expect(warnings).toEqual(
    ["SyntaxError", "Untrusted identity", "+15559999999"].map((words) => expect.stringContaining(words)),
  );
});

test.each([
  ["external-native", ({ groupId }) => groupId[0]],
  ["container", ({ recipients }) => atob(recipients[0].replace("group.", ""))],
])("groups whose IDs differ by case have a session each, and get their own replies (%s)", async (kind, groupOf) => {
  const peer = await started(startSignal(kind));
  const groups = { "AbC+/w==": {}, "abc+/w==": {} };
  const { until, fates, transcript } = await startGatewayOn(signal, { ...peer.settings, ...OPEN, groups });
  for (const [index, id] of Object.keys(groups).entries()) {
    peer.write(`question ${index}`, inGroup(id));
    await until(() => fates()[index] === "answered");
    expect(JSON.stringify(transcript(`agent:main:signal:group:${id}`)).match(/question \d/g)).toContain(
      `question ${index}`,
    );
    expect(peer.sent[index].message).not.toContain(`question ${1 - index}`);
  }
  expect(peer.sent.map(groupOf)).toEqual(Object.keys(groups));
});

test.each([
  [{ "AbC=": {} }, "answered"],
  [{ "abc=": {} }, "refused"],
  [{ "AbC=": { requireMention: true } }, "history"],
  [{ "*": {} }, "history"],
])("with the groups %j, a message without a mention in AbC= is %s", async (groups, fate) => {
  const peer = await started(startSignal());
  const { until, fates } = await startGatewayOn(signal, { ...peer.settings, ...OPEN, groups });
  peer.write("hello", inGroup("AbC="));
  await until(() => fates()[0] === fate);
  expect(peer.sent).toHaveLength(fate === "answered" ? 1 : 0);
});
