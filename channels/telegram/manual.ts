import { type Manual, proxy, secretField } from "../manual.ts";

export const manual: Manual = {
  name: "Telegram",
  position: 1,
  keys: {
    botToken: ["The token from BotFather. The variable serves only the account `default`", "`TELEGRAM_BOT_TOKEN`"],
    tokenFile: ["A file that holds the token. It wins over `botToken`"],
    apiRoot: ["Another Bot API server, without `/bot<token>`", "`https://api.telegram.org`"],
    proxy: proxy("that of `HTTPS_PROXY`"),
    direct: ['Tool policies for direct chats, by user ID. An entry replaces that of `"*"` whole'],
    "direct.*.tools": { meaning: "A further policy that tools have to pass in that chat", like: "tools" },
    "direct.*.toolsBySender": {
      meaning: "Replaces the chat's `tools`, by [sender](tools.md#by-sender)",
      like: "tools",
    },
    webhookUrl: ["The public https address. Setting it turns polling off"],
    webhookSecret: [
      "Required with `webhookUrl`. It is 1 to 256 letters, digits, `_` or `-`, such as from `openssl rand -hex 32`",
    ],
    webhookPath: ["The path that the webhook's own listener serves", "`/telegram-webhook`"],
    webhookHost: ["The address of the webhook's listener", "`127.0.0.1`"],
    webhookPort: ["The port of the webhook's listener. Each account needs its own", "8787"],
  },
  fields: [secretField("botToken", "TELEGRAM_BOT_TOKEN", "Bot token, from @BotFather")],
};
