import { assertEvent, assign, emit, setup } from "xstate";
import { type Deadlines, isDue, type Timed, type TimerEvent, withDeadline } from "./deadlines.ts";

/** How many idle actors stay in memory, and for how long. */
export const MAX_RESTING = 256;
const REST_MS = 60_000;
/** How often an event may crash its actor before it is set aside. */
const MAX_CRASHES = 3;

export interface RouterContext {
  slots: number;
  /** Session keys that hold a run slot. */
  running: string[];
  /** Session keys that want one, first come first. */
  waiting: string[];
  /** Idle sessions whose actors are still in memory, longest idle first. */
  resting: { key: string; since: number }[];
  deadlines: Deadlines<"sweep" | "shutdown">;
}

/** What a session needs from the router: `busy` is at work on something that takes no slot. */
export type SessionPhase = "idle" | "busy" | "wantsSlot" | "holdsSlot";

export type RouterSignal =
  | { type: "recovered" }
  /** An event has come for a session that has no actor. */
  | { type: "session.needed"; key: string }
  | { type: "session.changed"; key: string; phase: SessionPhase }
  | { type: "session.crashed"; key: string; crashes: number }
  | { type: "resized"; slots: number }
  | { type: "shutdown"; graceMs: number }
  | TimerEvent<"sweep" | "shutdown">;

export type RouterEffect =
  /** Start the actor from its last stored snapshot. */
  | { type: "wake"; key: string }
  | { type: "sleep"; keys: string[] }
  | { type: "grant"; key: string }
  | { type: "restart"; key: string }
  | { type: "setAside"; key: string };

function withResting(context: RouterContext, resting: RouterContext["resting"]): Partial<RouterContext> {
  const due = resting[0] && resting[0].since + REST_MS;
  return { resting, deadlines: withDeadline(context.deadlines, "sweep", due) };
}

/** Puts `key` in or out of a list without disturbing its place. */
function listing(keys: string[], key: string, belongs: boolean): string[] {
  // A session that has just been seated is at the end, and the list may be thousands long.
  const index = keys.lastIndexOf(key);
  if (index === -1) return belongs ? [...keys, key] : keys;
  return belongs ? keys : keys.toSpliced(index, 1);
}

function sleepers({ resting }: RouterContext, at: number): string[] {
  const excess = resting.length - MAX_RESTING;
  return resting.filter(({ since }, index) => index < excess || since + REST_MS <= at).map(({ key }) => key);
}

function keyOf(event: RouterSignal): string {
  assertEvent(event, ["session.needed", "session.crashed"]);
  return event.key;
}

/**
 * Wakes, supervises and retires session actors, and shares the run slots among them. The actors themselves are
 * independent rather than children: spawning is linear in live children, and one child's error would stop them all.
 */
export const routerMachine = setup({
  types: {
    context: {} as RouterContext,
    events: {} as Timed<RouterSignal>,
    emitted: {} as RouterEffect,
    input: {} as { slots: number },
  },
  guards: {
    isDue: ({ context, event }) => isDue(context.deadlines, event),
    keepsCrashing: ({ event }) => event.type === "session.crashed" && event.crashes >= MAX_CRASHES,
    tooManyResting: ({ context }) => context.resting.length > MAX_RESTING,
    slotsAreFull: ({ context }) => context.running.length >= context.slots,
    slotIsFree: ({ context }) => context.running.length < context.slots,
    someoneWaits: ({ context }) => context.waiting.length > 0,
    nothingRuns: ({ context }) => context.running.length === 0,
  },
  actions: {
    wake: emit(({ event }) => ({ type: "wake", key: keyOf(event) })),
    restart: emit(({ event }) => ({ type: "restart", key: keyOf(event) })),
    setAside: emit(({ event }) => ({ type: "setAside", key: keyOf(event) })),
    track: assign(({ context, event }) => {
      assertEvent(event, "session.changed");
      const { key, phase, at } = event;
      const others = context.resting.filter((entry) => entry.key !== key);
      return {
        running: listing(context.running, key, phase === "holdsSlot"),
        waiting: listing(context.waiting, key, phase === "wantsSlot"),
        ...withResting(context, phase === "idle" ? [...others, { key, since: at }] : others),
      };
    }),
    resize: assign(({ event }) => {
      assertEvent(event, "resized");
      return { slots: event.slots };
    }),
    grant: emit(({ context }) => ({ type: "grant", key: context.waiting[0] ?? "" })),
    seat: assign(({ context: { running, waiting } }) => ({
      running: [...running, ...waiting.slice(0, 1)],
      waiting: waiting.slice(1),
    })),
    sleep: emit(({ context, event }) => ({ type: "sleep", keys: sleepers(context, event.at) })),
    forgetSleepers: assign(({ context, event }) =>
      withResting(context, context.resting.slice(sleepers(context, event.at).length)),
    ),
    startGrace: assign(({ context, event }) => {
      assertEvent(event, "shutdown");
      return { deadlines: withDeadline(context.deadlines, "shutdown", event.at + event.graceMs) };
    }),
    endGrace: assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "shutdown", undefined) })),
  },
}).createMachine({
  id: "router",
  initial: "recovering",
  context: ({ input }) => ({ slots: input.slots, running: [], waiting: [], resting: [], deadlines: {} }),
  on: {
    "session.needed": { actions: "wake" },
    "session.changed": { actions: "track" },
    "session.crashed": [{ guard: "keepsCrashing", actions: "setAside" }, { actions: "restart" }],
    resized: { actions: "resize" },
    "timer.sweep": { guard: "isDue", actions: ["sleep", "forgetSleepers"] },
  },
  always: { guard: "tooManyResting", actions: ["sleep", "forgetSleepers"] },
  states: {
    recovering: {
      description: "Runs that a restart interrupted take their slots back before any new one is granted.",
      on: { recovered: "serving", shutdown: "stopped" },
    },
    serving: {
      initial: "open",
      on: { shutdown: { target: "stopping", actions: "startGrace" } },
      states: {
        open: {
          always: [
            { guard: "slotsAreFull", target: "full" },
            { guard: "someoneWaits", actions: ["grant", "seat"] },
          ],
        },
        full: { always: { guard: "slotIsFree", target: "open" } },
      },
    },
    stopping: {
      description: "No new run starts, and those under way get a moment to finish.",
      exit: "endGrace",
      always: { guard: "nothingRuns", target: "stopped" },
      on: { "timer.shutdown": { guard: "isDue", target: "stopped" } },
    },
    stopped: {},
  },
});
