import { type Transition, transitionId } from "../../chart/taken.ts";
import type { State } from "./sheets.ts";

/** What a drawing says of a transition, or of several that it sums up. */
export interface Label {
  ids: string[];
  /** The event, the guard, or both. */
  text: string;
  /** The transition's description. */
  caption?: string;
  tooltip: string;
}

/** These only tell a stale event from a fresh one, and would be on every other arrow. The tooltip has them. */
const ROUTINE_GUARDS = new Set(["isDue", "isCurrent"]);

export const transitionsOf = (state: State): Transition[] => [
  ...[...state.transitions.values()].flat(),
  ...(state.always ?? []),
];

function nameOf(guardOrAction: unknown, transition: Transition): string {
  if (typeof guardOrAction === "string") return guardOrAction;
  throw new Error(`A guard or action of ${transitionId(transition)} has no name to draw. Declare it in setup().`);
}

function trigger(transition: Transition, unsaid?: Set<string>): string {
  const guard = transition.guard && nameOf(transition.guard, transition);
  return [transition.eventType, guard && !unsaid?.has(guard) && `[${guard}]`].filter(Boolean).join(" ");
}

/** `event [guard] / actions`, as statecharts are usually written. */
export function inFull(transition: Transition): string {
  const actions = transition.actions.map((action) => nameOf(action, transition)).join(", ");
  return [trigger(transition) || "otherwise", actions].filter(Boolean).join(" / ");
}

export function labelOf(transition: Transition): Label {
  const { source, description } = transition;
  return {
    ids: [transitionId(transition)],
    text: trigger(transition, ROUTINE_GUARDS) || "otherwise",
    caption: description,
    tooltip: `${source.key}: ${inFull(transition)}`,
  };
}

/** One label for the ways out of a folded region, which its own sheet shows one by one. */
export function summaryOf(labels: Label[], text: string): Label {
  return {
    ids: labels.flatMap(({ ids }) => ids),
    text,
    tooltip: labels.map(({ tooltip }) => tooltip).join("\n"),
  };
}
