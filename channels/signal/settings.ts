import { z } from "zod";
import { lenient } from "../fields.ts";
import { E164 } from "../shared/phone.ts";
import { httpUrl } from "../shared/settings.ts";

const transport = z
  .object({
    kind: z.enum(["managed-native", "external-native", "container"]),
    url: httpUrl,
    cliPath: z.string().min(1),
    configPath: z.string().min(1),
    httpHost: z.string().min(1),
    httpPort: z.int().min(1).max(65_535),
    trustNewIdentities: lenient(z.enum(["on-first-use", "always", "never"])),
  })
  .partial()
  .refine(({ kind = "managed-native", url }) => (kind === "managed-native") === (url === undefined), {
    error: 'a url goes with the kinds "external-native" and "container", and each of them needs one',
  });

export const signalSettings = z
  .object({
    account: z.string().regex(E164, { error: "expected a phone number such as +15550001111" }),
    accountUuid: z.guid(),
    transport,
  })
  .partial();

export type TransportSettings = z.output<typeof transport>;
