import { setFate } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";

/** Cancels what waits and aborts what runs. With `sender`, other people's debounced text is left to arrive. */
export function stopSession(scope: Scope, sender?: string): void {
  for (const { id } of scope.stored.messages.held(scope.key))
    setFate(scope, id, { fate: "stopped", reason: "the session was told to stop" });
  scope.send({ type: "stop", sender });
}

/** An operator's stop, of one message or of everything. */
export function abort(scope: Scope, { messageId }: { messageId?: number }): void {
  if (!scope.session()) return;
  if (messageId === undefined) stopSession(scope);
  else scope.send({ type: "cancel", messageId });
}

/** Stops the session and gives it a fresh context. The old transcript stays. Returns false if there is no such session. */
export function reset(scope: Scope, { reason, sender }: { reason: string; sender?: string }): boolean {
  if (!scope.session()) return false;
  stopSession(scope, sender);
  appendEntry(scope, null, { role: "reset", reason });
  return true;
}
