import type { BuiltInChannel } from "../platform.ts";
import { PUBLIC_ANSWERS } from "../shared/stand-ins.ts";
import { toMarkdown } from "./markdown.ts";
import { naming } from "./naming.ts";
import { discordSettings } from "./settings.ts";
import { peerOfPrefixed } from "../shared/peers.ts";
import { parseTarget, SNOWFLAKE } from "./target.ts";

export const discord: BuiltInChannel = {
  id: "discord",
  platform: {
    naming,
    traits: {
      sendsFiles: true,
      roomEvents: true,
      policyListsRooms: true,
      roomSenders: "members",
      historyLimit: 20,
      textLimit: { default: 2000, max: 2000 },
      linesPerMessage: 17,
      coalesceMinChars: 1500,
      retryBaseMs: 500,
    },
    rooms: {
      levels: [
        { key: "guilds", of: "guild", idPattern: /^\d+$/ },
        { key: "channels", of: "room", idPattern: /^\d+$/ },
      ],
      roles: true,
    },
    roomIdPattern: /^\d+$/,
    bindingFields: { guildId: "inRooms", roles: "inRooms" },
    standIns: [PUBLIC_ANSWERS],
  },
  manual: () => import("./manual.ts"),
  traits: {
    senderIdPattern: SNOWFLAKE,
    reports: ["edit", "deletion", "reaction"],
    receivesFiles: true,
    sendsPictures: true,
    reacts: true,
    buttons: { most: 25, labelLength: 80 },
    commandMenu: true,
    styles: ["spoiler", "underline", "subtext"],
    underscoresUnderline: true,
  },
  settings: discordSettings,
  configuredBy: (env) => Boolean(env.DISCORD_BOT_TOKEN?.trim()),
  measure: (chunk) => toMarkdown(chunk).length,
  parseTarget,
  directTarget: (senderId) => `user:${senderId}`,
  peerOf: peerOfPrefixed,
  open: async (account) => (await import("./adapter.ts")).openDiscord(account),
};
