import type { BuiltInChannel } from "../platform.ts";
import { spellOutLinks } from "../shared/links.ts";
import { naming } from "./naming.ts";
import { signalSettings } from "./settings.ts";
import { peerOfPrefixed } from "../shared/peers.ts";
import { parseTarget } from "./target.ts";

export const signal: BuiltInChannel = {
  id: "signal",
  platform: {
    naming,
    traits: {
      sendsFiles: true,
      threads: "none",
      caseSensitiveRooms: true,
      listedRoomsAlwaysOn: true,
      replyToMode: "all",
      coalesceMinChars: 1500,
    },
  },
  traits: {
    reports: ["edit", "deletion", "reaction"],
    receivesFiles: true,
    sendsPictures: true,
    reacts: true,
    styles: ["spoiler"],
    readReceipts: { byDefault: false },
  },
  manual: () => import("./manual.ts"),
  settings: signalSettings,
  ownKeys: ["account", "accountUuid", "transport"],
  measure: (chunk) => spellOutLinks(chunk).text.length,
  parseTarget,
  peerOf: peerOfPrefixed,
  open: async (account) => (await import("./adapter.ts")).openSignal(account),
};
