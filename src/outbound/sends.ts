import type { StoredSend } from "../../storage/agent/outbox.ts";
import type { Services } from "../agent/services.ts";
import type { Config } from "../config/schema.ts";
import type { AgentTransaction } from "../host/stores.ts";

// The transactions that record how the outbox's requests go.

const SENT_AGAIN = "[A message of yours that was reported undelivered is being sent again.]";

export const skipsUncertain = (config: Config): boolean => config.delivery?.onUncertain === "skip";

function settle(
  { ledger }: Services,
  tx: AgentTransaction,
  { sessionKey, turn }: Pick<StoredSend, "sessionKey" | "turn">,
): void {
  if (sessionKey !== null && turn !== null) ledger.settleReply(tx, sessionKey, turn);
}

/** Leaves a note about a send for the model's next request, if it is one that the model wrote. */
function tellModel({ ledger }: Services, tx: AgentTransaction, send: StoredSend, text: string): void {
  if (send.sessionKey !== null && send.kind !== "notice" && send.kind !== "aside")
    ledger.append(tx, send.sessionKey, send.turn, { role: "marker", side: "user", text });
}

/** If a gateway that is gone was sending it, the request may or may not have arrived. */
export function settleInterrupted(services: Services, tx: AgentTransaction, scope: string, id: number): void {
  const wasSending = tx.store.outbox.markPending(id, "the gateway stopped while sending it", true);
  if (wasSending && skipsUncertain(services.config())) giveUp(services, tx, scope, { id });
}

/** Returns false if it is no longer to be sent. */
export function beginSend(services: Services, tx: AgentTransaction, scope: string, { id }: { id: number }): boolean {
  settleInterrupted(services, tx, scope, id);
  return tx.store.outbox.markSending(id);
}

export function recordSent(
  services: Services,
  tx: AgentTransaction,
  _: string,
  { id, messageId, ...send }: Pick<StoredSend, "id" | "sessionKey" | "turn"> & { messageId?: string },
): void {
  tx.store.outbox.markSent(id, messageId, tx.now);
  settle(services, tx, send);
}

export function recordFailure(
  _: Services,
  tx: AgentTransaction,
  __: string,
  { id, error, isUncertain }: { id: number; error: string; isUncertain: boolean },
): void {
  tx.store.outbox.markPending(id, error, isUncertain);
}

/** Gives a send up, and tells the model so in its next request. */
export function giveUp(services: Services, tx: AgentTransaction, _: string, { id }: { id: number }): void {
  if (!tx.store.outbox.markFailed(id, tx.now)) return;
  const send = tx.store.outbox.get(id);
  const what = send.uncertain ? "may not have been delivered" : "could not be delivered, so nobody has read it";
  tellModel(services, tx, send, `[A message of yours ${what}: ${JSON.stringify(send.error)}]`);
  settle(services, tx, send);
}

/** Puts those that were given up back in line, and returns how many they are. */
export function resend(services: Services, tx: AgentTransaction, _: string, { ids }: { ids: number[] }): number {
  const retried = ids.filter((id) => services.courier.retry(tx, id));
  for (const id of retried) tellModel(services, tx, tx.store.outbox.get(id), SENT_AGAIN);
  return retried.length;
}
