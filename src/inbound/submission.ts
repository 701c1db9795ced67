import { sourceKey } from "../../machines/message.ts";
import type { InboundMessage } from "../../machines/message.ts";
import type { Hold } from "../../machines/session/context.ts";
import type { SessionSignal } from "../../machines/session/events.ts";
import type { Turn } from "../agent/turn.ts";
import { inboundDebounce } from "../rules/queue.ts";

/** The parts of an album arrive as separate messages, a few milliseconds apart. */
const ALBUM_WINDOW_MS = 500;

/** One person in one conversation, which is what a debounce gathers. */
export function senderKey(message: InboundMessage): string {
  return sourceKey(message) + message.sender.id;
}

/** Only plain text waits, and the parts of an album for each other. */
function holdFor({ config, message, prompt }: Turn): Hold | undefined {
  if (message.albumId !== undefined) return { group: `album:${message.albumId}`, windowMs: ALBUM_WINDOW_MS };
  const { value: windowMs, key } = inboundDebounce(config, message.channel);
  const isPlainText = !message.attachments?.length && !prompt.fromCommand;
  return isPlainText && windowMs > 0 ? { group: "text", windowMs, key } : undefined;
}

/** The event that hands a stored message to its session. */
export function submissionOf(turn: Turn, mayWait = true): SessionSignal {
  const hold = mayWait ? holdFor(turn) : undefined;
  return { type: "message", input: turn.toInput(), sender: senderKey(turn.message), hold };
}
