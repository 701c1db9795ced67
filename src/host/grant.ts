import type { Tightening } from "../../machines/session/events.ts";
import type { SnapshotData } from "../../machines/session/machine.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { Turn } from "../agent/turn.ts";
import type { Scope } from "../decisions/scope.ts";

/** Only for a run that has no display open, which could go on showing its text. */
export function tighteningOf(
  scope: Scope,
  { value, context: { run } }: SnapshotData,
  { setups }: SessionPorts,
): Tightening | undefined {
  if (!run || !(run.hasAsked || (value === "awaitingSlot" && run.purpose === "turn"))) return undefined;
  const turn = Turn.inScope(setups, scope, run.lead.id);
  return {
    ...(!run.lead.reviewed && turn.isReviewedBy(setups.current.config) && { reviewed: true }),
    ...(run.hasAsked && !run.lead.muted && turn.muted && { muted: true }),
  };
}
