import { assertEvent } from "xstate";
import { hasBeenSteered, type Run, runOf, type SessionContext, type ToolCall, withRun } from "./context.ts";
import type { Unfinished, WriteEffect } from "./events.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { steerIsReady } from "./turns.ts";

/** When others wait, a run that nobody steers gives its slot up after this many model replies. */
const STEPS_IN_A_ROW = 5;

export const NO_FAILURES = { failures: 0, failingSince: undefined, compactions: 0, history: undefined };

export function isCurrent({ context, event }: GuardArgs): boolean {
  return "step" in event && event.step === context.step;
}

export function isRunningCall(args: GuardArgs): boolean {
  const { context, event } = args;
  return isCurrent(args) && runOf(context).runningCalls.some(({ id }) => "callId" in event && id === event.callId);
}

/** A ready steer is taken before anything else is started. */
function unlessSteerIsReady(holds: (run: Run) => boolean): (args: GuardArgs) => boolean {
  return (args) => !steerIsReady(args) && holds(runOf(args.context));
}

export function closeCalls(context: SessionContext, calls: ToolCall[], why: Unfinished): WriteEffect {
  return { type: "closeCalls", lead: runOf(context).lead.id, calls: calls.map((call) => call.id), why };
}

export const stepGuards = {
  isCurrent,
  owesCompaction: ({ context: { run } }) => run?.purpose === "compact" || run?.resumesWith === "compacting",
  owesContinuation: ({ context }) => context.run?.resumesWith === "continuing",
  endsCompactCommand: (args) => isCurrent(args) && args.context.run?.purpose === "compact",
  hasPendingCalls: unlessSteerIsReady((run) => run.pendingCalls.length > 0),
  isOutOfSteps: unlessSteerIsReady((run) => run.steps >= run.lead.limits.maxSteps),
  yieldsSlot: (args) => {
    if (!("othersWait" in args.event) || steerIsReady(args)) return false;
    const run = runOf(args.context);
    return hasBeenSteered(run) || (run.steps > 0 && run.steps % STEPS_IN_A_ROW === 0);
  },
  noSteerIsReady: (args) => !steerIsReady(args),
  isRunningCall,
  someCallIsRepeatable: ({ context }) => runOf(context).runningCalls.some((call) => call.effect !== "unknown"),
  callsHaveFinished: ({ context }) => runOf(context).runningCalls.length === 0,
} satisfies Guards;

export const stepActions = {
  nextStep: session.assign(({ context }) => ({ step: context.step + 1 })),
  callModel: session.emit(({ context }) => ({ type: "callModel", step: context.step, run: runOf(context) })),
  callTools: session.emit(({ context }) => ({ type: "callTools", step: context.step, run: runOf(context) })),
  compact: session.emit(({ context }) => ({ type: "compact", step: context.step, run: runOf(context) })),
  recordStep: session.emit(({ context }) => ({ type: "recordStep", lead: runOf(context).lead })),

  takeReply: session.assign(({ context, event }) =>
    withRun(context, {
      outage: undefined,
      resumesWith: undefined,
      ...NO_FAILURES,
      steps: runOf(context).steps + 1,
      pendingCalls: event.type === "model.calledTools" ? event.calls : [],
      final: event.type === "model.answered" ? event.final : undefined,
    }),
  ),

  markCompacted: session.assign(({ context }) => {
    const { compactions, resumesWith } = runOf(context);
    const afterRetries = resumesWith && { failures: 0, failingSince: undefined, resumesWith: undefined };
    return withRun(context, { ...afterRetries, outage: undefined, compactions: compactions + 1 });
  }),
  resumeCompacting: session.assign(({ context }) => withRun(context, { resumesWith: "compacting" })),

  /** Calls that only read go out together. Any other batch, and one with a call that asks, goes one call at a time. */
  launchCalls: session.assign(({ context }) => {
    const { pendingCalls } = runOf(context);
    const count = pendingCalls.every((call) => call.effect === "readOnly" && !call.approval) ? pendingCalls.length : 1;
    return withRun(context, { runningCalls: pendingCalls.slice(0, count), pendingCalls: pendingCalls.slice(count) });
  }),
  finishCall: session.assign(({ context, event }) => {
    assertEvent(event, ["tool.finished", "hook.refused"]);
    const { runningCalls, sourceReplies, replied } = runOf(context);
    const sourceReply = event.type === "tool.finished" ? event.sourceReply : undefined;
    return withRun(context, {
      runningCalls: runningCalls.filter((call) => call.id !== event.callId),
      sourceReplies: sourceReply === undefined ? sourceReplies : [...sourceReplies, sourceReply],
      replied: replied || sourceReply !== undefined,
    });
  }),
  skipPendingCalls: session.emit(({ context }) => closeCalls(context, runOf(context).pendingCalls, "skipped")),

  /** A call that may have taken effect before the crash is not made twice. */
  closeUnrepeatableCalls: session.emit(({ context }) => {
    const calls = runOf(context).runningCalls.filter((call) => call.effect === "unknown");
    return closeCalls(context, calls, "unknown");
  }),
  keepRepeatableCalls: session.assign(({ context }) =>
    withRun(context, { runningCalls: runOf(context).runningCalls.filter((call) => call.effect !== "unknown") }),
  ),
};
