import { sessionMachine, type SessionSnapshot, stateOf } from "../../../machines/session/machine.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { JournalStep } from "../../../visualizations/console/protocol.ts";
import type { Transition } from "../../actors/feed.ts";
import { recordingOf, replay } from "../../operator/replay.ts";
import { positionAfter } from "./machines.ts";

export function stepOf(id: number, transition: Omit<Transition, "actorId">): JournalStep {
  const after = transition.after as SessionSnapshot;
  const at = transition.event.at as number;
  return { id, at, state: stateOf(after), context: after.context, ...positionAfter(transition) };
}

/** The last `limit` steps before the entry `before`, as the production machine replays them. */
export function journalPage(
  store: AgentStore,
  key: string,
  limit: number,
  before?: number,
): { steps: JournalStep[]; more: boolean } {
  const recording = recordingOf(store, key, limit + 1, before);
  const { steps } = replay(recording);
  const start = Math.max(0, steps.length - limit);
  const page = steps.slice(start).map((step, offset) => {
    const index = start + offset;
    const from = recording.entries[index]?.checkpoint ?? steps[index - 1] ?? step;
    const after = sessionMachine.resolveState(step);
    return stepOf(step.id, { before: sessionMachine.resolveState(from), event: step.event, after });
  });
  return { steps: page, more: start > 0 };
}
