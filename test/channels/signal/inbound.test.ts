import { expect, onTestFinished, test, vi } from "vitest";
import { signal } from "../../../channels/signal/definition.ts";
import { OPEN } from "../../support/harness.ts";
import { ANA, BEN, BOT, mention, startSignal } from "../../support/peers/signal.ts";
import { started, startGatewayOn } from "../account.ts";
import { online } from "../online.ts";

const inGroup = (groupId, fields) => ({ groupInfo: { groupId }, ...fields });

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

test.each(["external-native", "container"])("mentions show names, which are asked for once (%s)", async (kind) => {
  const { peer, gateway } = await online(signal, startSignal(kind));
  const unknown = { uuid: "cccccccc-0000-4000-8000-000000000003" };
  const mentions = [mention(BOT, 0), mention(ANA, 10), mention(BEN, 12), mention(unknown, 14)];
  const write = () =>
    peer.write("\uFFFC /new 👋 \uFFFC \uFFFC \uFFFC", {
      groupInfo: { groupId: "AbC=", groupName: "Book club" },
      mentions,
    });
  write();
  peer.write("behind it", inGroup("AbC="));
  write();
  const named = `@Mo /new 👋 @Ana @Ben Okri @${unknown.uuid}`;
  await expect.poll(gateway.bodies).toEqual([named, "behind it", named]);
  expect(gateway.received[0]).toMatchObject({
    roomName: "Book club",
    BodyForCommands: `/new 👋 @${ANA.number} @${BEN.uuid} @${unknown.uuid}`,
  });
  expect(peer.lookups).toHaveLength(1);
});

test("a lookup that hangs costs only the name, and holds up no other chat", async () => {
  const { peer, next, warnings } = await online(signal, startSignal());
  const timeUp = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(timeUp.signal);
  onTestFinished(() => timeout.mockRestore());
  peer.profiles = () => new Promise(() => {});
  peer.write("\uFFFC", inGroup("AbC=", { mentions: [mention(BEN, 0)] }));
  peer.write("elsewhere");
  expect((await next()).Body).toBe("elsewhere");
  timeUp.abort();
  expect([(await next()).Body, warnings]).toEqual([`@${BEN.uuid}`, [expect.stringContaining("in place of a name")]]);
});

test("what is not typed is described, and what cannot be used is refused with a reason", async () => {
  const { peer, gateway } = await online(signal, startSignal());
  const card = { name: { given: "Ben", family: "Okri" }, phone: [{ value: "+15550002222", type: "MOBILE" }] };
  peer.write(null, { sticker: { packId: "ab", stickerId: 1 } });
  peer.write(null, { contacts: [card] });
  peer.write(null, { pollCreate: { question: "When?", allowMultiple: false, options: ["Now", "Later"] } });
  peer.write(null, { payment: { note: "Lunch", receipt: "" } });
  peer.write(null, { pollVote: { targetSentTimestamp: 1, optionIndexes: [0], voteCount: 1 } });
  await expect
    .poll(() => gateway.received.map(({ Body, refusal }) => Body ?? refusal))
    .toEqual([
      "[Sticker]",
      "[Contact: Ben Okri; +15550002222]",
      "[Poll: When?; Now; Later]",
      "[Payment: Lunch]",
      "it is a vote in a poll, which agents are not given",
    ]);
});

test("a quote brings the whole photo from its own chat only, and a thumbnail of the bot's", async () => {
  const { peer, next, download } = await online(signal, startSignal());
  const id = peer.write(null, inGroup("AbC=", { attachments: [peer.upload("pixels", "image/png")] }));
  await next();
  const attachments = [{ contentType: "image/png", thumbnail: peer.upload("small", "image/jpeg") }];
  async function quoted(groupId, { number, uuid }) {
    peer.write("what?", inGroup(groupId, { quote: { id, authorNumber: number, authorUuid: uuid, attachments } }), BEN);
    const { ReplyToBody, ReplyToAttachments = [] } = await next();
    return [ReplyToBody, ...(await Promise.all(ReplyToAttachments.map(download)))];
  }
  expect(await quoted("AbC=", ANA)).toEqual(["[image]", "pixels"]);
  expect(await quoted("Other=", ANA)).toEqual(["[image]"]);
  expect(await quoted("AbC=", BOT)).toEqual(["[image]", "small"]);
});

test("only what Signal's server has held for long predates the connection", async () => {
  const { peer, next } = await online(signal, startSignal());
  peer.write("from a phone whose clock is wrong");
  peer.emit({ envelope: { ...peer.last.envelope, serverReceivedTimestamp: Date.now() - 3_600_000 } });
  expect([(await next()).predatesConnection, (await next()).predatesConnection]).toEqual([undefined, true]);
});

test.each([{ accountUuid: BOT.uuid }, {}])("with %j, a quote of the bot has the ID of its send", async (settings) => {
  const { peer, next, send } = await online(signal, startSignal(), settings);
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
  peer.write(null, { groupInfo: { groupId: "AbC=", type: "UPDATE" } });
  peer.emit("{broken");
  peer.emit({ exception: { message: "No session", type: "ProtocolNoSessionException" }, envelope: {} });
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
    ["SyntaxError", "No session", "+15559999999"].map((words) => expect.stringContaining(words)),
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
