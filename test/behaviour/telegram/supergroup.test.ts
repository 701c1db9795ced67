import { expect, it, vi } from "vitest";
import { ana } from "../../channels/telegram/harness.ts";
import { createHold } from "../../support/fake-model.ts";
import { user } from "../../support/fake-telegram.ts";
import { freePort } from "../../support/ports.ts";
import { heard } from "../../support/scripted-model.ts";
import { sending } from "../../support/tools.ts";
import { start } from "./start.ts";

const OLD = -77;
const NEW = -1000077;
const agents = { entries: { main: {}, crew: {}, other: {} } };
const bound = (agentId, id) => ({ agentId, match: { channel: "telegram", peer: { kind: "group", id: String(id) } } });
const listed = (id) => ({ groupPolicy: "allowlist", groups: { [id]: { allowFrom: ["11"] } }, allowFrom: ["*"] });
const keysOf = (h) => h.model.requests.map(({ cacheKey }) => cacheKey);
const sentIn = (api, chatId, count) => expect.poll(() => api.sentTo(chatId).length, { interval: 5 }).toBe(count);

it.each(["polling", "a webhook"])(
  "with %s, a group is served on as a supergroup, across a restart and a change of the config",
  async (mode) => {
    const webhookPort = await freePort();
    const hook = mode === "polling" ? {} : { webhookUrl: "https://bot.example/", webhookSecret: "s3", webhookPort };
    const { h, api, block } = await start({ ...listed(OLD), ...hook }, { agents, bindings: [bound("crew", OLD)] });
    let connections = 1;
    async function deliver(...updates) {
      if (mode === "polling") return vi.waitUntil(() => api.unconfirmed() === 0, { interval: 5 });
      await expect.poll(() => api.callsOf("setWebhook").length, { interval: 5 }).toBe(connections);
      const headers = { "x-telegram-bot-api-secret-token": "s3", connection: "close" };
      for (const update of updates)
        await fetch(`http://127.0.0.1:${webhookPort}/telegram-webhook`, {
          method: "POST",
          headers,
          body: JSON.stringify(update),
        });
    }
    const warnings = () => h.gateway.live.getSnapshot().context.channels["telegram/default"].warnings;

    await deliver(api.basicGroup(OLD, ana, "@rig_bot the code is 4711").update);
    await sentIn(api, OLD, 1);
    await deliver(api.basicGroup(OLD, ana, "we leave at noon").update, ...api.upgrade(ana, OLD, NEW));
    expect(warnings()).toEqual([expect.stringContaining(`Change its ID to ${NEW}`)]);

    await h.restart();
    connections++;
    const stranger = api.group(NEW, user(12), "@rig_bot let me in");
    // The same number as the chatter above.
    const question = api.group(NEW, ana, "@rig_bot when?");
    expect(question.message.message_id).toBe(3);
    await deliver(stranger.update, question.update);
    await sentIn(api, NEW, 1);
    expect(heard(h.model)[1]).toMatch(/we leave at noon.*when\?/s);
    expect(warnings()).toHaveLength(1);

    await expect.poll(h.fates).toEqual(["answered", "history", "refused", "answered"]);
    await h.restart({
      config: { channels: { telegram: { ...block, ...listed(NEW) } }, agents, bindings: [bound("crew", NEW)] },
    });
    connections++;
    await deliver(api.group(NEW, ana, "@rig_bot the code?").update);
    await sentIn(api, NEW, 2);
    expect(keysOf(h)).toEqual(Array(3).fill(`agent:crew:telegram:group:${OLD}`));
    expect(JSON.stringify(h.model.requests[2].messages)).toContain("4711");
    expect([warnings(), api.calls.filter(({ status }) => status === 400)]).toEqual([undefined, []]);
  },
);

it("an edit, a reaction and a press in a supergroup reach the session that it continues", async () => {
  const { h, api } = await start(listed(OLD));
  api.basicGroup(OLD, ana, "", { group_chat_created: true });
  api.upgrade(ana, OLD, NEW);
  h.model.queue(sending("Which?", { buttons: ["Tea"] }), "NO_REPLY");
  const { message } = api.group(NEW, ana, "@rig_bot a drink on Monday");
  await expect.poll(h.fates).toEqual(["answered"]);
  const [offer] = api.sent;
  api.edit(message, "@rig_bot a drink on Friday");
  api.react(ana, offer.message, ["🔥"]);
  api.press(ana, offer.message, offer.buttons[0].callback_data);
  await expect.poll(h.fates).toEqual(["answered", "applied", "history", "answered"]);
  expect(JSON.stringify(h.model.requests.at(-1).messages)).toMatch(/on Friday.*🔥.*Tea/su);
  await expect.poll(() => offer.message.reply_markup).toBeUndefined();
});

it("a reply that was under way arrives in the supergroup", async () => {
  const { h, api, until } = await start({ replyToMode: "all" });
  const held = createHold();
  h.model.queue(held.promise);
  api.basicGroup(OLD, ana, "@rig_bot think");
  await until("running");
  api.upgrade(ana, OLD, NEW);
  held.release("done");
  await until("answered");
  expect(api.sent.map(({ chatId, text, message }) => [chatId, text, message.reply_to_message])).toEqual([
    [NEW, "done", undefined],
  ]);
});

it("General continues a group that got topics, and a binding of the new ID wins over one of the old", async () => {
  const bindings = [bound("other", OLD), bound("crew", NEW), bound("main", `${NEW}:topic:7`)];
  const { h, api } = await start({ groups: { [OLD]: { requireMention: false } } }, { agents, bindings });
  api.basicGroup(OLD, ana, "", { group_chat_created: true });
  api.upgrade(ana, OLD, NEW, { is_forum: true });
  for (const [index, topic] of [undefined, 7].entries()) {
    api.topic(NEW, topic, ana, "hello");
    await sentIn(api, NEW, index + 1);
  }
  expect(keysOf(h)).toEqual([`agent:crew:telegram:group:${OLD}`, `agent:main:telegram:group:${OLD}:topic:7`]);
  expect(api.sent.map(({ threadId }) => threadId)).toEqual([undefined, 7]);
});

it.each([OLD, NEW])("a broadcast group under the ID %i answers, once however often the message comes", async (id) => {
  const { h, api } = await start({}, { agents, broadcast: { [`telegram:${id}`]: ["crew", "other"] } });
  api.basicGroup(OLD, ana, "", { group_chat_created: true });
  api.upgrade(ana, OLD, NEW);
  api.redeliver(api.group(NEW, ana, "@rig_bot hello").update, { newId: true });
  await expect.poll(h.fates).toEqual(["answered", "duplicate", "answered", "duplicate"]);
  expect(new Set(keysOf(h))).toEqual(new Set(["crew", "other"].map((agent) => `agent:${agent}:telegram:group:${OLD}`)));
});
