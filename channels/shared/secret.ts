import { createHash, timingSafeEqual } from "node:crypto";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Compares digests, so that the time taken shows neither the secret nor its length. */
export function isSecret(offered: unknown, secret: string): boolean {
  return typeof offered === "string" && timingSafeEqual(digest(offered), digest(secret));
}
