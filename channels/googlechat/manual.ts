import { apiRoot, type Manual, proxy } from "../manual.ts";

export const manual: Manual = {
  name: "Google Chat",
  position: 9,
  keys: {
    serviceAccount: ["The service account's JSON key", "`GOOGLE_CHAT_SERVICE_ACCOUNT`"],
    serviceAccountFile: ["A file that holds the key", "`GOOGLE_CHAT_SERVICE_ACCOUNT_FILE`"],
    audienceType: ["What Google's requests are addressed to. Required"],
    audience: ["The project's number, or the app's exact address. Required"],
    appPrincipal: ["An add-on's service account, by email or ID"],
    botUser: ["The app's own `users/<id>`. Without it, a mention of any app counts"],
    typingIndicator: [
      "`message` posts a placeholder that is edited into the reply, or deleted if there is none",
      "`message`",
    ],
    appCommands: ["The text that each quick command or message action stands for, by its command ID"],
    readSpaceMessages: [
      "Fetches a quoted message and a thread's first one. An administrator has to approve it",
      "`false`",
    ],
    webhookPath: [
      "Where Chat calls, on the gateway's port. Accounts may share a path only if their audiences differ",
      "`/googlechat`",
    ],
    apiRoot: apiRoot("`https://chat.googleapis.com`"),
    proxy: proxy("that of `HTTPS_PROXY`"),
    authRoot: ["Another server for access tokens and certificates", "Google's"],
  },
  fields: [
    { key: "serviceAccountFile", question: "Absolute path of the service account's JSON key" },
    { key: "audience", question: "The Cloud project's number" },
  ],
  fixed: { audienceType: "project-number" },
  next: "Give the Chat app a public https address that leads to /googlechat on the gateway.",
};
