import type { ChannelDefinition } from "../contract.ts";
import { toHtml } from "./html.ts";
import { telegramSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const telegram: ChannelDefinition = {
  id: "telegram",
  settings: telegramSettings,
  configuredBy: (env) => Boolean(env.TELEGRAM_BOT_TOKEN?.trim()),
  // Telegram's 4096 counts visible text only, but it also caps the size of the markup. Counting both keeps under both.
  measure: (chunk) => (chunk.spans.length === 0 ? chunk.text : toHtml(chunk)).length,
  parseTarget,
  async open(account) {
    const { openTelegram } = await import("./adapter.ts");
    return openTelegram(account);
  },
};
