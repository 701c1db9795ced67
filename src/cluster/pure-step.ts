import { type AnyStateMachine, type EmittedFrom, type EventFromLogic, type SnapshotFrom, transition } from "xstate";

/** The next snapshot and what the machine emitted on the way there, with no actor. */
export function pureStep<Machine extends AnyStateMachine>(
  machine: Machine,
  snapshot: SnapshotFrom<Machine>,
  event: EventFromLogic<Machine>,
): [SnapshotFrom<Machine>, EmittedFrom<Machine>[]] {
  const [next, actions] = transition(machine, snapshot, event);
  const emitted = (actions as unknown as { type: string; params: { event: EmittedFrom<Machine> } }[])
    .filter(({ type }) => type === "xstate.emit")
    .map(({ params }) => params.event);
  return [next, emitted];
}
