import type { BuiltInChannel } from "../platform.ts";
import { measure } from "./line.ts";
import { parseTarget, ROOM } from "./names.ts";
import { naming } from "./naming.ts";
import { ircSettings } from "./settings.ts";

export const irc: BuiltInChannel = {
  id: "irc",
  platform: {
    naming,
    traits: {
      threads: "none",
      policyListsRooms: true,
      namesChangeHands: true,
      roomSenders: "nobody",
      // Bytes. It leaves room in a line of 512 for the sender, the target and the nick of whoever is answered.
      textLimit: { default: 300, max: 300 },
      replyToMode: "all",
    },
  },
  manual: () => import("./manual.ts"),
  settings: ircSettings,
  configuredBy: (env) => Boolean(env.IRC_HOST?.trim() && env.IRC_NICK?.trim()),
  measure,
  parseTarget,
  peerOf: (id) => ({ kind: ROOM.test(id) ? "group" : "direct", id }),
  open: async (account) => (await import("./adapter.ts")).openIrc(account),
};
