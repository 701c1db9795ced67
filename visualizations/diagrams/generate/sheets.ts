import type { AnyEventObject, MachineContext, StateNode } from "xstate";
import { connectionMachine } from "../../../machines/connection.ts";
import { deliveryMachine } from "../../../machines/delivery.ts";
import { routerMachine } from "../../../machines/router.ts";
import { sessionMachine } from "../../../machines/session/machine.ts";

export type State = StateNode<MachineContext, AnyEventObject>;

/** One drawing. A machine that would not be legible on one has regions folded away onto others. */
export interface Sheet {
  name: string;
  root: State;
  /** Their states are listed, without the transitions between them. */
  folded?: State[];
  /** What stands for all the ways out of a folded state that lead to a state, by that state's key. */
  summaries?: Record<string, string>;
}

export const MACHINES = [sessionMachine, routerMachine, deliveryMachine, connectionMachine];

const stateOf = (machine: (typeof MACHINES)[number], path = ""): State =>
  machine.getStateNodeById(`#${machine.id}${path}`) as unknown as State;

const step = stateOf(sessionMachine, ".active.step");
const suspended = stateOf(sessionMachine, ".suspended");

export const SHEETS: Sheet[] = [
  {
    name: "session",
    root: stateOf(sessionMachine),
    folded: [step, suspended],
    summaries: { draining: "last step ends", suspended: "has to wait", active: "goes on", aborting: "cut short" },
  },
  { name: "session-step", root: step },
  { name: "session-suspended", root: suspended },
  { name: "router", root: stateOf(routerMachine) },
  { name: "delivery", root: stateOf(deliveryMachine) },
  { name: "connection", root: stateOf(connectionMachine) },
];

export const childrenOf = (state: State): State[] => Object.values(state.states);

export const statesUnder = (state: State): State[] => [state, ...childrenOf(state).flatMap(statesUnder)];

/** From the machine's root down to `state`. */
export const lineage = (state: State): State[] => [...(state.parent ? lineage(state.parent) : []), state];

export const isWithin = (state: State, ancestor: State): boolean => lineage(state).includes(ancestor);

export const isInitial = (state: State): boolean =>
  state.parent?.type === "compound" && state.parent.initial.target.includes(state);
