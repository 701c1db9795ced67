import type { AnyMachineSnapshot, StateValue } from "xstate";
import type { ConnectionContext } from "../../../machines/connection.ts";
import type { DeliveryContext } from "../../../machines/delivery.ts";
import type { RouterContext } from "../../../machines/router.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import { transitionsTaken } from "../../../visualizations/chart/taken.ts";
import type { ActorList, ActorRow, Position, WatchedMachine } from "../../../visualizations/console/protocol.ts";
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
  /** It is held up. Unlike `trouble`, this is asked of every actor. */
  isStuck?(snapshot: AnyMachineSnapshot): boolean;
  trouble?(gateway: Gateway, id: string, context: Context): string | undefined;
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
  isStuck: (snapshot) => (snapshot.context as DeliveryContext).failures > 0 || snapshot.hasTag("delayed"),
  trouble({ stores }, _id, { parcels: [first], failures }) {
    if (!first || failures === 0) return "the channel is not connected";
    return unlessDamaged(() => stores.agent(first.agentId).outbox.stateOf(first.id))?.error ?? undefined;
  },
};

const connection: Kind<ConnectionContext> = {
  running: ({ connections }) => connections.snapshots(),
  facts: ({ attempt, failures }) => ({ "Connections tried": attempt, "Failures in a row": failures }),
  isStuck: (snapshot) => snapshot.matches("down"),
  trouble: ({ live }, id) => live.getSnapshot().context.channels[id]?.problem,
};

const KINDS: Record<WatchedMachine, Kind<unknown>> = { router, delivery, connection };

export function positionAfter({ before, event, after }: Omit<Transition, "actorId">): Position {
  const previous = before.value as StateValue;
  return { value: after.value as StateValue, previous, event: event.type, taken: transitionsTaken(before, event) };
}

/** Finding the transitions that were taken runs the machine, and most actors have not moved since the last read. */
const positionOf = oncePer(positionAfter);

/** The actors of a machine that is not stored. Only the last transition of each is kept. */
export function machineView(gateway: Gateway, machine: WatchedMachine): View<ActorList> {
  const kind = KINDS[machine];
  const actors = new Map<string, Transition | { after: AnyMachineSnapshot }>();
  const isStuck = (snapshot: AnyMachineSnapshot): boolean => kind.isStuck?.(snapshot) ?? false;

  /** One that is done makes room for any other, and one that is getting on for one that is stuck. */
  function makeRoomFor(snapshot: AnyMachineSnapshot): boolean {
    if (actors.size < MOST_ACTORS) return true;
    for (const [id, { after }] of actors) if (kind.isDone?.(after.context)) return actors.delete(id);
    if (isStuck(snapshot)) for (const [id, { after }] of actors) if (!isStuck(after)) return actors.delete(id);
    return false;
  }

  /** Lists those that there is room for, and returns the others. */
  function fill(): AnyMachineSnapshot[] {
    const running = [...kind.running(gateway)];
    const unlisted = running.filter(([id]) => !actors.has(id));
    const waiting = [...unlisted.filter(([, one]) => isStuck(one)), ...unlisted.filter(([, one]) => !isStuck(one))];
    for (const [id, after] of waiting) {
      if (!makeRoomFor(after)) break;
      actors.set(id, { after });
    }
    return running.flatMap(([id, snapshot]) => (actors.has(id) ? [] : [snapshot]));
  }
  fill();

  function rowOf(id: string, last: Transition | { after: AnyMachineSnapshot }): ActorRow {
    const { after } = last;
    return {
      id,
      ...("event" in last ? positionOf(last) : { value: after.value as StateValue }),
      facts: kind.facts(after.context),
      deadlines: (after.context as Pick<ActorRow, "deadlines">).deadlines,
      ...(isStuck(after) && { stuck: kind.trouble?.(gateway, id, after.context) ?? "its last attempt failed" }),
    };
  }

  return {
    subscribe(changed) {
      const remember = (transition: Transition): void => {
        const { actorId, after } = transition;
        if (after.machine.id !== machine) return;
        if (actors.has(actorId) || makeRoomFor(after)) actors.set(actorId, transition);
        changed();
      };
      gateway.feed.on("transition", remember);
      return () => void gateway.feed.off("transition", remember);
    },
    read() {
      const unlisted = fill();
      const rows = [...actors].map(([id, last]) => rowOf(id, last));
      return {
        actors: rows.sort((a, b) => Number(b.stuck !== undefined) - Number(a.stuck !== undefined)),
        more: unlisted.length,
        moreStuck: unlisted.filter(isStuck).length,
      };
    },
  };
}
