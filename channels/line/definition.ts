import type { ChannelDefinition } from "../contract.ts";
import { spellOutLinks } from "../shared/links.ts";
import { lineSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const line: ChannelDefinition = {
  id: "line",
  settings: lineSettings,
  configuredBy: (env) => Boolean(env.LINE_CHANNEL_ACCESS_TOKEN?.trim()),
  measure: (chunk) => spellOutLinks(chunk).text.length,
  parseTarget,
  async open(account) {
    const { openLine } = await import("./adapter.ts");
    return openLine(account);
  },
};
