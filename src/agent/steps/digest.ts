import { createHash } from "node:crypto";
import type { Media } from "../../../machines/transcript.ts";

/** Lets a statechart tell that two replies are the same without holding either. */
export function digestOf(text: string, media: readonly Media[] = []): string {
  const hash = createHash("sha256").update(text.trim());
  for (const { data } of media) hash.update(data);
  return hash.digest("base64url").slice(0, 16);
}
