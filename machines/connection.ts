import { assertEvent, assign, emit, setup } from "xstate";
import { backoffMs } from "./backoff.ts";
import { type Deadlines, isDue, type Timed, type TimerEvent } from "./deadlines.ts";
import type { ChannelFailure } from "./failure.ts";

const CONNECT_TIMEOUT_MS = 60_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;
/** Refused credentials rarely mend themselves, and platforms ban clients that keep knocking. */
const REFUSED_RETRY_MS = 5 * 60_000;

export interface ConnectionContext {
  /** Numbers the connection. News of an earlier one is stale. */
  attempt: number;
  /** Connections in a row that ended before the platform showed a sign of life. */
  failures: number;
  /** How long a silence counts as a stall. 0 is never. */
  stallMs: number;
  deadlines: Deadlines<"watchdog" | "retry">;
}

export type ConnectionSignal =
  | { type: "start" }
  | { type: "stop" }
  | { type: "ready"; attempt: number; stallMs: number }
  | { type: "alive"; attempt: number }
  | { type: "lost"; attempt: number; failure: ChannelFailure; retryAfterMs?: number; chance: number }
  | TimerEvent<"watchdog" | "retry">;

export type ConnectionEffect = { type: "connect"; attempt: number } | { type: "disconnect" };

function isCurrent({ context, event }: { context: ConnectionContext; event: ConnectionSignal }): boolean {
  return "attempt" in event && event.attempt === context.attempt;
}

/** Keeps one channel account connected: connects, watches for a stall, and reconnects with backoff. */
export const connectionMachine = setup({
  types: {
    context: {} as ConnectionContext,
    events: {} as Timed<ConnectionSignal>,
    emitted: {} as ConnectionEffect,
  },
  guards: {
    isDue: ({ context, event }) => isDue(context.deadlines, event),
    isCurrent,
    credentialsWereRefused: (args) => isCurrent(args) && args.event.type === "lost" && args.event.failure === "auth",
  },
  actions: {
    nextAttempt: assign(({ context, event }) => ({
      attempt: context.attempt + 1,
      deadlines: { watchdog: event.at + CONNECT_TIMEOUT_MS },
    })),
    connect: emit(({ context }) => ({ type: "connect", attempt: context.attempt })),
    disconnect: emit({ type: "disconnect" }),
    learnStallTime: assign(({ event }) => {
      assertEvent(event, "ready");
      return { stallMs: event.stallMs };
    }),
    feedWatchdog: assign(({ context: { stallMs }, event }) => ({
      deadlines: stallMs > 0 ? { watchdog: event.at + stallMs } : {},
    })),
    forgiveFailures: assign({ failures: 0 }),
    scheduleRetry: assign(({ context, event }) => {
      const failures = context.failures + 1;
      const { chance = 0.5, retryAfterMs = 0 } = event.type === "lost" ? event : {};
      const delayMs = Math.max(backoffMs(failures, FIRST_RETRY_MS, LONGEST_RETRY_MS, chance), retryAfterMs);
      return { failures, deadlines: { retry: event.at + delayMs } };
    }),
    scheduleSlowRetry: assign(({ event }) => ({ deadlines: { retry: event.at + REFUSED_RETRY_MS } })),
    clearDeadlines: assign({ deadlines: {} }),
  },
}).createMachine({
  id: "connection",
  initial: "stopped",
  context: { attempt: 0, failures: 0, stallMs: 0, deadlines: {} },
  on: { stop: ".stopped" },
  states: {
    stopped: { entry: "clearDeadlines", on: { start: "up" } },
    up: {
      initial: "connecting",
      entry: ["nextAttempt", "connect"],
      exit: "disconnect",
      on: {
        lost: [
          { guard: "credentialsWereRefused", target: "down.refused" },
          { guard: "isCurrent", target: "down.lost" },
        ],
        "timer.watchdog": { guard: "isDue", target: "down.stalled" },
      },
      states: {
        connecting: {
          on: { ready: { guard: "isCurrent", target: "connected", actions: ["learnStallTime", "feedWatchdog"] } },
        },
        connected: { on: { alive: { guard: "isCurrent", actions: ["forgiveFailures", "feedWatchdog"] } } },
      },
    },
    down: {
      initial: "lost",
      on: { "timer.retry": { guard: "isDue", target: "up" } },
      states: {
        lost: { entry: "scheduleRetry" },
        stalled: { description: "The connection went silent without closing.", entry: "scheduleRetry" },
        refused: { description: "The platform refused the credentials.", entry: "scheduleSlowRetry" },
      },
    },
  },
});
