import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { createHold, textOf } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { freePort } from "../support/ports.ts";
import { createPair, patiently } from "./support/processes.ts";
import { startRestate } from "./support/restate.ts";

let restate;
beforeAll(async () => void (restate = await startRestate(1, { streams: 1 })));
afterAll(() => restate?.close());

/** Gives a member more Telegram settings before it starts. */
function withTelegram({ install, alone, cluster }, settings) {
  install.writeConfig({ ...alone, cluster, channels: { telegram: { ...alone.channels.telegram, ...settings } } });
}

async function metricsOf(member) {
  return (await fetch(`${member.process.url}/metrics`, { headers: member.headers() })).text();
}

it("takes a webhook on either gateway, answers its redelivery once, and goes on without one of them", async () => {
  const pair = await createPair(restate);
  const webhook = { webhookUrl: "https://bot.example/telegram-webhook", webhookSecret: "s3cret" };
  for (const member of pair.members)
    withTelegram(member, { ...webhook, webhookPort: (member.hook = await freePort()) });
  await pair.start();
  for (const member of pair.members)
    await patiently(async () => expect(await member.telegramState()).toBe("connected"));
  const [first, second] = pair.members;
  async function post({ hook }, { update }) {
    const headers = { "x-telegram-bot-api-secret-token": webhook.webhookSecret };
    const request = { method: "POST", headers, body: JSON.stringify(update) };
    expect((await fetch(`http://127.0.0.1:${hook}/telegram-webhook`, request)).status).toBe(200);
  }

  const [a, b, c] = ["a", "b", "c"].map((text) => pair.telegram.dm(user(1), text));
  await Promise.all([post(first, a), post(second, a)]);
  await post(second, b);
  await patiently(async () => {
    const fates = await second.install.json(["why", "b"]);
    expect(fates).toContainEqual(expect.objectContaining({ text: "b", fate: "answered" }));
  });
  await second.process.kill();
  await post(first, b);
  await post(first, c);
  await patiently(() => expect(pair.texts(1)).toContain("re: c"));
  expect([pair.texts(1), pair.telegram.callsOf("getUpdates")]).toEqual([["re: a", "re: b", "re: c"], []]);
});

it("turns a preview into the reply, whichever gateway runs the turn", async () => {
  const pair = await createPair(restate);
  const text = "A long answer, which comes a few words at a time. ".repeat(6).trim();
  const hold = createHold();
  pair.model.script = () => hold.promise;
  for (const member of pair.members) withTelegram(member, { streaming: { mode: "partial" } });
  await pair.start();
  await pair.roles();
  const chats = [];
  while (new Set(pair.model.requests.map(({ body }) => body.model)).size < 2) {
    chats.push(chats.length + 1);
    pair.telegram.dm(user(chats.length), "question");
    await patiently(() => expect(pair.model.requests).toHaveLength(chats.length));
  }
  hold.release({ text, chunkChars: 50, chunkDelayMs: 600 });
  await patiently(async () => {
    const fates = await pair.members[0].install.json(["why", "question", "--limit", "100"]);
    expect(fates.map(({ fate }) => fate)).toEqual(chats.map(() => "answered"));
  });
  const shown = chats.map((chat) =>
    pair.telegram.sentTo(chat).map((sent) => [sent.edits.length > 0, sent.message.text]),
  );
  expect(shown).toEqual(chats.map(() => [[true, text]]));
});

it("counts each message on one gateway, and the connection on its reader", async () => {
  const pair = await createPair(restate);
  await pair.start();
  const [reader, standby] = await pair.roles();
  for (let chat = 1; chat <= 20; chat++) pair.telegram.dm(user(chat), "hi");
  const answeredOn = async (member) =>
    Number(/messages_total{fate="answered"} (\d+)/.exec(await metricsOf(member))?.[1] ?? 0);
  await patiently(async () => expect((await answeredOn(reader)) + (await answeredOn(standby))).toBe(20));
  const connected = 'chartroom_channel_connected{channel="telegram",account="default"}';
  expect(await metricsOf(reader)).toContain(`${connected} 1`);
  expect(await metricsOf(standby)).toContain(`${connected} 0`);
});

it("shows every session in each gateway's console, and one of them as it changes", async () => {
  const pair = await createPair(restate);
  await pair.start();
  await pair.roles();
  const consoles = await Promise.all(pair.members.map((member) => member.chat()));
  const shown = (client, name) => client.events("console.view").findLast(({ view }) => view === name)?.data;
  for (const client of consoles) await client.call("console.watch", { view: "sessions", watchId: 1 });
  for (let chat = 1; chat <= 12; chat++) pair.telegram.dm(user(chat), "hi");
  for (const client of consoles) await patiently(() => expect(shown(client, "sessions")?.sessions).toHaveLength(12));

  const params = { sessionKey: "agent:main:telegram:direct:1" };
  for (const client of consoles) {
    await client.call("console.unwatch", { view: "sessions" });
    await client.call("console.watch", { view: "session", watchId: 2, params });
  }
  pair.model.script = () => createHold().promise;
  pair.telegram.dm(user(1), "again");
  for (const client of consoles) {
    await patiently(() =>
      expect(shown(client, "session")).toMatchObject({
        row: { state: "running" },
        messages: [{ text: "again" }, { text: "hi" }],
      }),
    );
  }
});

it("lets a gateway begin from a backup of another, and catch up on what came after it", async () => {
  const pair = await createPair(restate);
  const [first, second] = pair.members;
  async function say(text) {
    pair.telegram.dm(user(1), text);
    await patiently(() => expect(pair.texts(1)).toContain(`re: ${text}`));
  }
  await first.start();
  await say("before");
  const backup = join(first.install.home, "copy");
  expect(await first.install.run(["backup", backup])).toMatchObject({ code: 0 });
  await say("after");
  expect(await second.install.run(["restore", backup])).toMatchObject({ code: 0 });
  await second.start();
  await first.process.kill("SIGTERM");
  await say("alone");
  const { model, messages } = pair.model.requests.at(-1).body;
  expect([model, messages.slice(1).map(textOf)]).toEqual([
    second.name,
    ["before", "re: before", "after", "re: after", "alone"],
  ]);
});
