import type { BuiltInChannel } from "../platform.ts";
import { spellOutLinks } from "../shared/links.ts";
import { lineSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const line: BuiltInChannel = {
  id: "line",
  platform: { traits: { threads: "none", textLimit: { default: 5000, max: 5000 } } },
  manual: () => import("./manual.ts"),
  settings: lineSettings,
  configuredBy: (env) => Boolean(env.LINE_CHANNEL_ACCESS_TOKEN?.trim()),
  measure: (chunk) => spellOutLinks(chunk).text.length,
  parseTarget,
  async open(account) {
    const { openLine } = await import("./adapter.ts");
    return openLine(account);
  },
};
