import { messagesOf } from "../../machines/session/context.ts";
import type { SessionSignal } from "../../machines/session/events.ts";
import type { SessionSnapshot } from "../../machines/session/machine.ts";
import { Turn } from "../agent/turn.ts";
import type { SessionPorts } from "../agent/writes.ts";
import { isOutage } from "../decisions/decision.ts";
import { setFate } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { messageOf } from "../errors.ts";

/** The messages that are given up with an event that keeps crashing: those of the run, or else those that wait. */
export function suspectsOf({ context: { run, queue, batches } }: SessionSnapshot): number[] {
  return messagesOf(run?.inputs ?? [...queue, ...batches.map((batch) => batch.input)]);
}

/** Hands a session that has started afresh every message that has no final fate yet. */
export function resubmitPending(scope: Scope, { setups, log }: SessionPorts): void {
  // The open turn ends the transcript, so it goes on first. After another, it would answer that one's text.
  const pending = scope.pendingMessages().sort((a, b) => Number(!a.entryId) - Number(!b.entryId));
  for (const { id, prompt, waitsFor, fate, entryId } of pending) {
    if (!prompt || waitsFor || fate === "replying") continue;
    let signal: SessionSignal;
    try {
      signal = Turn.inScope(setups, scope, id).toSignal(!entryId);
    } catch (error) {
      // One damaged message must not fail the rebuilding, which is the last resort.
      if (isOutage(error)) throw error;
      log.error({ err: error, session: scope.key }, "a rebuilt session could not take a message");
      setFate(scope, id, { fate: "set_aside", reason: `its rebuilt session could not take it: ${messageOf(error)}` });
      continue;
    }
    scope.host.router.send(scope, signal);
  }
}
