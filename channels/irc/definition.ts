import type { ChannelDefinition } from "../contract.ts";
import { measure } from "./line.ts";
import { parseTarget } from "./names.ts";
import { ircSettings } from "./settings.ts";

export const irc: ChannelDefinition = {
  id: "irc",
  settings: ircSettings,
  configuredBy: (env) => Boolean(env.IRC_HOST?.trim() && env.IRC_NICK?.trim()),
  measure,
  parseTarget,
  async open(account) {
    const { openIrc } = await import("./adapter.ts");
    return openIrc(account);
  },
};
