import { expect, test } from "vitest";
import { freePort } from "../../support/ports.ts";
import { ana, listen, openAccount, plain, setUp, signal } from "./harness.ts";

const OLD = -77;
const NEW = -1000077;
const to = String(OLD);

/** A group in which the bot wrote message 2, and which has just become a supergroup. */
async function upgraded(settings) {
  const { api, adapter } = await setUp(settings);
  api.basicGroup(OLD, ana, "before");
  await adapter.send({ to, content: plain("draft"), signal });
  api.upgrade(ana, OLD, NEW);
  const reopen = async (more) => (await openAccount({ botToken: api.token, apiRoot: api.url, ...more })).adapter;
  return { api, adapter, reopen };
}

async function heard(api, adapter, options) {
  const gateway = listen(adapter, options);
  await expect.poll(api.isPolling, { interval: 5 }).toBe(true);
  return gateway;
}

test("a supergroup's events name the group, and their IDs differ from the group's", async () => {
  const { api, adapter } = await upgraded();
  const { message } = api.group(NEW, ana, "after");
  api.group(NEW, ana, "anonymous", { replyTo: message, sender_chat: message.chat });
  api.edit(message, "later");
  const { received } = await heard(api, adapter);
  const place = { peer: { id: String(NEW) }, formerly: { peerId: to } };
  expect(received).toMatchObject([
    { id: "1", peer: { id: to } },
    { ...place, id: `${NEW}/2` },
    { ...place, ReplyToId: `${NEW}/2`, sender: { id: String(NEW), aliases: [to] } },
    { ...place, type: "edit", messageId: `${NEW}/2` },
  ]);
});

test("the upgrade is saved before its update is confirmed, and warns for as long as the old ID is listed", async () => {
  const { api, adapter, reopen } = await upgraded();
  const first = listen(adapter, { beforeStore: () => Promise.reject(new Error("disk full")) });
  await expect(first.ended).rejects.toThrow("disk full");
  expect(JSON.parse(first.cursor)).toEqual({ upgrades: [{ from: OLD, to: NEW }] });
  const second = await heard(api, adapter, first);
  await second.stop();

  const warningsWith = async (groups) => {
    const gateway = listen(await reopen({ groups }), second);
    await expect.poll(() => gateway.isReady, { interval: 5 }).toBe(true);
    await gateway.stop();
    return [...gateway.warnings.values()];
  };
  expect(await warningsWith({ [OLD]: {} })).toEqual([expect.stringContaining(`Change its ID to ${NEW} in groups`)]);
  expect(await warningsWith({ [NEW]: {} })).toEqual([]);
});

test("a flood of upgrades does not push out that of a listed group", async () => {
  const { api, adapter } = await upgraded({ groups: { [OLD]: {} } });
  for (let id = 1000; id < 1250; id++) api.basicGroup(-id, ana, "", { migrate_to_chat_id: -id - 5000 });
  const { upgrades } = JSON.parse((await heard(api, adapter)).cursor);
  expect([upgrades.length, upgrades[0]]).toEqual([200, { from: OLD, to: NEW }]);
});

test("a gateway that has not heard of it sends to the supergroup, and asks the old chat only once", async () => {
  const { api, adapter } = await upgraded();
  const { messageId } = await adapter.send({ to, content: plain("one"), replyTo: "1", signal });
  await adapter.send({ to, content: plain("two"), replyTo: messageId, signal });
  expect(api.sentTo(NEW).map(({ text, message }) => [text, message.reply_to_message?.text])).toEqual([
    ["one", undefined],
    ["two", "one"],
  ]);
  expect(api.calls.filter(({ status }) => status === 400)).toHaveLength(1);
});

test("messages with the same number in the two chats are told apart", async () => {
  const { api, adapter, reopen } = await upgraded();
  const { messageId } = await adapter.send({ to, content: plain("new"), signal });
  const other = await reopen();
  await other.delete({ to, messageId: "2", signal });
  await other.edit({ to, messageId, content: plain("newer"), signal });
  await other.react({ to, messageId, emoji: "👍", signal });
  expect(api.sent.map(({ message, deleted }) => [message.message_id, message.text, deleted])).toEqual([
    [2, "draft", true],
    [2, "newer", false],
  ]);
  expect(api.reactionsTo(api.sent[1].message)).toEqual(["👍"]);
});

test("an upgrade that only a send met warns, and moves no session", async () => {
  const { api, adapter, reopen } = await upgraded();
  await (await heard(api, adapter)).stop();
  const unaware = await reopen();
  const gateway = listen(unaware);
  await expect.poll(() => gateway.isReady).toBe(true);
  await unaware.send({ to, content: plain("hello"), signal });
  api.group(NEW, ana, "after");
  await expect.poll(gateway.bodies).toEqual(["after"]);
  expect([gateway.received[0].formerly, gateway.warnings.size]).toEqual([undefined, 1]);
});

test("a webhook takes in an upgrade that another gateway has saved", async () => {
  const webhookPort = await freePort();
  const { api, adapter } = await upgraded({ webhookUrl: "https://bot.example/", webhookSecret: "s3", webhookPort });
  const gateway = listen(adapter);
  await expect.poll(() => gateway.signsOfLife).toBe(1);
  gateway.cursor = JSON.stringify({ upgrades: [{ from: OLD, to: NEW }] });
  const headers = { "x-telegram-bot-api-secret-token": "s3", connection: "close" };
  const body = JSON.stringify(api.group(NEW, ana, "after").update);
  await fetch(`http://127.0.0.1:${webhookPort}/telegram-webhook`, { method: "POST", headers, body });
  expect(gateway.received).toMatchObject([{ formerly: { peerId: to } }]);
});
