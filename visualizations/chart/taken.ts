import {
  type AnyEventObject,
  type AnyMachineSnapshot,
  createActor,
  type MachineContext,
  type TransitionDefinition,
} from "xstate";

export type Transition = TransitionDefinition<MachineContext, AnyEventObject>;

/** Names a transition as the diagrams do: its state, its event, and its place among that event's candidates. */
export function transitionId(transition: Transition): string {
  const { source, eventType } = transition;
  const candidates = source.transitions.get(eventType) ?? source.always ?? [];
  return [source.path.join("."), eventType, candidates.indexOf(transition)].join("/");
}

/**
 * Every transition that `event` sets off, in order, for `Position.taken`. Most are eventless, so the states before
 * and after do not tell. The machines are pure, so the event is simply run again on a copy.
 */
export function transitionsTaken(before: AnyMachineSnapshot, event: AnyEventObject): string[] {
  const taken: string[] = [];
  const copy = createActor(before.machine, {
    snapshot: before,
    inspect: (seen) => seen.type === "@xstate.microstep" && taken.push(...seen._transitions.map(transitionId)),
  });
  copy.start().send(event);
  return taken;
}
