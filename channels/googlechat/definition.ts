import type { ChannelDefinition } from "../contract.ts";
import { toChatText } from "./markup.ts";
import { googleChatSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

/** The environment alone never configures it, since the audience has no variable. */
export const googlechat: ChannelDefinition = {
  id: "googlechat",
  settings: googleChatSettings,
  measure: (chunk) => toChatText(chunk).length,
  parseTarget,
  async open(account) {
    const { openGoogleChat } = await import("./adapter.ts");
    return openGoogleChat(account);
  },
};
