import { GROUP_DMS, type Manual, proxy, ROOMS, secretField } from "../manual.ts";

export const manual: Manual = {
  name: "Slack",
  position: 3,
  keys: {
    mode: ["Socket Mode, or events over HTTP", "`socket`"],
    botToken: ["The bot's token, `xoxb-…`", "`SLACK_BOT_TOKEN`"],
    appToken: ["The app-level token for `socket`, `xapp-…`", "`SLACK_APP_TOKEN`"],
    signingSecret: ["Checks requests under `http`"],
    webhookPath: ["Where Slack calls, on the gateway's port. Accounts may share a path", "`/slack/events`"],
    apiRoot: [
      "Another server for the platform's API. It needs TLS unless it is on loopback",
      "`SLACK_API_URL`, else Slack's",
    ],
    proxy: proxy("that of `HTTPS_PROXY`"),
    thread: ["Threads"],
    "thread.initialHistoryLimit": [
      "Earlier messages that a thread's new session is shown. `historyLimit` caps the number",
      "20",
    ],
    slashCommand: ["The slash command whose text is a message or a chat command"],
    "slashCommand.enabled": ["`false` refuses the command", "`true`"],
    "slashCommand.name": ["Its name in the app's manifest", "`chartroom` or `openclaw`"],
    requireMention: ["For a channel whose entry does not set it", "`true`"],
    typingReaction: ["An emoji, or Slack's name for one, that stays on a message while it is being answered", "none"],
    channels: {
      meaning: 'Channels by ID or `"*"`, in the place of `groups`, with `users` for `allowFrom`',
      like: ROOMS,
    },
    "channels.*.users": ["The senders admitted", "all members"],
    ...GROUP_DMS,
  },
  fields: [
    secretField("botToken", "SLACK_BOT_TOKEN", "Bot token (xoxb-…)"),
    secretField("appToken", "SLACK_APP_TOKEN", "App-level token for Socket Mode (xapp-…)"),
  ],
};
