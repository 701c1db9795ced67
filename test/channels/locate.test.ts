// Whatever a target calls a chat, its adapter finds the conversation that a message from there belongs to.
import { describe, expect, test } from "vitest";
import { discord } from "../../channels/discord/definition.ts";
import { googlechat } from "../../channels/googlechat/definition.ts";
import { imessage } from "../../channels/imessage/definition.ts";
import { signal } from "../../channels/signal/definition.ts";
import { slack } from "../../channels/slack/definition.ts";
import { telegram } from "../../channels/telegram/definition.ts";
import { whatsapp } from "../../channels/whatsapp/definition.ts";
import * as Discord from "../support/peers/discord.ts";
import * as Google from "../support/peers/googlechat.ts";
import { startImsg } from "../support/peers/imsg.ts";
import * as Signal from "../support/peers/signal.ts";
import * as Slack from "../support/peers/slack.ts";
import * as WhatsApp from "../support/peers/whatsapp.ts";
import { typeErrors } from "../support/published-types.ts";
import { soon } from "./account.ts";
import { start as startDiscord } from "./discord/harness.ts";
import { setUp as startGoogleChat } from "./googlechat/harness.ts";
import { online } from "./online.ts";
import { start as startSlack } from "./slack/harness.ts";
import { ana, listen, ROOM, setUp as startTelegram } from "./telegram/harness.ts";

const locate = (definition, adapter, target) =>
  adapter.locate({ ...definition.parseTarget(target), signal: new AbortController().signal });
const placeOf = ({ peer, threadId, formerly, guildId, teamId }) => ({ peer, threadId, formerly, guildId, teamId });

describe("Telegram", () => {
  test.each([
    ["an @name", "@Hikers", (api) => api.publicGroup(ROOM, "hikers", ana, "hi")],
    ["a forum, whose General topic gets the send", `${ROOM}`, (api) => api.topic(ROOM, undefined, ana, "hi")],
    ["a topic", `${ROOM}:topic:5`, (api) => api.topic(ROOM, 5, ana, "hi")],
    ...["-77", `${ROOM}`].map((target) => [
      `an upgraded group as ${target}`,
      target,
      (api) => [api.basicGroup(-77, ana, "before"), api.upgrade(ana, -77, ROOM), api.group(ROOM, ana, "hi")],
    ]),
  ])("%s", async (_, target, write) => {
    const { api, adapter } = await startTelegram();
    write(api);
    const { received } = listen(adapter);
    const message = await soon(() => received.find(({ Body }) => Body === "hi"));
    expect(placeOf(await locate(telegram, adapter, target))).toEqual(placeOf(message));
  });
});

test.each([
  ["channel", Discord.GENERAL],
  ["thread", Discord.THREAD],
  ["forum post", Discord.POST],
  ["group DM", Discord.GROUP_DM],
])("Discord's %s, given as a channel", async (_, id) => {
  const { adapter, hear } = await startDiscord();
  const found = await locate(discord, adapter, id);
  expect(placeOf(found)).toEqual(placeOf(await hear(id, Discord.ANA, "hi")));
});

test.each([Slack.GENERAL, Slack.GROUP_DM, "D0ANA"])("Slack's %s", async (channel) => {
  const { adapter, hear } = await startSlack();
  const found = await locate(slack, adapter, channel);
  const { peer, teamId } = await hear(channel, Slack.ANA, "hi");
  expect(found).toEqual({ peer, teamId });
});

test("Google Chat's direct and named spaces, within the published types", async () => {
  const { adapter, hear, peer } = await startGoogleChat();
  for (const space of [Google.DM, Google.SPACE])
    expect((await locate(googlechat, adapter, space.name)).peer).toEqual((await hear("hi", { space })).peer);
  expect(await typeErrors(peer.traffic())).toEqual([]);
});

describe.each(["external-native", "container"])("Signal over %s", (kind) => {
  test.each([
    [`uuid:${Signal.ANA.uuid}`, Signal.ANA.number],
    [`uuid:${Signal.BEN.uuid}`, `uuid:${Signal.BEN.uuid}`],
    ["u:Ana.01", Signal.ANA.number],
  ])("%s is the chat with %s", async (target, id) => {
    const { adapter, peer } = await online(signal, Signal.startSignal(kind));
    peer.profiles = async () => [Signal.BEN, { ...Signal.ANA, username: "ana.01" }];
    expect(await locate(signal, adapter, target)).toEqual({ peer: { kind: "direct", id } });
  });
});

test("iMessage's chats by row, GUID and identifier", async () => {
  const { adapter, peer, next } = await online(imessage, startImsg());
  peer.write("hi", { chat_id: 3, sender: "Ana@iCloud.example" });
  peer.write("hi", { chat_id: 7, is_group: true });
  const [direct, group] = [(await next()).peer, (await next()).peer];
  const targets = ["chat_id:3", "chat_id:7", "chat_guid:iMessage;+;chat700", "chat_identifier:chat700"];
  const found = await Promise.all(targets.map((target) => locate(imessage, adapter, target)));
  expect(found.map((one) => one.peer)).toEqual([direct, group, group, group]);
  await expect(locate(imessage, adapter, "chat_id:9")).rejects.toThrow("does not list chat_id:9");
});

test("WhatsApp's hidden ID", async () => {
  const { adapter, peer, next } = await online(whatsapp, WhatsApp.startWhatsApp());
  const { lid, jid, number } = WhatsApp.ANA;
  peer.write("hi", { from: lid, addressing_mode: "lid", sender_pn: jid });
  const direct = { kind: "direct", id: number };
  expect([(await next()).peer, (await locate(whatsapp, adapter, lid)).peer]).toEqual([direct, direct]);
});
