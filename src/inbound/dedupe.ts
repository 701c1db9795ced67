import { type Incoming, sourceKey } from "../../machines/message.ts";
import type { ScopeReader } from "../decisions/scope.ts";
import { excerptId } from "./excerpt.ts";

/** For this long an ID alone makes a duplicate. After that a platform may have given it to another message. */
export const DEDUPE_MS = 20 * 60_000;

/** The stored message that this one is a redelivery of. */
export function originalOf({ messages }: ScopeReader, message: Incoming, now: number): number | undefined {
  const { id } = message;
  if (id === undefined) return undefined;
  // Zero is how some platforms say that they have no time for it.
  const sentAt = (Number.isFinite(message.sentAt) && message.sentAt) || undefined;
  const find = (storedId: string): number | undefined =>
    messages.original(sourceKey(message), storedId, now - DEDUPE_MS, sentAt);
  const shortId = excerptId(id);
  return find(id) ?? (shortId === id ? undefined : find(shortId));
}
