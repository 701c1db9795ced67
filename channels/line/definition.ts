import { ChannelError, type Destination } from "../contract.ts";
import type { BuiltInChannel } from "../platform.ts";
import { spellOutLinks } from "../shared/links.ts";
import { naming } from "./naming.ts";
import { lineSettings, WEBHOOK_PATH } from "./settings.ts";

const TARGET = /^(?:(?:user|group|room):)?([UCR][0-9a-fA-F]{32})$/;

function parseTarget(target: string): Destination {
  const [, to] = TARGET.exec(target.trim()) ?? [];
  if (to !== undefined) return { to };
  const advice = "use a capital U (user), C (group) or R (room) and 32 hex digits";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a LINE target: ${advice}`);
}

export const line: BuiltInChannel = {
  id: "line",
  platform: {
    naming,
    webhookPath: WEBHOOK_PATH,
    traits: { threads: "none", textLimit: { default: 5000, max: 5000 } },
  },
  traits: {
    reports: ["edit", "deletion"],
    receivesFiles: true,
    sendsPictures: true,
    // LINE limits the label. It has no count, but more than these fill a phone's screen.
    buttons: { most: 13, labelLength: 40 },
    readReceipts: { byDefault: false },
  },
  manual: () => import("./manual.ts"),
  settings: lineSettings,
  configuredBy: (env) => Boolean(env.LINE_CHANNEL_ACCESS_TOKEN?.trim()),
  measure: (chunk) => spellOutLinks(chunk).text.length,
  parseTarget,
  peerOf: (id) => ({ kind: id.startsWith("U") ? "direct" : "group", id }),
  discardFiles: async (account, keys) => (await import("./adapter.ts")).discardFiles(account, keys),
  open: async (account) => (await import("./adapter.ts")).openLine(account),
};
