import { ROOMS } from "./channel-keys.ts";
import type { Entry, Section } from "./section.ts";

const platform = (title: string, id: string, keys: Section["keys"]): Section => ({
  title,
  prefix: `channels.${id}`,
  keys,
});

const apiRoot = (usual: string): Entry => ["Another server for the platform's API", usual];
const webhookPath = (usual: string): Entry => ["Where the platform calls, on the gateway's port", `\`${usual}\``];

const GROUP_DMS: Section["keys"] = {
  dm: ["Direct chats with several people"],
  "dm.groupEnabled": ["Admits them", "`false`"],
  "dm.groupChannels": ["Admits only those with these IDs", "all"],
};

export const PLATFORM_SECTIONS: Section[] = [
  platform("Telegram", "telegram", {
    botToken: ["The token from BotFather", "`TELEGRAM_BOT_TOKEN`"],
    tokenFile: ["A file that holds the token. It wins over `botToken`"],
    apiRoot: apiRoot("`https://api.telegram.org`"),
    webhookUrl: ["The public https address. Setting it turns polling off"],
    webhookSecret: ["What Telegram has to present. Required with `webhookUrl`"],
    webhookPath: ["The path that the webhook's own listener serves", "`/telegram-webhook`"],
    webhookHost: ["The address that it listens on", "`127.0.0.1`"],
    webhookPort: ["The port that it listens on", "8787"],
  }),
  platform("Discord", "discord", {
    token: ["The bot's token", "`DISCORD_BOT_TOKEN`"],
    apiRoot: apiRoot("`DISCORD_API_URL`, else Discord's"),
    maxLinesPerMessage: ["A taller reply is split", "17"],
    guilds: { meaning: 'Servers by ID or `"*"`, in the place of `groups`, with `users` for `allowFrom`', like: ROOMS },
    "guilds.*.users": ["The senders admitted", "all members, unless `roles` is set"],
    "guilds.*.roles": ["Roles whose holders are admitted too"],
    "guilds.*.channels": {
      meaning: "The server's channels by ID. Once set, others are refused",
      like: "channels.discord.guilds",
    },
    ...GROUP_DMS,
  }),
  platform("Slack", "slack", {
    mode: ["Socket Mode, or events over HTTP", "`socket`"],
    botToken: ["The bot's token, `xoxb-…`", "`SLACK_BOT_TOKEN`"],
    appToken: ["The app-level token for `socket`, `xapp-…`", "`SLACK_APP_TOKEN`"],
    signingSecret: ["Checks requests under `http`"],
    webhookPath: webhookPath("/slack/events"),
    apiRoot: apiRoot("`SLACK_API_URL`, else Slack's"),
    thread: ["Threads"],
    "thread.initialHistoryLimit": ["Earlier messages that a thread's new session is shown", "20"],
    channels: {
      meaning: 'Channels by ID or `"*"`, in the place of `groups`, with `users` for `allowFrom`',
      like: ROOMS,
    },
    "channels.*.users": ["The senders admitted", "all members"],
    ...GROUP_DMS,
  }),
  platform("WhatsApp", "whatsapp", {
    authDir: ["Where the linked device's keys are kept", "`<state>/credentials/whatsapp/<account>`"],
    sendReadReceipts: ["Marks messages as read", "`true`"],
    socketUrl: ["Another server for the WebSocket", "WhatsApp's"],
    webVersion: ["The version of WhatsApp Web to announce, as three numbers", "that of `baileys`"],
  }),
  platform("Signal", "signal", {
    account: ["The bot's phone number, which `signal-cli` holds"],
    accountUuid: ["The account's UUID, for mentions that give no number"],
    transport: ["How to reach `signal-cli`. Named accounts do not inherit it"],
    "transport.kind": ["A daemon that the gateway starts, one of yours, or the REST container", "`managed-native`"],
    "transport.url": ["The address of your daemon or container"],
    "transport.cliPath": ["The program to start", "`signal-cli`"],
    "transport.configPath": ["Its data directory", "its own default"],
    "transport.httpHost": ["The address that it listens on", "`127.0.0.1`"],
    "transport.httpPort": ["The port that it listens on", "8080"],
  }),
  platform("iMessage", "imessage", {
    cliPath: ["The program to start", "`imsg`"],
    dbPath: ["The Messages database", "that of `imsg`"],
    remoteHost: ["The Mac to copy attachments from, if `cliPath` reaches it over SSH"],
    service: ["How to send to a number or an address", "`auto`"],
    includeAttachments: ["Whether files that people send are read", "`false`"],
  }),
  platform("IRC", "irc", {
    host: ["The server", "`IRC_HOST`"],
    port: ["Its port", "`IRC_PORT`, else 6697, or 6667 without TLS"],
    tls: ["Whether to use TLS", "`IRC_TLS`, else `true`"],
    nick: ["The bot's nick", "`IRC_NICK`"],
    username: ["Its user name", "`IRC_USERNAME`, else `chartroom`"],
    realname: ["Its real name", "`IRC_REALNAME`, else `Chartroom`"],
    password: ["The server's password", "`IRC_PASSWORD`"],
    passwordFile: ["A file that holds it"],
    channels: ['Rooms to join, each `"#room"` or `"#room key"`', "`IRC_CHANNELS`"],
    nickserv: ["Signing in to an account"],
    "nickserv.enabled": ["`false` switches it off", "`true`"],
    "nickserv.service": ["The service's nick", "`NickServ`"],
    "nickserv.account": ["The account's name", "the nick"],
    "nickserv.password": ["The account's password", "`IRC_NICKSERV_PASSWORD`"],
    "nickserv.passwordFile": ["A file that holds it"],
    lineIntervalMs: ["The pause between lines, against the server's flood limit", "2000"],
    dangerouslyAllowNameMatching: ["Lets an allowlist match a bare nick, which anyone can take", "`false`"],
  }),
  platform("LINE", "line", {
    channelAccessToken: ["The channel's access token", "`LINE_CHANNEL_ACCESS_TOKEN`"],
    tokenFile: ["A file that holds the token"],
    channelSecret: ["Checks LINE's requests", "`LINE_CHANNEL_SECRET`"],
    secretFile: ["A file that holds the secret"],
    webhookPath: webhookPath("/line/webhook"),
    apiRoot: apiRoot("LINE's"),
    useReplyTokens: ["Answers with a message's reply token where it can, instead of a push", "`false`"],
    replyToMode: ["Which messages of a reply quote what they answer", "`off`"],
  }),
  platform("Google Chat", "googlechat", {
    serviceAccount: ["The service account's JSON key", "`GOOGLE_CHAT_SERVICE_ACCOUNT`"],
    serviceAccountFile: ["A file that holds the key", "`GOOGLE_CHAT_SERVICE_ACCOUNT_FILE`"],
    audienceType: ["What Google's requests are addressed to. Required"],
    audience: ["The project's number, or the app's exact address. Required"],
    appPrincipal: ["An add-on's service account, by email or ID"],
    botUser: ["The app's own `users/<id>`. Without it, a mention of any app counts"],
    typingIndicator: ["`message` posts a placeholder that is edited into the reply", "`message`"],
    webhookPath: webhookPath("/googlechat"),
    apiRoot: apiRoot("`https://chat.googleapis.com`"),
    authRoot: ["Another server for access tokens and certificates", "Google's"],
  }),
  platform("QQ", "qqbot", {
    appId: ["The app's ID. Required"],
    clientSecret: ["The app's secret", "`QQBOT_CLIENT_SECRET`"],
    clientSecretFile: ["A file that holds the secret"],
    markdownSupport: ["Sends styled text as Markdown", "`true`"],
    apiRoot: apiRoot("`https://api.sgroup.qq.com`"),
    authRoot: ["Another server for access tokens", "`https://bots.qq.com`"],
  }),
];
