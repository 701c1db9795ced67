import { z } from "zod";
import { count, lenient, secret } from "../fields.ts";
import { httpUrl, proxy, webhookPath } from "../shared/settings.ts";

export const WEBHOOK_PATH = "/slack/events";

export const slackSettings = z
  .object({
    mode: z.enum(["socket", "http"]),
    botToken: secret,
    appToken: secret,
    signingSecret: secret,
    webhookPath,
    apiRoot: httpUrl,
    proxy,
    thread: z.object({ initialHistoryLimit: count }).partial(),
    slashCommand: lenient(z.object({ enabled: lenient(z.boolean()), name: lenient(z.string()) }).partial()),
    requireMention: lenient(z.boolean()),
    typingReaction: lenient(z.string()),
  })
  .partial();
