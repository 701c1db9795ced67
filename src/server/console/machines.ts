import type { AnyMachineSnapshot, StateValue } from "xstate";
import type { ConnectionContext } from "../../../machines/connection.ts";
import type { DeliveryContext } from "../../../machines/delivery.ts";
import type { RouterContext } from "../../../machines/router.ts";
import { transitionsTaken } from "../../../visualizations/chart/taken.ts";
import type { ActorRow, Position, WatchedMachine } from "../../../visualizations/console/protocol.ts";
import type { Transition } from "../../actors/feed.ts";
import { oncePer } from "../../config/setting.ts";
import type { Gateway } from "../../gateway.ts";
import type { View } from "./watch.ts";

const MOST_ACTORS = 50;

interface Kind<Context> {
  running(gateway: Gateway): Iterable<readonly [string, AnyMachineSnapshot]>;
  facts(context: Context): ActorRow["facts"];
  /** It has nothing left to do, so it may make room for another. */
  isDone?(context: Context): boolean;
}

const router: Kind<RouterContext> = {
  running: ({ host }) => [["router", host.router]],
  facts: ({ slots, running, waiting, resting }) => ({
    "Run slots in use": `${running.length} of ${slots}`,
    "Waiting for a slot": waiting.length,
    "Idle and in memory": resting.length,
  }),
};

const delivery: Kind<DeliveryContext> = {
  running: ({ host }) => host.deliveries.snapshots(),
  facts: ({ parcels, failures, format }) => ({ Unsent: parcels.length, "Failed attempts": failures, Format: format }),
  isDone: ({ parcels }) => parcels.length === 0,
};

const connection: Kind<ConnectionContext> = {
  running: ({ connections }) => connections.snapshots(),
  facts: ({ attempt, failures }) => ({ "Connections tried": attempt, "Failures in a row": failures }),
};

const KINDS: Record<WatchedMachine, Kind<unknown>> = { router, delivery, connection };

export function positionAfter({ before, event, after }: Omit<Transition, "actorId">): Position {
  const previous = before.value as StateValue;
  return { value: after.value as StateValue, previous, event: event.type, taken: transitionsTaken(before, event) };
}

/** Finding the transitions that were taken runs the machine, and most actors have not moved since the last read. */
const positionOf = oncePer(positionAfter);

/** The actors of a machine that is not stored. Only the last transition of each is kept. */
export function machineView(gateway: Gateway, machine: WatchedMachine): View<{ actors: ActorRow[] }> {
  const kind = KINDS[machine];
  const actors = new Map<string, Transition | { after: AnyMachineSnapshot }>();
  for (const [id, after] of kind.running(gateway)) if (actors.size < MOST_ACTORS) actors.set(id, { after });

  function makeRoom(): boolean {
    if (actors.size < MOST_ACTORS) return true;
    for (const [id, { after }] of actors) if (kind.isDone?.(after.context)) return actors.delete(id);
    return false;
  }

  return {
    subscribe(changed) {
      const remember = (transition: Transition): void => {
        const { actorId, after } = transition;
        if (after.machine.id !== machine || !(actors.has(actorId) || makeRoom())) return;
        actors.set(actorId, transition);
        changed();
      };
      gateway.feed.on("transition", remember);
      return () => void gateway.feed.off("transition", remember);
    },
    read: () => ({
      actors: [...actors].map(([id, last]) => ({
        id,
        ...("event" in last ? positionOf(last) : { value: last.after.value as StateValue }),
        facts: kind.facts(last.after.context),
        deadlines: (last.after.context as Pick<ActorRow, "deadlines">).deadlines,
      })),
    }),
  };
}
