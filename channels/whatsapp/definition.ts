import manifest from "../../package.json" with { type: "json" };
import { ChannelError } from "../contract.ts";
import type { BuiltInChannel } from "../platform.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { toMarkup } from "./markup.ts";
import { naming } from "./naming.ts";
import { whatsappSettings } from "./settings.ts";
import { parseTarget } from "./target.ts";

function explainMissingLibrary(error: NodeJS.ErrnoException): never {
  // The library imports it and the bin requires it, and the two fail with different codes.
  if (!error.code?.endsWith("MODULE_NOT_FOUND") || !error.message.includes("'baileys'")) throw error;
  const install = `npm install baileys@${manifest.peerDependencies.baileys}`;
  throw new ChannelError(
    "auth",
    `WhatsApp needs Baileys, which is not installed with Chartroom because its libsignal is under the GPL-3.0. Run "${install}" where Chartroom is installed (with -g if that is global), and start again`,
  );
}

export const whatsapp: BuiltInChannel = {
  id: "whatsapp",
  platform: {
    naming,
    // A phone sends each part of an album when it has uploaded it.
    traits: { threads: "none", roomsPerAccount: true, sendsFiles: true, splitWindowMs: 5000 },
    ownsBareBroadcastKeys: true,
  },
  traits: {
    reports: ["edit", "deletion", "reaction"],
    receivesFiles: true,
    sendsPictures: true,
    reacts: true,
    readReceipts: { byDefault: true },
  },
  manual: () => import("./manual.ts"),
  settings: whatsappSettings,
  ownKeys: ["authDir"],
  measure: (chunk) => toMarkup(chunk).length,
  parseTarget,
  peerOf: (id) => ({ kind: id.endsWith("@g.us") ? "group" : "direct", id }),
  async open(account) {
    const { WhatsAppAdapter } = await import("./adapter.ts").catch(explainMissingLibrary);
    return new WhatsAppAdapter(account, await routeOf(account));
  },
  async login(account, request) {
    const { login } = await import("./login.ts").catch(explainMissingLibrary);
    return login(account, request);
  },
};
