import { timed } from "../../machines/deadlines.ts";
import { isFinal, type Verdict } from "../../machines/fate.ts";
import { sourceKey } from "../../machines/message.ts";
import { CUT_SHORT } from "../../machines/session/replies.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import { isUnsent, type OutboxState } from "../../storage/agent/outbox.ts";
import type { Scope } from "./scope.ts";

export type NewMessage = Pick<StoredMessage, "message" | "prompt" | "waitsFor">;

/** Stores a message with its first fate. */
export function addMessage(scope: Scope, content: NewMessage, verdict: Verdict): StoredMessage {
  const message: StoredMessage = {
    id: scope.host.newId("messages"),
    sessionKey: scope.key,
    source: sourceKey(content.message),
    receivedAt: scope.now,
    fate: verdict.fate,
    joined: verdict.into ?? null,
    entryId: null,
    timeline: [timed(verdict, scope.now)],
    ...content,
  };
  scope.records.push({ type: "message", message });
  scope.effects.push({ type: "fate", messageId: message.id, verdict });
  const { id: messageId, waitsFor: after, source } = message;
  if (after) scope.effects.push({ type: "hold", messageId, after, source });
  return message;
}

/** It is stored, and has no final fate yet. */
export function isOpen(scope: Scope, messageId: number): boolean {
  const state = scope.messageState(messageId);
  return state !== undefined && !isFinal(state.fate);
}

/** Does nothing to a message that already has its final fate. */
export function setFate(scope: Scope, messageId: number, verdict: Verdict): void {
  const state = scope.messageState(messageId);
  if (!state || isFinal(state.fate)) return;
  const timeline = [...state.timeline, timed(verdict, scope.now)];
  scope.updateMessage(state, { fate: verdict.fate, joined: verdict.into ?? null, timeline });
  scope.effects.push({ type: "fate", messageId, verdict });
  if (verdict.fate === "replying") settleReply(scope, messageId);
}

/** A message is answered only when its run has ended and the platform has taken the reply, in either order. */
export function settleReply(scope: Scope, messageId: number): void {
  const state = scope.messageState(messageId);
  if (state?.fate !== "replying") return;
  const verdict = deliveryVerdict(scope.outboxOfTurn(messageId));
  const isCutShort = verdict?.fate === "answered" && state.timeline.at(-1)?.reason === CUT_SHORT.reason;
  if (verdict) setFate(scope, messageId, isCutShort ? { ...verdict, ...CUT_SHORT } : verdict);
}

/** Whether a send counts towards the fate of its turn's message. */
export const isAnswer = ({ kind }: Pick<OutboxState, "kind">): boolean => kind !== "forward" && kind !== "aside";

/** What a turn's sends add up to, or nothing while some are still on their way. */
function deliveryVerdict(sends: OutboxState[]): Verdict | undefined {
  const replies = sends.filter(isAnswer);
  if (replies.some((reply) => isUnsent(reply) || reply.status === "held")) return undefined;
  const delivered = replies.some(({ status }) => status === "sent");
  // The model hears when its message tool fails, and may have sent something else instead.
  const lost = replies.find(({ status, kind }) => status === "failed" && (kind !== "tool" || !delivered));
  if (lost?.uncertain) {
    return { fate: "failed", reason: `the reply may not have arrived: ${lost.error}`, key: "delivery.onUncertain" };
  }
  if (lost) return { fate: "failed", reason: `the reply could not be delivered: ${lost.error}` };
  const withdrawn = replies.filter(({ status }) => status === "withdrawn").length;
  if (withdrawn > 0) {
    const unsent = withdrawn < replies.length ? `${withdrawn} of the reply's ${replies.length} parts` : "the reply";
    return { fate: "stopped", reason: `the session was told to stop before ${unsent} had been sent` };
  }
  if (!delivered && replies.some(({ status }) => status === "discarded"))
    return { fate: "withheld", reason: "a reviewer discarded the reply" };
  if (!delivered) return { fate: "silent", reason: "the reply had nothing in it to show" };
  const cut = replies.some(({ kind }) => kind === "cut") ? " up to where it was cut for its length" : "";
  const twice = replies.some(({ uncertain }) => uncertain)
    ? ", perhaps twice: a send with an unknown outcome was repeated"
    : "";
  return { fate: "answered", reason: `the reply was delivered${cut}${twice}` };
}
