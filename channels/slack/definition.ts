import type { ChannelDefinition } from "../contract.ts";
import { toMrkdwn } from "./mrkdwn.ts";
import { slackSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const slack: ChannelDefinition = {
  id: "slack",
  traits: { senderIdPattern: /^[UWB][A-Z0-9]+$/ },
  settings: slackSettings,
  configuredBy: (env) => Boolean(env.SLACK_BOT_TOKEN?.trim() && env.SLACK_APP_TOKEN?.trim()),
  measure: (chunk) => toMrkdwn(chunk).length,
  parseTarget,
  async open(account) {
    const { openSlack } = await import("./adapter.ts");
    return openSlack(account);
  },
};
