import type { Services } from "../agent/services.ts";
import type { AgentTransaction } from "../host/stores.ts";

/** Cancels what waits and aborts what runs. With `sender`, other people's debounced text is left to arrive. */
export function stopSession({ sessions, ledger }: Services, tx: AgentTransaction, key: string, sender?: string): void {
  for (const { id, sessionKey } of tx.store.messages.held()) {
    if (sessionKey === key) ledger.decide(tx, key, id, { fate: "stopped", reason: "the session was told to stop" });
  }
  sessions.send(tx, key, { type: "stop", sender });
}

/** Stops the session and gives it a fresh context under the same key. The old transcript stays. */
export function resetSession(
  services: Services,
  tx: AgentTransaction,
  key: string,
  reason: string,
  sender?: string,
): void {
  stopSession(services, tx, key, sender);
  services.ledger.append(tx, key, null, { role: "reset", reason });
}

/** An operator's stop, of one message or of everything. */
export function abort(
  services: Services,
  tx: AgentTransaction,
  key: string,
  { messageId }: { messageId?: number },
): void {
  if (!tx.store.sessions.get(key)) return;
  if (messageId === undefined) stopSession(services, tx, key);
  else services.sessions.send(tx, key, { type: "cancel", messageId });
}

/** An operator's reset. Returns false if there is no such session. */
export function reset(services: Services, tx: AgentTransaction, key: string, { reason }: { reason: string }): boolean {
  const exists = tx.store.sessions.get(key) !== undefined;
  if (exists) resetSession(services, tx, key, reason);
  return exists;
}
