import type { RichText } from "../../machines/rich-text.ts";
import type { BuiltInChannel } from "../platform.ts";
import { PUBLIC_ANSWERS } from "../shared/stand-ins.ts";
import { toMrkdwn } from "./mrkdwn.ts";
import { naming } from "./naming.ts";
import { slackSettings, WEBHOOK_PATH } from "./settings.ts";
import { peerOfPrefixed } from "../shared/peers.ts";
import { parseTarget } from "./target.ts";

/** Slack splits a post of more characters, also within a code block, and refuses an edit of more bytes. */
const LONGEST = 4000;

/** Any chunk may be edited into a preview. A lower `textChunkLimit` still counts characters. */
function measure(chunk: RichText): number {
  const text = toMrkdwn(chunk);
  const bytes = Buffer.byteLength(text);
  return bytes > LONGEST ? bytes : text.length;
}

export const slack: BuiltInChannel = {
  id: "slack",
  platform: {
    naming,
    webhookPath: WEBHOOK_PATH,
    traits: {
      sendsFiles: true,
      roomEvents: true,
      policyListsRooms: true,
      roomSenders: "members",
      textLimit: { default: LONGEST, max: LONGEST },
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
      PUBLIC_ANSWERS,
    ],
  },
  manual: () => import("./manual.ts"),
  traits: {
    senderIdPattern: /^[UWB][A-Z0-9]+$/,
    reports: ["edit", "deletion", "reaction"],
    receivesFiles: true,
    sendsPictures: true,
    reacts: true,
    buttons: { most: 25, labelLength: 75 },
    commandMenu: true,
  },
  settings: slackSettings,
  configuredBy: (env) => Boolean(env.SLACK_BOT_TOKEN?.trim() && env.SLACK_APP_TOKEN?.trim()),
  measure,
  parseTarget,
  directTarget: (senderId) => `user:${senderId}`,
  peerOf: peerOfPrefixed,
  open: async (account) => (await import("./adapter.ts")).openSlack(account),
};
