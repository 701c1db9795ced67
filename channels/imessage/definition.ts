import type { ChannelDefinition } from "../contract.ts";
import { spellOutLinks } from "../shared/links.ts";
import { imessageSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const imessage: ChannelDefinition = {
  id: "imessage",
  settings: imessageSettings,
  measure: (chunk) => spellOutLinks(chunk).text.length,
  parseTarget,
  async open(account) {
    const { openIMessage } = await import("./adapter.ts");
    return openIMessage(account);
  },
};
