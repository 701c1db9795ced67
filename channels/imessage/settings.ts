import { z } from "zod";

export const imessageSettings = z
  .object({
    cliPath: z.string().min(1),
    dbPath: z.string().min(1),
    remoteHost: z.string().regex(/^(?:\w[\w.-]*@)?\w[\w.:-]*$/, { error: "expected host or user@host" }),
    service: z.enum(["auto", "imessage", "sms"]),
    includeAttachments: z.boolean(),
  })
  .partial();

export type IMessageSettings = z.output<typeof imessageSettings>;
