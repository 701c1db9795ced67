import { apiRoot, type Manual, proxy, secretField } from "../manual.ts";

export const manual: Manual = {
  name: "LINE",
  position: 8,
  keys: {
    channelAccessToken: ["The channel's access token", "`LINE_CHANNEL_ACCESS_TOKEN`"],
    tokenFile: ["A file that holds the token"],
    channelSecret: ["Checks LINE's requests", "`LINE_CHANNEL_SECRET`"],
    secretFile: ["A file that holds the secret"],
    webhookPath: ["Where LINE calls, on the gateway's port. Accounts may share a path", "`/line/webhook`"],
    webhookUrl: ["The webhook's public address, from which LINE also fetches files", "the one in LINE's console"],
    mediaDir: [
      "Holds the files that LINE fetches. A cluster needs a shared volume",
      "`media/line` in the state directory",
    ],
    apiRoot: apiRoot("LINE's"),
    proxy: proxy("that of `HTTPS_PROXY`"),
    useReplyTokens: ["Answers with a free reply token where it can, instead of a push", "`true`"],
    replyToMode: ["Which messages of a reply quote what they answer", "`off`"],
  },
  fields: [
    secretField("channelAccessToken", "LINE_CHANNEL_ACCESS_TOKEN", "Channel access token"),
    secretField("channelSecret", "LINE_CHANNEL_SECRET", "Channel secret"),
  ],
  next: "Give LINE a public https address that leads to /line/webhook on the gateway.",
};
