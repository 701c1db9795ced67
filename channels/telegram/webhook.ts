import { once } from "node:events";
import type { IncomingMessage, Server } from "node:http";
import type { Update } from "grammy/types";
import { ChannelError } from "../contract.ts";
import { MAX_REQUEST_BYTES, parseJson } from "../json.ts";
import { readBounded } from "../shared/download.ts";
import { http } from "../shared/node-http.ts";
import { isSecret } from "../shared/secret.ts";
import { type Connection, store, WANTED_UPDATES } from "./connection.ts";
import type { TelegramSettings } from "./settings.ts";

export interface Webhook {
  url: string;
  secret: string;
  path: string;
  host: string;
  port: number;
}

/** The account's webhook, or undefined if it polls. */
export function webhookOf(settings: TelegramSettings): Webhook | undefined {
  const { webhookUrl: url, webhookPath: path = "/telegram-webhook" } = settings;
  const { webhookHost: host = "127.0.0.1", webhookPort: port = 8787 } = settings;
  if (url === undefined) return undefined;
  const secret = settings.webhookSecret?.trim() ?? "";
  if (!/^[\w-]{1,256}$/.test(secret)) {
    throw new ChannelError("auth", "Telegram's webhookUrl needs a webhookSecret of 1 to 256 letters, digits, _ or -");
  }
  return { url, secret, path, host, port };
}

/** Serves the webhook until the link aborts. It stays registered afterwards, so Telegram holds what comes meanwhile. */
export async function serveWebhook(webhook: Webhook, connection: Connection): Promise<void> {
  const { link } = connection;
  const { account, client } = connection.bot;
  const server = http.createServer((request, response) => {
    void statusFor(request, webhook, connection)
      .catch((error: unknown) => {
        account.log.warn(`A Telegram update was not stored, so Telegram will send it again: ${String(error)}`);
        return 503;
      })
      .then((status) => response.writeHead(status, status === 200 ? {} : { connection: "close" }).end());
  });
  try {
    await bind(server, webhook);
    const registration = { url: webhook.url, secret_token: webhook.secret, allowed_updates: WANTED_UPDATES };
    await client.call("setWebhook", registration, link.signal);
    link.alive();
    await once(server, "close", { signal: link.signal });
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

async function bind(server: Server, { host, port }: Webhook): Promise<void> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const advice = "Check webhookHost, and give each account a free webhookPort";
    throw new ChannelError("transient", `Cannot serve the Telegram webhook (${String(error)}). ${advice}`);
  }
}

async function statusFor(request: IncomingMessage, webhook: Webhook, connection: Connection): Promise<number> {
  if (request.url?.split("?")[0] !== webhook.path) return 404;
  if (request.method !== "POST") return 405;
  if (!isSecret(request.headers["x-telegram-bot-api-secret-token"], webhook.secret)) return 401;
  const body = await readBounded(request.iterator({ destroyOnReturn: false }), MAX_REQUEST_BYTES);
  if (!body) return 413;
  const update = parseUpdate(body);
  if (!update) return 400;
  connection.link.alive();
  if (update.message?.chat?.type !== "private") connection.cursor.readUpgrades();
  await store([update], connection);
  return 200;
}

function parseUpdate(body: Buffer): Update | undefined {
  try {
    const update = parseJson(body.toString()) as Update | null;
    return typeof update?.update_id === "number" ? update : undefined;
  } catch {
    return undefined;
  }
}
