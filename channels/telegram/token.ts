import type { Credential } from "../shared/credentials.ts";

export const BOT_TOKEN: Credential = {
  platform: "Telegram",
  name: "bot token",
  key: "botToken",
  fileKey: "tokenFile",
  variable: "TELEGRAM_BOT_TOKEN",
  // The token becomes part of every URL, so it may hold nothing that a URL would read as syntax.
  shape: { pattern: /^[\w:-]+$/, advice: "it should be just the token from @BotFather, like 123456:ABC-def" },
};
