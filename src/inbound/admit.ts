import { type InboundMessage, sourceKey } from "../../machines/message.ts";
import { isStorageFailure } from "../../storage/database.ts";
import type { Services } from "../agent/services.ts";
import { Turn } from "../agent/turn.ts";
import { messageOf, UserError } from "../errors.ts";
import type { AgentTransaction } from "../host/stores.ts";
import { Admission, type Placement, type Receipt } from "./admission.ts";
import { submissionOf } from "./submission.ts";

export function admit(services: Services, tx: AgentTransaction, key: string, placement: Placement): Receipt {
  try {
    return tx.atomically(() => new Admission(services, tx, placement).run());
  } catch (error) {
    if (isStorageFailure(error)) throw error;
    services.log.error({ err: error, session: key }, "a message could not be admitted");
    return setMessageAside(services, tx, key, { message: placement.message, problem: messageOf(error) });
  }
}

/** For a message that breaks admission. Refusing it would have the platform deliver it for ever. */
export function setMessageAside(
  { ledger }: Services,
  tx: AgentTransaction,
  sessionKey: string,
  { message, problem }: { message: InboundMessage; problem: string },
): Receipt {
  const stored = { sessionKey, source: sourceKey(message), receivedAt: tx.now, message };
  const id = ledger.receive(tx, stored, { fate: "set_aside", reason: `admitting it failed: ${problem}` });
  return { id, duplicate: false };
}

/** Hands a copy of an unanswered message to its session. With a `placement`, it is admitted from the start. */
export function readmit(
  services: Services,
  tx: AgentTransaction,
  sessionKey: string,
  { id, placement }: { id: number; placement?: Placement },
): Receipt {
  const original = tx.store.messages.findUnanswered(id);
  if (!original) throw new UserError("That message has just been retried.");
  const resubmit = (): Receipt => {
    const { source, message, prompt } = original;
    const copy = { sessionKey, source, message, prompt, receivedAt: tx.now };
    const copyId = services.ledger.receive(tx, copy, { fate: "received", reason: "an operator had it tried again" });
    services.sessions.send(tx, sessionKey, submissionOf(Turn.load(services, tx.store, copyId)));
    return { id: copyId, duplicate: false };
  };
  const receipt = placement ? admit(services, tx, sessionKey, placement) : resubmit();
  tx.store.messages.markRetried(id, receipt.id);
  return receipt;
}
