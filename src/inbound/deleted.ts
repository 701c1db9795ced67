import { chatKey, type ContextMessage, type Incoming, type InboundMessage } from "../../machines/message.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import { type Deletions, digestOf, type Mark } from "../../storage/shared/deletions.ts";
import { DEDUPE_MS } from "./dedupe.ts";
import { excerptId } from "./excerpt.ts";

// Keeps a platform from bringing back what an operator has deleted. Only digests of it are stored.

/** No platform delivers a message again after this long. */
const REDELIVERED_MS = 7 * 86_400_000;

type Marks = Pick<Deletions, "hasMarks" | "deletedAt">;

export const payerDigest = (sender: string): string => digestOf("sender", sender);
export const senderDigest = (channel: string, id: string): string => payerDigest(`${channel}:${id}`);
export const sessionDigest = (key: string): string => digestOf("session", key);
export const chatDigest = (message: Incoming): string => digestOf("chat", chatKey(message));

/** As in dedupe, an ID alone counts for a short while, and with the platform's timestamp for longer. */
function digestsOf(message: Incoming): { digest: string; lastsMs: number }[] {
  if (message.id === undefined) return [];
  const name = [chatKey(message), excerptId(message.id)];
  const timed = message.sentAt ? [{ digest: digestOf(...name, message.sentAt), lastsMs: REDELIVERED_MS }] : [];
  return [{ digest: digestOf(...name), lastsMs: DEDUPE_MS }, ...timed];
}

export function marksOf({ message, receivedAt }: StoredMessage): Mark[] {
  return digestsOf(message).map(({ digest, lastsMs }) => ({ digest, until: receivedAt + lastsMs }));
}

/** Nothing if it is a deleted message, delivered again. Otherwise it loses the earlier messages that were deleted. */
export function withoutDeleted(marks: Marks, message: InboundMessage, now: number): InboundMessage | undefined {
  if (!marks.hasMarks) return message;
  if (digestsOf(message).some(({ digest }) => marks.deletedAt(digest, now) !== undefined)) return undefined;
  if (!message.recent) return message;
  const wasDeleted = ({ sender, sentAt = 0 }: ContextMessage): boolean =>
    [chatDigest(message), senderDigest(message.channel, sender.id)].some(
      (digest) => sentAt <= (marks.deletedAt(digest, now) ?? -1),
    );
  return { ...message, recent: message.recent.filter((earlier) => !wasDeleted(earlier)) };
}
