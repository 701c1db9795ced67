import type { BuiltInChannel } from "../platform.ts";
import { spellOutLinks } from "../shared/links.ts";
import { naming } from "./naming.ts";
import { imessageSettings } from "./settings.ts";
import { peerOfPrefixed } from "../shared/peers.ts";
import { parseTarget } from "./target.ts";

export const imessage: BuiltInChannel = {
  id: "imessage",
  platform: {
    naming,
    traits: { threads: "none", nativeMentions: false, sendsFiles: true },
    targetPrefixes: ["imessage", "sms"],
  },
  traits: {
    receivesFiles: true,
    sendsPictures: true,
    reacts: true,
    reports: ["reaction"],
    readReceipts: { byDefault: true },
  },
  manual: () => import("./manual.ts"),
  settings: imessageSettings,
  measure: (chunk) => spellOutLinks(chunk).text.length,
  parseTarget,
  peerOf: (to) => (/^chat_(?:guid|identifier):/.test(to) ? undefined : peerOfPrefixed(to)),
  open: async (account) => (await import("./adapter.ts")).openIMessage(account),
};
