import { assertEvent, assign, emit, setup } from "xstate";
import { type Deadlines, isDue, type Timed, type TimerEvent, withDeadline } from "./deadlines.ts";
import { hasKey, withKey } from "./key-list.ts";
import type { SessionSignal } from "./session/events.ts";
import { type Claim, join, leave, nextOf, type SlotLine } from "./slot-line.ts";

/** How many idle actors stay in memory, and for how long. */
export const MAX_RESTING = 256;
const REST_MS = 60_000;
/** How often an event may crash its actor before it is set aside. */
const MAX_CRASHES = 3;

export interface RouterContext extends SlotLine {
  slots: number;
  /** Session keys that hold a run slot. */
  running: string[];
  /** Sessions whose runs may be what has been killing the process. Only the first may wait for a slot or hold one. */
  suspects?: string[];
  /** Idle sessions whose actors are still in memory, longest idle first. */
  resting: { key: string; since: number }[];
  /** Session keys whose actors are in memory. */
  awake?: string[];
  /** How often in a row the last event that crashed an actor has done so. */
  crashes?: number;
  deadlines: Deadlines<"sweep" | "shutdown">;
}

/** What a session needs from the router: `busy` is at work on something that takes no slot, and `idle` may wait for a person. */
export type SessionPhase = "idle" | "busy" | "wantsSlot" | "holdsSlot";

export interface SessionNeeds {
  phase: SessionPhase;
  claim?: Claim;
  isSuspect?: true;
}

export type RouterSignal =
  | { type: "recovered" }
  | { type: "session.event"; key: string; event: SessionSignal }
  /** A decision asks for the state of a session that has no actor. */
  | { type: "session.needed"; key: string }
  | ({ type: "session.changed"; key: string } & SessionNeeds)
  /** `again` if it was an event that a restart delivered. The router counts, unless `crashes` gives the number. */
  | { type: "session.crashed"; key: string; again?: boolean; crashes?: number }
  /** What these actors did was not committed, so they are gone. */
  | { type: "sessions.dropped"; keys: string[] }
  | { type: "resized"; slots: number }
  | { type: "shutdown"; graceMs: number }
  | TimerEvent<"sweep" | "shutdown">;

export type RouterEffect =
  /** Start the actor from its last stored snapshot. */
  | { type: "wake"; key: string }
  | { type: "deliver"; key: string; event: SessionSignal }
  | { type: "sleep"; keys: string[] }
  | { type: "grant"; key: string }
  /** Wake the actor, and deliver the event that crashed it again. */
  | { type: "restart"; key: string }
  /** Give that event up, with a fate for the messages that it concerns. */
  | { type: "setAside"; key: string };

const GRANT = { guard: "canSeatNext", actions: ["grant", "seat"] } as const;

function withResting(context: RouterContext, entries: RouterContext["resting"], at: number): Partial<RouterContext> {
  // After the clock was set back, they would seem to come to rest in the future.
  const resting = entries.some(({ since }) => since > at) ? entries.map(({ key }) => ({ key, since: at })) : entries;
  const due = resting[0] && resting[0].since + REST_MS;
  return { resting, deadlines: withDeadline(context.deadlines, "sweep", due) };
}

function asleep({ awake = [] }: RouterContext, keys: string[]): Partial<RouterContext> {
  return { awake: keys.reduce((list, key) => withKey(list, key, false), awake) };
}

function crashesWith({ crashes = 0 }: RouterContext, event: RouterSignal): number {
  assertEvent(event, "session.crashed");
  return event.crashes ?? (event.again ? crashes + 1 : 1);
}

function sleepers({ resting }: RouterContext, at: number): string[] {
  const excess = resting.length - MAX_RESTING;
  return resting.filter(({ since }, index) => index < excess || since + REST_MS <= at).map(({ key }) => key);
}

function keyOf(event: RouterSignal): string {
  assertEvent(event, ["session.event", "session.needed", "session.crashed"]);
  return event.key;
}

/**
 * Takes every event that is meant for a session. It wakes, supervises and retires their actors, and shares the run slots.
 * They are not its children: spawning is linear in live children, and one child's error would stop them all.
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
    isAwake: ({ context: { awake = [] }, event }) => hasKey(awake, keyOf(event)),
    keepsCrashing: ({ context, event }) => crashesWith(context, event) >= MAX_CRASHES,
    tooManyResting: ({ context }) => context.resting.length > MAX_RESTING,
    slotsAreFull: ({ context }) => context.running.length >= context.slots,
    slotIsFree: ({ context }) => context.running.length < context.slots,
    canSeatNext: ({ context }) => context.waiting.length > 0 && context.running.length < context.slots,
    suspectIsNext: ({ context: { suspects: { 0: key } = [], running, waiting } }) =>
      key !== undefined && !hasKey(running, key) && !hasKey(waiting, key),
    nothingRuns: ({ context }) => context.running.length === 0,
  },
  actions: {
    wake: emit(({ event }) => ({ type: "wake", key: keyOf(event) })),
    markAwake: assign(({ context: { awake = [] }, event }) => ({ awake: withKey(awake, keyOf(event), true) })),
    markDropped: assign(({ context, event }) => {
      assertEvent(event, "sessions.dropped");
      return asleep(context, event.keys);
    }),
    deliver: emit(({ event }) => {
      assertEvent(event, "session.event");
      return { type: "deliver", key: event.key, event: event.event };
    }),
    countCrash: assign(({ context, event }) => ({ crashes: crashesWith(context, event) })),
    restart: emit(({ event }) => ({ type: "restart", key: keyOf(event) })),
    setAside: emit(({ event }) => ({ type: "setAside", key: keyOf(event) })),
    track: assign(({ context, event }) => {
      assertEvent(event, "session.changed");
      const { key, phase, claim, isSuspect, at } = event;
      const staysSuspect = isSuspect === true && (phase === "wantsSlot" || phase === "holdsSlot");
      const others = context.resting.filter((entry) => entry.key !== key);
      return {
        running: withKey(context.running, key, phase === "holdsSlot"),
        ...(phase === "wantsSlot" && !isSuspect ? join(context, key, claim) : leave(context, key)),
        suspects: withKey(context.suspects ?? [], key, staysSuspect),
        ...withResting(context, phase === "idle" ? [...others, { key, since: at }] : others, at),
      };
    }),
    resize: assign(({ event }) => {
      assertEvent(event, "resized");
      return { slots: event.slots };
    }),
    grant: emit(({ context }) => ({ type: "grant", key: nextOf(context) })),
    seat: assign(({ context }) => {
      const key = nextOf(context);
      return { running: withKey(context.running, key, true), ...leave(context, key, true) };
    }),
    admitSuspect: assign(({ context }) => join(context, context.suspects?.[0] ?? "")),
    sleep: emit(({ context, event }) => ({ type: "sleep", keys: sleepers(context, event.at) })),
    forgetSleepers: assign(({ context, event }) => {
      const keys = sleepers(context, event.at);
      return { ...asleep(context, keys), ...withResting(context, context.resting.slice(keys.length), event.at) };
    }),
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
    "session.event": [
      { description: "deliver", guard: "isAwake", actions: "deliver" },
      { description: "wake and deliver", actions: ["wake", "markAwake", "deliver"] },
    ],
    "session.needed": { actions: ["wake", "markAwake"] },
    "session.changed": { actions: "track" },
    "session.crashed": [
      { description: "set aside", guard: "keepsCrashing", actions: "setAside" },
      { description: "restart", actions: ["countCrash", "restart", "markAwake"] },
    ],
    "sessions.dropped": { actions: "markDropped" },
    resized: { actions: "resize" },
    "timer.sweep": { guard: "isDue", actions: ["sleep", "forgetSleepers"] },
  },
  always: [
    { guard: "tooManyResting", actions: ["sleep", "forgetSleepers"] },
    { guard: "suspectIsNext", actions: "admitSuspect" },
  ],
  states: {
    recovering: {
      description: "Runs that a restart interrupted take their slots back before any new one is granted.",
      on: { recovered: "serving", shutdown: "stopped" },
    },
    serving: {
      initial: "open",
      on: { shutdown: { target: "stopping", actions: "startGrace" } },
      states: {
        open: { always: [GRANT, { guard: "slotsAreFull", target: "full" }] },
        full: { always: [GRANT, { guard: "slotIsFree", target: "open" }] },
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
