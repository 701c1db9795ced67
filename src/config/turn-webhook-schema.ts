import { z } from "zod";
import { platformId, secret } from "../../channels/fields.ts";

/** A name for a session, as a caller or the config gives it. */
export const sessionName = z
  .string()
  .trim()
  .regex(/^\P{C}{1,256}$/u, "expected 1 to 256 printable characters");

/** The block `hooks`: the webhooks that start turns. */
export const turnWebhookSchema = z
  .object({
    enabled: z.boolean(),
    token: secret,
    path: z.string(),
    allowedAgentIds: z.array(platformId),
    defaultSessionKey: z.string(),
    allowRequestSessionKey: z.boolean(),
    allowedSessionKeyPrefixes: z.array(z.string()),
  })
  .partial();

export type TurnWebhookConfig = z.output<typeof turnWebhookSchema>;
