import { z } from "zod";
import { directChats, secret } from "../fields.ts";
import { httpUrl, proxy, webhookPath } from "../shared/settings.ts";

export const telegramSettings = z
  .object({
    botToken: secret,
    tokenFile: z.string().min(1),
    apiRoot: httpUrl,
    proxy,
    direct: directChats,
    webhookUrl: httpUrl,
    webhookSecret: secret,
    webhookPath,
    webhookHost: z.string().min(1),
    webhookPort: z.int().min(1).max(65_535),
  })
  .partial();

export type TelegramSettings = z.output<typeof telegramSettings>;
