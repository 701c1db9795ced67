import { GROUP_DMS, type Manual, proxy, ROOMS, secretField } from "../manual.ts";

export const manual: Manual = {
  name: "Discord",
  position: 2,
  keys: {
    token: ["The bot's token", "`DISCORD_BOT_TOKEN`"],
    apiRoot: [
      "Another server for the platform's API. It needs TLS unless it is on loopback",
      "`DISCORD_API_URL`, else Discord's",
    ],
    proxy: proxy("that of `HTTPS_PROXY`"),
    maxLinesPerMessage: ["A taller reply is split. With 2000, only length splits one", "17"],
    guilds: { meaning: 'Servers by ID or `"*"`, in the place of `groups`, with `users` for `allowFrom`', like: ROOMS },
    "guilds.*.users": ["The senders admitted", "all members, unless `roles` is set"],
    "guilds.*.roles": ["Roles whose holders are admitted too"],
    "guilds.*.channels": {
      meaning: "The server's channels by ID. Once set, others are refused unless `groupPolicy` is `open`",
      like: "channels.discord.guilds",
    },
    ...GROUP_DMS,
  },
  fields: [secretField("token", "DISCORD_BOT_TOKEN", "Bot token, from the Developer Portal")],
  next: "Switch on the bot's Message Content intent, and invite it to a server that you are in.",
};
