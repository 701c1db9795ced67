import type { BuiltInChannel } from "../platform.ts";
import { formatted } from "./html.ts";
import { naming } from "./naming.ts";
import { telegramSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

export const telegram: BuiltInChannel = {
  id: "telegram",
  traits: {
    reports: ["edit", "reaction"],
    receivesFiles: true,
    sendsPictures: true,
    reacts: true,
    // Telegram documents neither limit. Libraries have found the first, and the second is ours.
    buttons: { most: 100, labelLength: 64 },
    commandMenu: true,
    styles: ["spoiler", "underline"],
  },
  platform: {
    naming,
    listsDirectChats: true,
    traits: {
      sendsFiles: true,
      roomEvents: true,
      prefixes: ["tg"],
      threads: "topic",
      senderIdPattern: /^\d+$/,
      dmWindow: { default: 10, max: 200 },
      textLimit: { default: 4000, max: 4096 },
      typingLastsMs: 5000,
      preview: "progress",
    },
    roomIdPattern: /^-\d+(?::topic:\d+)?$/,
    standIns: [{ key: "webhookPort", values: [0], actsAs: 8787, effect: "a proxy has to know the port" }],
  },
  manual: () => import("./manual.ts"),
  legacyCursors: {
    namespace: "telegram.update-offsets",
    folder: "telegram",
    fileName: /^update-offset-(.+)\.json$/,
    load: () => import("./legacy.ts"),
  },
  legacyHistory: { namespace: "@retained.telegram.message-cache", load: () => import("./legacy-history.ts") },
  settings: telegramSettings,
  configuredBy: (env) => Boolean(env.TELEGRAM_BOT_TOKEN?.trim()),
  // Telegram's 4096 counts visible text only, but it also caps the size of the markup. Counting both keeps under both.
  measure: (chunk) => formatted(chunk).text.length,
  parseTarget,
  peerOf: (id) => (id.startsWith("@") ? undefined : { kind: id.startsWith("-") ? "group" : "direct", id }),
  open: async (account) => (await import("./adapter.ts")).openTelegram(account),
};
