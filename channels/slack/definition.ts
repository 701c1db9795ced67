import type { BuiltInChannel } from "../platform.ts";
import { toMrkdwn } from "./mrkdwn.ts";
import { slackSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const slack: BuiltInChannel = {
  id: "slack",
  platform: {
    traits: {
      sendsFiles: true,
      roomEvents: true,
      namedBroadcasts: true,
      policyListsRooms: true,
      roomSenders: "members",
      textLimit: { default: 8000, max: 8000 },
      strictReplyToOff: true,
      repliesOpenThreads: true,
      preview: "progress",
      coalesceMinChars: 1500,
    },
    rooms: { levels: [{ key: "channels", of: "room", idPattern: /^[CG][A-Z0-9]+$/ }] },
    roomIdPattern: /^(?:[CG][A-Z0-9]+|\d+\.\d+)$/,
    bindingFields: { teamId: "everywhere" },
    standIns: [
      {
        key: "mode",
        values: ["relay"],
        actsAs: "socket",
        effect: "there is no relay, so it needs an appToken of its own",
      },
    ],
  },
  manual: () => import("./manual.ts"),
  traits: { senderIdPattern: /^[UWB][A-Z0-9]+$/ },
  settings: slackSettings,
  configuredBy: (env) => Boolean(env.SLACK_BOT_TOKEN?.trim() && env.SLACK_APP_TOKEN?.trim()),
  measure: (chunk) => toMrkdwn(chunk).length,
  parseTarget,
  open: async (account) => (await import("./adapter.ts")).openSlack(account),
};
