import { z } from "zod";
import { lenient, platformId, secret } from "../fields.ts";
import type { Credential } from "../shared/credentials.ts";
import { httpUrl, proxy, webhookPath } from "../shared/settings.ts";

export const WEBHOOK_PATH = "/googlechat";

export const googleChatSettings = z
  .object({
    serviceAccount: z.union([secret, z.record(z.string(), z.unknown())], {
      error: "expected a service account's JSON key, as an object or a string",
    }),
    serviceAccountFile: z.string().min(1),
    audienceType: z.enum(["app-url", "project-number"]),
    audience: platformId,
    appPrincipal: platformId,
    botUser: z.string().regex(/^users\/\S+$/, { error: "expected users/<id>" }),
    typingIndicator: z.enum(["message", "none"]),
    appCommands: lenient(z.record(z.string(), z.string().min(1))),
    readSpaceMessages: lenient(z.boolean()),
    webhookPath,
    apiRoot: httpUrl,
    proxy,
    authRoot: httpUrl,
  })
  .partial();

export type GoogleChatSettings = z.output<typeof googleChatSettings>;

export const SERVICE_ACCOUNT = {
  platform: "Google Chat",
  name: "service account key",
  key: "serviceAccount",
  fileKey: "serviceAccountFile",
  variable: "GOOGLE_CHAT_SERVICE_ACCOUNT",
  fileVariable: "GOOGLE_CHAT_SERVICE_ACCOUNT_FILE",
  shape: { pattern: /^\{/, advice: "it should be the JSON that the Google Cloud console gave you" },
} satisfies Credential;
