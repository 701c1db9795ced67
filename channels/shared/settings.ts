import { homedir } from "node:os";
import { z } from "zod";
import { type AccountContext, ChannelError } from "../contract.ts";

export const httpUrl = z.url({ protocol: /^https?$/, error: "expected a URL that starts with https:// or http://" });

/** It is read when the account opens, so a bad one stops that account and no other. */
export const proxy = z.string();

export const webhookPath = z.string().regex(/^\/[^?#\s]*$/, { error: "expected a path such as /my-webhook" });

export function parseSettings<T>(platform: string, schema: z.ZodType<T>, { settings }: AccountContext): T {
  const parsed = schema.safeParse(settings);
  if (parsed.success) return parsed.data;
  throw new ChannelError("permanent", `Invalid ${platform} settings: ${z.prettifyError(parsed.error)}`);
}

export function expandHome(path: string): string {
  return path.startsWith("~/") ? homedir() + path.slice(1) : path;
}
