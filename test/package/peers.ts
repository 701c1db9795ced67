import { started } from "../channels/account.ts";
import { startTelegram, user } from "../support/fake-telegram.ts";
import * as Discord from "../support/peers/discord.ts";
import { startGoogleChat } from "../support/peers/googlechat.ts";
import { startImsg } from "../support/peers/imsg.ts";
import { startIrc } from "../support/peers/irc.ts";
import * as Line from "../support/peers/line.ts";
import { startQq } from "../support/peers/qqbot.ts";
import { startSignal } from "../support/peers/signal.ts";
import * as Slack from "../support/peers/slack.ts";
import { startWhatsApp } from "../support/peers/whatsapp.ts";
import { until } from "../support/process.ts";

const peer =
  (start, write, sent = (server) => server.sent) =>
  async () => {
    const server = await started(start());
    return { settings: server.settings, write: (...given) => write(server, ...given), sent: () => sent(server) };
  };

const byWebhook = (path) => (server, text, url) =>
  until(async () => (await fetch(url + path, { method: "POST", ...server.webhook(server.event(text)) })).ok);

const startBotApi = () =>
  startTelegram().then((api) => Object.assign(api, { settings: { botToken: api.token, apiRoot: api.url } }));

/** Starts a stand-in for each channel, on which `write(text, gatewayUrl)` has a person write to the bot. */
export const PEERS = {
  telegram: peer(startBotApi, (server, text) => server.dm(user(1), text)),
  discord: peer(
    Discord.startDiscord,
    (server, text) => server.dm(Discord.ANA, text),
    (server) => server.sent.map(({ content }) => content),
  ),
  slack: peer(Slack.startSlack, (server, text) => server.dm(Slack.ANA, `${text} :wave:`)),
  line: peer(Line.startLine, byWebhook("/line/webhook")),
  googlechat: peer(startGoogleChat, byWebhook("/googlechat"), (server) => server.texts()),
  qqbot: peer(
    startQq,
    (server, text) => server.dm(text),
    (server) => server.texts(),
  ),
  irc: peer(
    startIrc,
    (server, text) => server.say("bot", text),
    (server) => server.texts(),
  ),
  signal: peer(startSignal, (server, text) => server.write(text)),
  imessage: peer(startImsg, (server, text) => server.write(text)),
  whatsapp: peer(
    startWhatsApp,
    (server, text) => server.write(text),
    (server) => server.texts(),
  ),
};
