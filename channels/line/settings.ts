import { z } from "zod";
import { lenient, secret } from "../fields.ts";
import type { Credential } from "../shared/credentials.ts";
import { httpUrl, proxy, webhookPath } from "../shared/settings.ts";

export const WEBHOOK_PATH = "/line/webhook";

const replyToMode = z.enum(["off", "first", "all"]);

export const lineSettings = z
  .object({
    channelAccessToken: secret,
    tokenFile: z.string().min(1),
    channelSecret: secret,
    secretFile: z.string().min(1),
    webhookPath,
    webhookUrl: lenient(z.url({ protocol: /^https$/, error: "expected a URL that starts with https://" })),
    mediaDir: lenient(z.string().min(1)),
    apiRoot: httpUrl,
    proxy,
    useReplyTokens: z.boolean(),
    replyToMode,
    replyToModeByChatType: z.object({ direct: replyToMode, group: replyToMode, channel: replyToMode }).partial(),
  })
  .partial();

export const ACCESS_TOKEN: Credential = {
  platform: "LINE",
  name: "channel access token",
  key: "channelAccessToken",
  fileKey: "tokenFile",
  variable: "LINE_CHANNEL_ACCESS_TOKEN",
  shape: { pattern: /^[!-~]+$/, advice: "it should be just the token from the Messaging API tab" },
};

export const CHANNEL_SECRET: Credential = {
  platform: "LINE",
  name: "channel secret",
  key: "channelSecret",
  fileKey: "secretFile",
  variable: "LINE_CHANNEL_SECRET",
};
