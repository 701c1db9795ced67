import { apiRoot, type Manual, proxy, secretField } from "../manual.ts";

export const manual: Manual = {
  name: "Telegram",
  position: 1,
  keys: {
    botToken: ["The token from BotFather", "`TELEGRAM_BOT_TOKEN`"],
    tokenFile: ["A file that holds the token. It wins over `botToken`"],
    apiRoot: apiRoot("`https://api.telegram.org`"),
    proxy: proxy("that of `HTTPS_PROXY`"),
    direct: ['Tool policies for direct chats, by user ID. An entry replaces that of `"*"` whole'],
    "direct.*.tools": { meaning: "A further policy that tools have to pass in that chat", like: "tools" },
    "direct.*.toolsBySender": {
      meaning: "Replaces the chat's `tools`, by [sender](tools.md#by-sender)",
      like: "tools",
    },
    webhookUrl: ["The public https address. Setting it turns polling off"],
    webhookSecret: ["What Telegram has to present. Required with `webhookUrl`"],
    webhookPath: ["The path that the webhook's own listener serves", "`/telegram-webhook`"],
    webhookHost: ["The address that it listens on", "`127.0.0.1`"],
    webhookPort: ["The port that it listens on", "8787"],
  },
  fields: [secretField("botToken", "TELEGRAM_BOT_TOKEN", "Bot token, from @BotFather")],
};
