import { apiRoot, type Manual, proxy, secretField } from "../manual.ts";

export const manual: Manual = {
  name: "QQ",
  position: 10,
  keys: {
    appId: ["The app's ID. Required"],
    clientSecret: ["The app's secret", "`QQBOT_CLIENT_SECRET`"],
    clientSecretFile: ["A file that holds the secret"],
    markdownSupport: ["Sends styled text as Markdown, and again as plain text if QQ refuses it", "`true`"],
    apiRoot: apiRoot("`https://api.sgroup.qq.com`"),
    proxy: proxy("that of `HTTPS_PROXY`"),
    authRoot: ["Another server for access tokens", "`https://bots.qq.com`"],
  },
  fields: [{ key: "appId", question: "App ID" }, secretField("clientSecret", "QQBOT_CLIENT_SECRET", "App secret")],
  // Unlike the others, its rooms are open unless a policy is set.
  fixed: { groupPolicy: "allowlist" },
};
