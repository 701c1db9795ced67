import type { BuiltInChannel } from "../platform.ts";
import { toMarkdown, toText } from "./markup.ts";
import { naming } from "./naming.ts";
import { qqSettings } from "./settings.ts";
import { peerOfPrefixed } from "../shared/peers.ts";
import { parseTarget } from "./target.ts";

/** The environment alone never configures it, since `appId` has no variable. */
export const qqbot: BuiltInChannel = {
  id: "qqbot",
  platform: {
    naming,
    traits: { threads: "none", streamsBlocks: true, openUntilListed: true },
    bindingFields: { guildId: "everywhere", roles: "everywhere" },
  },
  traits: {
    receivesFiles: true,
    sendsPictures: true,
    // Reactions and deletions exist only in guild channels.
    reacts: true,
    reports: ["deletion", "reaction"],
    // Of the four in a direct chat, typing takes one.
    answersPerMessage: { direct: 3, group: 5 },
  },
  manual: () => import("./manual.ts"),
  settings: qqSettings,
  measure: (chunk) => Math.max(toText(chunk).length, chunk.spans.length > 0 ? toMarkdown(chunk).length : 0),
  parseTarget,
  peerOf: peerOfPrefixed,
  open: async (account) => (await import("./adapter.ts")).openQq(account),
};
