import type { BuiltInChannel } from "../platform.ts";
import { toChatText } from "./markup.ts";
import { googleChatSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

/** The environment alone never configures it, since the audience has no variable. */
export const googlechat: BuiltInChannel = {
  id: "googlechat",
  platform: {
    traits: { prefixes: ["google-chat", "gchat"], threads: "none", caseSensitiveRooms: true },
    standIns: [
      { key: "typingIndicator", values: ["reaction"], actsAs: "message", effect: "a placeholder stands in for typing" },
    ],
  },
  manual: () => import("./manual.ts"),
  settings: googleChatSettings,
  measure: (chunk) => toChatText(chunk).length,
  parseTarget,
  async open(account) {
    const { openGoogleChat } = await import("./adapter.ts");
    return openGoogleChat(account);
  },
};
