import { type SessionSnapshot, stateOf } from "../../../machines/session/machine.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { JournalStep } from "../../../visualizations/console/protocol.ts";
import type { Transition } from "../../actors/feed.ts";
import { transitionsOf } from "../../operator/replay.ts";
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
  const found = transitionsOf(store, key, limit + 1, before);
  return { steps: found.slice(-limit).map((step) => stepOf(...step)), more: found.length > limit };
}
