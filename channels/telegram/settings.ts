import { z } from "zod";
import { directChats, secret } from "../fields.ts";
import type { Credential } from "../shared/credentials.ts";
import { httpUrl, proxy, webhookPath } from "../shared/settings.ts";

export const DEFAULT_API_ROOT = "https://api.telegram.org";

export const BOT_TOKEN: Credential = {
  platform: "Telegram",
  name: "bot token",
  key: "botToken",
  fileKey: "tokenFile",
  variable: "TELEGRAM_BOT_TOKEN",
  // The token becomes part of every URL, so it may hold nothing that a URL would read as syntax.
  shape: { pattern: /^[\w:-]+$/, advice: "it should be just the token from @BotFather, like 123456:ABC-def" },
};

export const telegramSettings = z
  .object({
    botToken: secret,
    tokenFile: z.string().min(1),
    apiRoot: httpUrl,
    proxy,
    direct: directChats,
    webhookUrl: httpUrl,
    webhookSecret: secret,
    webhookPath,
    webhookHost: z.string().min(1),
    webhookPort: z.int().min(1).max(65_535),
  })
  .partial();

export type TelegramSettings = z.output<typeof telegramSettings>;
