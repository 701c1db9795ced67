import { and, assertEvent, assign, emit, setup, stateIn } from "xstate";
import { backoffMs } from "./backoff.ts";
import { type Deadlines, isDue, type Timed, type TimerEvent } from "./deadlines.ts";
import type { ChannelFailure } from "./failure.ts";

const ATTEMPTS_PER_ROUND = 3;
const LONGEST_BACKOFF_MS = 30_000;
const FIRST_REST_MS = 5000;
const LONGEST_REST_MS = 60_000;
const GIVE_UP_AFTER_MS = 24 * 60 * 60 * 1000;

/** Names an entry of the outbox. Events, effects and the context have it as `parcel`, a name that is public. */
export interface OutboxRef {
  agentId: string;
  id: number;
  createdAt: number;
  /** A pause before it, so that blocks arrive at a human pace. */
  pauseMs: number;
}

export interface DeliveryContext {
  retryBaseMs: number;
  /** In order. Only the first is ever in flight. */
  parcels: OutboxRef[];
  /** Failed attempts at the first. */
  failures: number;
  /** `plain` once the platform has rejected the first entry's markup. */
  format: "rich" | "plain";
  /** Numbers the request in flight. A result with another number is stale. */
  request: number;
  deadlines: Deadlines<"wait">;
}

export type DeliverySignal =
  | { type: "enqueued"; parcels: OutboxRef[] }
  | { type: "withdrawn"; agentId: string; ids: number[] }
  | { type: "online" }
  | { type: "offline" }
  | { type: "sent"; request: number }
  | { type: "failed"; request: number; failure: ChannelFailure; retryAfterMs?: number; chance: number }
  /** The request's outcome is unknown, and the operator would rather lose it than repeat it. */
  | { type: "skipped"; request: number }
  | TimerEvent<"wait">;

export type DeliveryEffect =
  | { type: "send"; parcel: OutboxRef; request: number; format: DeliveryContext["format"] }
  | { type: "giveUp"; parcel: OutboxRef };

interface Args {
  context: DeliveryContext;
  event: Timed<DeliverySignal>;
}

function head({ parcels: [parcel] }: DeliveryContext): OutboxRef {
  if (!parcel) throw new Error("The outbox is empty");
  return parcel;
}

function failedWith({ context, event }: Args, failure: ChannelFailure): boolean {
  return event.type === "failed" && event.request === context.request && event.failure === failure;
}

function endsRound(args: Args): boolean {
  return failedWith(args, "transient") && (args.context.failures + 1) % ATTEMPTS_PER_ROUND === 0;
}

function waitAfterFailure({ context, event }: Args, delayMs: (chance: number) => number): Partial<DeliveryContext> {
  assertEvent(event, "failed");
  return { failures: context.failures + 1, deadlines: { wait: event.at + delayMs(event.chance) } };
}

function isWithdrawn({ agentId, id }: OutboxRef, event: DeliverySignal): boolean {
  return event.type === "withdrawn" && event.agentId === agentId && event.ids.includes(id);
}

const SKIP_WITHDRAWN = { guard: "firstIsWithdrawn", target: "empty", actions: ["forgetWithdrawn", "advance"] } as const;

const retryAfter = ({ event }: Args): number | undefined => (event.type === "failed" ? event.retryAfterMs : undefined);

/** Sends one conversation's replies in order, and decides when to try again and when to give up. */
export const deliveryMachine = setup({
  types: {
    context: {} as DeliveryContext,
    events: {} as Timed<DeliverySignal>,
    emitted: {} as DeliveryEffect,
    input: {} as { retryBaseMs: number },
    tags: {} as "delayed",
  },
  guards: {
    isDue: ({ context, event }) => isDue(context.deadlines, event),
    isCurrent: ({ context, event }) => "request" in event && event.request === context.request,
    isOnline: stateIn("#online"),
    hasPause: ({ context }) => (context.parcels[0]?.pauseMs ?? 0) > 0,
    hasParcel: ({ context }) => context.parcels.length > 0,
    firstIsWithdrawn: ({ context, event }) => isWithdrawn(head(context), event),
    markupWasRejected: (args) => failedWith(args, "markup") && args.context.format === "rich",
    failedWhileOffline: and([stateIn("#offline"), (args: Args) => failedWith(args, "transient")]),
    hasExpired: (args) => endsRound(args) && args.event.at - head(args.context).createdAt >= GIVE_UP_AFTER_MS,
    endsRound,
    mayRetry: (args) => failedWith(args, "transient"),
  },
  actions: {
    append: assign(({ context, event }) => {
      assertEvent(event, "enqueued");
      return { parcels: [...context.parcels, ...event.parcels] };
    }),
    nextRequest: assign(({ context }) => ({ request: context.request + 1 })),
    send: emit(({ context }) => ({
      type: "send",
      parcel: head(context),
      request: context.request,
      format: context.format,
    })),
    giveUp: emit(({ context }) => ({ type: "giveUp", parcel: head(context) })),
    forgetWithdrawn: assign(({ context, event }) => ({
      parcels: context.parcels.filter((parcel, index) => index === 0 || !isWithdrawn(parcel, event)),
    })),
    advance: assign(({ context }) => ({ parcels: context.parcels.slice(1), failures: 0, format: "rich" })),
    dropMarkup: assign({ format: "plain" }),
    pause: assign(({ context, event }) => ({ deadlines: { wait: event.at + head(context).pauseMs } })),
    backOff: assign((args) => {
      const { failures, retryBaseMs } = args.context;
      const attempt = (failures % ATTEMPTS_PER_ROUND) + 1;
      return waitAfterFailure(
        args,
        (chance) => retryAfter(args) ?? backoffMs(attempt, retryBaseMs, LONGEST_BACKOFF_MS, chance),
      );
    }),
    rest: assign((args) => {
      const rounds = (args.context.failures + 1) / ATTEMPTS_PER_ROUND;
      return waitAfterFailure(
        args,
        (chance) => retryAfter(args) ?? backoffMs(rounds, FIRST_REST_MS, LONGEST_REST_MS, chance),
      );
    }),
    endWait: assign({ deadlines: {} }),
  },
}).createMachine({
  id: "delivery",
  type: "parallel",
  context: ({ input }) => ({ ...input, parcels: [], failures: 0, format: "rich", request: 0, deadlines: {} }),
  states: {
    link: {
      initial: "offline",
      states: {
        offline: { id: "offline", on: { online: "online" } },
        online: { id: "online", on: { offline: "offline" } },
      },
    },

    outbox: {
      initial: "empty",
      on: { enqueued: { actions: "append" }, withdrawn: { actions: "forgetWithdrawn" } },
      states: {
        empty: {
          always: [
            { guard: "hasPause", target: "waiting", actions: "pause" },
            { guard: "hasParcel", target: "ready" },
          ],
        },
        ready: { always: [{ guard: "isOnline", target: "sending" }, { target: "held" }] },
        held: {
          description: "The channel is down. Time spent here uses no attempts.",
          tags: "delayed",
          always: { guard: "isOnline", target: "sending" },
          on: { withdrawn: SKIP_WITHDRAWN },
        },
        sending: {
          entry: ["nextRequest", "send"],
          on: {
            sent: { guard: "isCurrent", target: "empty", actions: "advance" },
            skipped: { guard: "isCurrent", target: "empty", actions: ["giveUp", "advance"] },
            failed: [
              { guard: "markupWasRejected", target: "ready", actions: "dropMarkup" },
              { guard: "failedWhileOffline", target: "held" },
              { guard: "hasExpired", target: "empty", actions: ["giveUp", "advance"] },
              { guard: "endsRound", target: "parked", actions: "rest" },
              { guard: "mayRetry", target: "waiting", actions: "backOff" },
              { guard: "isCurrent", target: "empty", actions: ["giveUp", "advance"] },
            ],
          },
        },
        waiting: {
          exit: "endWait",
          on: { "timer.wait": { guard: "isDue", target: "ready" }, withdrawn: SKIP_WITHDRAWN },
        },
        parked: {
          description: "A round of attempts failed. The reply keeps its place and is tried again later.",
          tags: "delayed",
          exit: "endWait",
          on: {
            "timer.wait": { guard: "isDue", target: "ready" },
            withdrawn: SKIP_WITHDRAWN,
          },
        },
      },
    },
  },
});
