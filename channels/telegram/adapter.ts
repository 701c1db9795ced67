import type { AccountContext, ChannelAdapter, Link } from "../contract.ts";
import { readCredential } from "../shared/credentials.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { parseSettings } from "../shared/settings.ts";
import { Bot } from "./bot.ts";
import { TelegramClient } from "./client.ts";
import { Cursor, streamOf } from "./cursor.ts";
import { locate } from "./locate.ts";
import { publishMenu } from "./menu.ts";
import { deleteMessage, editMessage, removeButtons, sendMessage } from "./outbound.ts";
import { poll, POLL_STALL_MS } from "./polling.ts";
import { react } from "./react.ts";
import { BOT_TOKEN, telegramSettings } from "./settings.ts";
import { upgradeWarning } from "./supergroups.ts";
import { Typing } from "./typing.ts";
import { serveWebhook, webhookOf } from "./webhook.ts";

export async function openTelegram(account: AccountContext): Promise<ChannelAdapter> {
  const settings = parseSettings("Telegram", telegramSettings, account);
  const client = new TelegramClient(await readCredential(account, BOT_TOKEN), settings.apiRoot, await routeOf(account));
  const webhook = webhookOf(settings);
  const bot = new Bot(account, client);
  const typing = new Typing(bot);
  let hasMenu = false;

  async function listen(link: Link): Promise<void> {
    const { supergroups } = bot;
    try {
      const me = await client.getMe(link.signal);
      const cursor = new Cursor(streamOf(me.id, client.apiRoot), link, supergroups);
      const connection = { bot, cursor, link, me, seesAll: !webhook };
      bot.link = link;
      link.ready();
      for (const upgrade of supergroups.all()) {
        if (supergroups.isListed(upgrade.from)) link.warn?.(...upgradeWarning(upgrade));
      }
      const receiving = webhook ? serveWebhook(webhook, connection) : poll(connection);
      if (!hasMenu) void publishMenu(connection).then((published) => (hasMenu ||= published));
      await receiving;
    } catch (error) {
      if (!link.signal.aborted) throw error;
    } finally {
      if (bot.link === link) bot.link = undefined;
    }
  }

  return {
    listen,
    listensAnywhere: webhook !== undefined,
    sendsAnywhere: true,
    async send(request) {
      const sent = await sendMessage(bot, request);
      typing.restore(request);
      return sent;
    },
    edit: (request) => editMessage(bot, request),
    delete: (request) => deleteMessage(bot, request),
    typing: (request) => typing.show(request),
    stopTyping: async (request) => typing.stop(request),
    react: (request) => react(bot, request),
    removeButtons: (request) => removeButtons(bot, request),
    locate: (request) => locate(bot, request),
    download: (attachment, signal) => client.download(attachment.ref, signal),
    identify: async (signal) => `@${(await client.getMe(signal)).username}`,
    // A quiet webhook shows no sign of life.
    ...(!webhook && { stallMs: POLL_STALL_MS }),
  };
}
