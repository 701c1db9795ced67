import type { ChannelDefinition } from "../contract.ts";
import { toMarkdown, toText } from "./markup.ts";
import { qqSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

/** The environment alone never configures it, since `appId` has no variable. */
export const qqbot: ChannelDefinition = {
  id: "qqbot",
  settings: qqSettings,
  measure: (chunk) => Math.max(toText(chunk).length, chunk.spans.length > 0 ? toMarkdown(chunk).length : 0),
  parseTarget,
  async open(account) {
    const { openQq } = await import("./adapter.ts");
    return openQq(account);
  },
};
