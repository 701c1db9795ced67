import { createHash } from "node:crypto";

/** A session's key names people and chats, so a provider gets only its hash. */
export function opaqueCacheKey(cacheKey: string): string {
  return createHash("sha256").update(cacheKey).digest("base64url");
}
