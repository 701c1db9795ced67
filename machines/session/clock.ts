import { assertEvent } from "xstate";
import { withDeadline } from "../deadlines.ts";
import { type Run, runOf, type SessionContext, withRun } from "./context.ts";
import { session } from "./setup.ts";

const moved = (time: number | undefined, byMs: number): number | undefined =>
  time === undefined ? undefined : time + byMs;

/** Moves the times from which a run's patience with its provider is counted. */
function movedRun(run: Run | null, byMs: number): Run | null {
  if (!run) return null;
  const outage = run.outage && { ...run.outage, since: run.outage.since + byMs };
  return { ...run, outage, failingSince: moved(run.failingSince, byMs) };
}

/** The run's deadline, and what downtime and a clock that was set do to a session's times. */
export const clockActions = {
  startClock: session.assign(({ context, event }) => {
    const { lead, remainingMs = lead.limits.timeoutMs } = runOf(context);
    const due = lead.limits.timeoutMs > 0 ? event.at + remainingMs : undefined;
    return { deadlines: withDeadline(context.deadlines, "run", due), ...withRun(context, { remainingMs: undefined }) };
  }),
  pauseClock: session.assign(({ context, event }) => ({
    ...withRun(context, { remainingMs: moved(context.deadlines.run, -event.at) ?? runOf(context).remainingMs }),
    deadlines: withDeadline(context.deadlines, "run", undefined),
  })),
  stopClock: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "run", undefined) })),

  skipDowntime: session.assign(({ context: { run, deadlines }, event }) => {
    assertEvent(event, "downtime");
    return { run: movedRun(run, event.ms), deadlines: withDeadline(deadlines, "run", moved(deadlines.run, event.ms)) };
  }),

  followClock: session.assign(({ context, event }): Partial<SessionContext> => {
    assertEvent(event, "clock.stepped");
    const { byMs } = event;
    const run = movedRun(context.run, byMs);
    return {
      run: run?.outage ? { ...run, outage: { ...run.outage, notBefore: moved(run.outage.notBefore, byMs) } } : run,
      queue: context.queue.map((input) => ({ ...input, queuedAt: moved(input.queuedAt, byMs) })),
      batches: context.batches.map((batch) => ({ ...batch, firstAt: batch.firstAt + byMs, dueAt: batch.dueAt + byMs })),
      ...(context.takeovers && {
        takeovers: context.takeovers.map((one) => ({ ...one, lapsesAt: moved(one.lapsesAt, byMs) })),
      }),
      deadlines: Object.fromEntries(Object.entries(context.deadlines).map(([name, due]) => [name, due + byMs])),
    };
  }),
};
