import { z } from "zod";
import { lenient } from "../../channels/fields.ts";

/** What a guest may do. Each key opens one restriction. */
export const guestsSchema = z
  .object({
    messageOtherChats: z.boolean(),
    sendFrom: z.array(z.string().min(1)),
    sendUrls: z.boolean(),
    inboxInWorkspace: z.boolean(),
    inboxDir: z.string().min(1),
    raiseLimits: z.boolean(),
    showDetails: z.boolean(),
    cron: lenient(z.boolean()),
  })
  .partial();
