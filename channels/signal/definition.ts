import type { ChannelDefinition } from "../contract.ts";
import { spellOutLinks } from "../shared/links.ts";
import { signalSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const signal: ChannelDefinition = {
  id: "signal",
  settings: signalSettings,
  ownKeys: ["account", "accountUuid", "transport"],
  measure: (chunk) => spellOutLinks(chunk).text.length,
  parseTarget,
  async open(account) {
    const { openSignal } = await import("./adapter.ts");
    return openSignal(account);
  },
};
