import { ChannelError, type Destination } from "../contract.ts";
import type { BuiltInChannel } from "../platform.ts";
import { toChatText } from "./markup.ts";
import { naming } from "./naming.ts";
import { googleChatSettings, WEBHOOK_PATH } from "./settings.ts";

const TARGET = /^(?:(users\/\d+)|(spaces\/[\w-]+)(\/threads\/[\w-]+)?)$/;

function parseTarget(target: string): Destination {
  const [, user, space, thread] = TARGET.exec(target.trim()) ?? [];
  if (user !== undefined) return { to: user };
  if (space !== undefined) return { to: space, ...(thread !== undefined && { threadId: space + thread }) };
  const advice = "use spaces/<id>, spaces/<id>/threads/<id> or users/<number>";
  throw new ChannelError("permanent", `${JSON.stringify(target)} is not a Google Chat target: ${advice}`);
}

/** The environment alone never configures it, since the audience has no variable. */
export const googlechat: BuiltInChannel = {
  id: "googlechat",
  platform: {
    naming,
    webhookPath: WEBHOOK_PATH,
    traits: { prefixes: ["google-chat", "gchat"], threads: "none", caseSensitiveRooms: true },
    standIns: [
      { key: "typingIndicator", values: ["reaction"], actsAs: "message", effect: "a placeholder stands in for typing" },
    ],
  },
  traits: { receivesFiles: true },
  manual: () => import("./manual.ts"),
  settings: googleChatSettings,
  measure: (chunk) => toChatText(chunk).length,
  parseTarget,
  // A direct chat is a space too.
  peerOf: (id) => (id.startsWith("users/") ? { kind: "direct", id } : undefined),
  open: async (account) => (await import("./adapter.ts")).openGoogleChat(account),
};
