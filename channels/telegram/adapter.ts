import type { AccountContext, ChannelAdapter, Link } from "../contract.ts";
import { type Credential, readCredential } from "../shared/credentials.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { parseSettings } from "../shared/settings.ts";
import { TelegramClient } from "./client.ts";
import type { Connection } from "./connection.ts";
import { deleteMessage, editMessage, sendMessage, sendTyping } from "./outbound.ts";
import { poll, POLL_STALL_MS } from "./polling.ts";
import { telegramSettings } from "./settings.ts";
import { serveWebhook, webhookOf } from "./webhook.ts";

const BOT_TOKEN: Credential = {
  platform: "Telegram",
  name: "bot token",
  key: "botToken",
  fileKey: "tokenFile",
  variable: "TELEGRAM_BOT_TOKEN",
  // The token becomes part of every URL, so it may hold nothing that a URL would read as syntax.
  shape: { pattern: /^[\w:-]+$/, advice: "it should be just the token from @BotFather, like 123456:ABC-def" },
};

const MENU_NAME = /^[a-z0-9_]{1,32}$/;
const MENU_DESCRIPTION_LIMIT = 256;

export async function openTelegram(account: AccountContext): Promise<ChannelAdapter> {
  const settings = parseSettings("Telegram", telegramSettings, account);
  const client = new TelegramClient(await readCredential(account, BOT_TOKEN), settings.apiRoot, await routeOf(account));
  const webhook = webhookOf(settings);
  let hasMenu = false;

  async function listen(link: Link): Promise<void> {
    try {
      const connection = { account, client, link, me: await client.getMe(link.signal) };
      link.ready();
      const receiving = webhook ? serveWebhook(webhook, connection) : poll(connection);
      if (!hasMenu) void publishMenu(connection).then((published) => (hasMenu ||= published));
      await receiving;
    } catch (error) {
      if (!link.signal.aborted) throw error;
    }
  }

  return {
    listen,
    listensAnywhere: webhook !== undefined,
    sendsAnywhere: true,
    send: (request) => sendMessage(client, request),
    edit: (request) => editMessage(client, request),
    delete: (request) => deleteMessage(client, request),
    typing: (request) => sendTyping(client, request),
    download: (attachment, signal) => client.download(attachment.ref, signal),
    identify: async (signal) => `@${(await client.getMe(signal)).username}`,
    // A quiet webhook shows no sign of life.
    ...(!webhook && { stallMs: POLL_STALL_MS }),
  };
}

/** Commands work without the menu, so a failure only warns. One bad entry would make Telegram refuse them all. */
async function publishMenu({ account, client, link }: Connection): Promise<boolean> {
  const commands = account.commands
    .filter(({ name }) => MENU_NAME.test(name))
    .map(({ name, description }) => ({
      command: name,
      description: Array.from(description || name)
        .slice(0, MENU_DESCRIPTION_LIMIT)
        .join(""),
    }));
  try {
    return await client.call("setMyCommands", { commands }, link.signal);
  } catch (error) {
    if (!link.signal.aborted) account.log.warn(`Could not set Telegram's command menu: ${String(error)}`);
    return false;
  }
}
