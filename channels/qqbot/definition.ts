import type { BuiltInChannel } from "../platform.ts";
import { toMarkdown, toText } from "./markup.ts";
import { qqSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

/** The environment alone never configures it, since `appId` has no variable. */
export const qqbot: BuiltInChannel = {
  id: "qqbot",
  platform: {
    traits: { threads: "none", streamsBlocks: true, openUntilListed: true },
    bindingFields: { guildId: "everywhere", roles: "everywhere" },
  },
  manual: () => import("./manual.ts"),
  settings: qqSettings,
  measure: (chunk) => Math.max(toText(chunk).length, chunk.spans.length > 0 ? toMarkdown(chunk).length : 0),
  parseTarget,
  open: async (account) => (await import("./adapter.ts")).openQq(account),
};
