import { z } from "zod";
import { count } from "../fields.ts";
import { sharedSettings } from "../shared-settings.ts";
import { proxy } from "../shared/settings.ts";

/** The two shared keys decide on self-chat, so a change to them has to reach the adapter. */
export const whatsappSettings = sharedSettings
  .pick({ allowFrom: true, selfChatMode: true })
  .extend({
    authDir: z.string().min(1),
    proxy,
    socketUrl: z.url({ protocol: /^wss?$/, error: "expected a URL that starts with wss:// or ws://" }),
    webVersion: z.tuple([count, count, count]),
  })
  .partial();

export type WhatsAppSettings = z.output<typeof whatsappSettings>;
