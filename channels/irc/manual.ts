import { type Manual, proxy } from "../manual.ts";

export const manual: Manual = {
  name: "IRC",
  position: 7,
  keys: {
    host: ["The server. Required", "`IRC_HOST`"],
    port: ["Its port", "`IRC_PORT`, else 6697, or 6667 without TLS"],
    tls: [
      "Whether to use TLS. The certificate is always checked, so trust a private one with `NODE_EXTRA_CA_CERTS`",
      "`IRC_TLS`, else `true`",
    ],
    proxy: proxy("that of `ALL_PROXY`"),
    nick: ["The bot's nick. Required. While it is taken, the bot adds `_`", "`IRC_NICK`"],
    username: ["Its user name", "`IRC_USERNAME`, else `chartroom`"],
    realname: ["Its real name", "`IRC_REALNAME`, else `Chartroom`"],
    password: ["The server's password", "`IRC_PASSWORD`"],
    passwordFile: ["A file that holds it"],
    channels: ['Rooms to join, each `"#room"` or `"#room key"`', "`IRC_CHANNELS`, separated by commas"],
    nickserv: ["Signing in to an account before any join, by SASL if the server offers it and otherwise by `IDENTIFY`"],
    "nickserv.enabled": ["`false` switches it off", "`true`"],
    "nickserv.service": ["The service's nick", "`NickServ`"],
    "nickserv.account": ["The account's name", "the nick"],
    "nickserv.password": ["The account's password", "`IRC_NICKSERV_PASSWORD`"],
    "nickserv.passwordFile": ["A file that holds it"],
    lineIntervalMs: [
      "The pause between lines after a burst of five, across all conversations. It avoids the server's flood limit",
      "2000",
    ],
    dangerouslyAllowNameMatching: ["Lets an allowlist match a bare nick, which anyone can take", "`false`"],
  },
  fields: [
    { key: "host", question: "Server, such as irc.libera.chat" },
    { key: "nick", question: "The bot's nick" },
    { key: "channels", question: "Rooms to join, such as #one, #two", isOptional: true, isList: true },
  ],
};
