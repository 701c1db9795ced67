import type { ChannelDefinition } from "../contract.ts";
import { toMarkdown } from "./markdown.ts";
import { discordSettings } from "./settings.ts";
import { parseTarget, SNOWFLAKE } from "./target.ts";

export const discord: ChannelDefinition = {
  id: "discord",
  traits: { senderIdPattern: SNOWFLAKE },
  settings: discordSettings,
  configuredBy: (env) => Boolean(env.DISCORD_BOT_TOKEN?.trim()),
  measure: (chunk) => toMarkdown(chunk).length,
  parseTarget,
  async open(account) {
    const { openDiscord } = await import("./adapter.ts");
    return openDiscord(account);
  },
};
