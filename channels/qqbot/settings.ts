import { z } from "zod";
import { platformId, secret } from "../fields.ts";
import { sharedSettings } from "../shared-settings.ts";
import type { Credential } from "../shared/credentials.ts";
import { httpUrl, proxy } from "../shared/settings.ts";

export const qqSettings = z
  .object({
    appId: platformId,
    clientSecret: secret,
    clientSecretFile: z.string().min(1),
    markdownSupport: z.boolean(),
    apiRoot: httpUrl,
    proxy,
    authRoot: httpUrl,
    // Reactions are asked for when a session begins, so a change has to reach the adapter.
    reactionNotifications: sharedSettings.shape.reactionNotifications,
    // Blocks follow `mode` alone.
    streaming: sharedSettings.shape.streaming.unwrap().pick({ mode: true, chunkMode: true }),
  })
  .partial();

export type QqSettings = z.output<typeof qqSettings>;

export const CLIENT_SECRET: Credential = {
  platform: "QQ",
  name: "client secret",
  key: "clientSecret",
  fileKey: "clientSecretFile",
  variable: "QQBOT_CLIENT_SECRET",
};
