import type { AnyEventObject, MachineContext, StateNode } from "xstate";
import { connectionMachine } from "../../../machines/connection.ts";
import { deliveryMachine } from "../../../machines/delivery.ts";
import { routerMachine } from "../../../machines/router.ts";
import { sessionMachine } from "../../../machines/session/machine.ts";

export type State = StateNode<MachineContext, AnyEventObject>;

/** One drawing. A machine that would not be legible on one has a region folded away onto a second. */
export interface Sheet {
  name: string;
  root: State;
  /** Its states are listed, without the transitions between them. */
  folded?: State;
}

export const MACHINES = [sessionMachine, routerMachine, deliveryMachine, connectionMachine];

const stateOf = (machine: (typeof MACHINES)[number], path = ""): State =>
  machine.getStateNodeById(`#${machine.id}${path}`) as unknown as State;

const step = stateOf(sessionMachine, ".active.step");

export const SHEETS: Sheet[] = [
  { name: "session", root: stateOf(sessionMachine), folded: step },
  { name: "session-step", root: step },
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
