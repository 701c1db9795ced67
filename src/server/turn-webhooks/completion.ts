import { isUndelivered, type StoredMessage } from "../../../storage/agent/messages.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import { isAnswer } from "../../decisions/fates.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { outcomeOf, hasFailed } from "../../schedules/end-run.ts";

/** How a turn ended, without the model's words or any detail. */
export interface Completion {
  status: "ok" | "error" | "skipped";
  replyDisposition: "visible" | "silent" | "empty";
  /** A platform took the answer. */
  delivered: boolean;
  deliveryAttempted: boolean;
  deliveryError?: "delivery-failed";
  deliverySuppressionReason?: "silent";
}

/** It failed, was refused, or was cut short by a budget. */
export function wentWrong(stored: StoredMessage): boolean {
  const outcome = outcomeOf(stored, stored.receivedAt);
  return outcome !== undefined && (hasFailed(outcome) || outcome.key?.startsWith("budgets.") === true);
}

export function completionOf({ outbox }: AgentStore, stored: StoredMessage): Completion {
  const { id, fate, prompt } = stored;
  const isLost = isUndelivered(stored);
  const hasReply = isLost || fate === "answered" || fate === "withheld";
  const isToChat = (prompt?.address?.channel ?? WEBCHAT) !== WEBCHAT;
  const sends = isToChat ? outbox.ofTurn(id).filter((send) => isAnswer(send) && send.kind !== "notice") : [];
  return {
    status: hasReply || fate === "silent" ? "ok" : wentWrong(stored) ? "error" : "skipped",
    replyDisposition: hasReply ? "visible" : fate === "silent" ? "silent" : "empty",
    delivered: isToChat && fate === "answered",
    deliveryAttempted: sends.some(({ status }) => status === "sent" || status === "failed"),
    ...(isLost && { deliveryError: "delivery-failed" }),
    ...(fate === "silent" && { deliverySuppressionReason: "silent" }),
  };
}
