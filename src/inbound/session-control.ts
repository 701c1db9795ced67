import { type Address, addressKey } from "../../machines/message.ts";
import { withdrawReviews } from "../agent/tasks/reviews.ts";
import { setFate } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { withdrawUnsent } from "../outbound/outbox.ts";

/** Who asked in a chat. An operator's stop has neither, and is for the whole session. */
export interface Asker {
  sender?: string;
  address?: Address;
}

/** Those that are on their way, and those that are held for review. */
export function withdrawReplies(scope: Scope, where: Parameters<typeof withdrawUnsent>[1]): void {
  withdrawUnsent(scope, where);
  withdrawReviews(scope, where);
}

/**
 * Cancels what waits, aborts what runs and withdraws what is unsent. Other people's debounced text is left to arrive,
 * and other chats get the answers that are complete.
 */
export function stopSession(scope: Scope, { sender, address }: Asker = {}): void {
  for (const { id } of scope.stored.messages.held(scope.key))
    setFate(scope, id, { fate: "stopped", reason: "the session was told to stop" });
  scope.send({ type: "stop", sender });
  withdrawReplies(scope, (entry) => !address || addressKey(entry.address) === addressKey(address));
}

/** An operator's stop, of one message or of everything. */
export function abort(scope: Scope, { messageId }: { messageId?: number }): void {
  if (!scope.session()) return;
  if (messageId === undefined) return stopSession(scope);
  scope.send({ type: "cancel", messageId });
  // A message that was merged or steered is answered in the turn that it joined.
  const state = scope.messageState(messageId);
  const lead = state?.fate === "merged" || state?.fate === "steered" ? state.joined : messageId;
  withdrawReplies(scope, ({ turn }) => turn === lead);
}

/** Stops the session and gives it a fresh context. The old transcript stays. Returns false if there is no such session. */
export function reset(scope: Scope, { reason, ...asker }: { reason: string } & Asker): boolean {
  if (!scope.session()) return false;
  stopSession(scope, asker);
  appendEntry(scope, null, { role: "reset", reason });
  return true;
}
