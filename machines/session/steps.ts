import { assertEvent } from "xstate";
import { backoffMs } from "../backoff.ts";
import { withDeadline } from "../deadlines.ts";
import type { ModelFailure } from "../failure.ts";
import { type Run, runOf, type SessionContext, type ToolCall, withRun } from "./context.ts";
import type { Unfinished, WriteEffect } from "./events.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { steerIsReady } from "./turns.ts";

const RATE_LIMIT_ATTEMPTS = 10;
const TRANSIENT_RETRIES = 8;
const TRANSIENT_WINDOW_MS = 90_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
/** If the provider asks for a longer wait, the run uses its fallback model instead. */
const LONGEST_WAIT_MS = 60_000;
/** The first keeps the recent turns and the second only the last, so a third could remove nothing. */
const COMPACTIONS_IN_A_ROW = 2;

const RETRIED: readonly ModelFailure[] = ["rate_limit", "overloaded", "transient"];
const FALLS_BACK: readonly ModelFailure[] = [...RETRIED, "auth", "billing", "model_not_found"];

const hasFallback = (run: Run): boolean => run.model + 1 < run.lead.limits.models;
const NO_FAILURES = { failures: 0, failingSince: undefined, compactions: 0, history: undefined };

export function isCurrent({ context, event }: GuardArgs): boolean {
  return "step" in event && event.step === context.step;
}

function failedWith(args: GuardArgs, failures: readonly ModelFailure[]): boolean {
  return isCurrent(args) && args.event.type === "model.failed" && failures.includes(args.event.failure);
}

function mayFallBack(args: GuardArgs): boolean {
  const wasRejected = isCurrent(args) && "rejected" in args.event;
  return (wasRejected || failedWith(args, FALLS_BACK)) && hasFallback(runOf(args.context));
}

function retryAt({ context, event }: GuardArgs): number {
  assertEvent(event, "model.failed");
  const delay = backoffMs(runOf(context).failures + 1, FIRST_RETRY_MS, LONGEST_RETRY_MS, event.chance);
  return event.at + Math.max(delay, event.retryAfterMs ?? 0);
}

function mayRetry(args: GuardArgs): boolean {
  const { context, event } = args;
  if (event.type !== "model.failed" || !failedWith(args, RETRIED)) return false;
  const run = runOf(context);
  if ((event.retryAfterMs ?? 0) > LONGEST_WAIT_MS && hasFallback(run)) return false;
  if (event.failure === "rate_limit") return run.failures + 1 < RATE_LIMIT_ATTEMPTS;
  return run.failures < TRANSIENT_RETRIES && retryAt(args) - (run.failingSince ?? event.at) <= TRANSIENT_WINDOW_MS;
}

/** A ready steer is taken before anything else is started. */
function unlessSteerIsReady(holds: (run: Run) => boolean): (args: GuardArgs) => boolean {
  return ({ context }) => !steerIsReady(context) && holds(runOf(context));
}

export function closeCalls(context: SessionContext, calls: ToolCall[], why: Unfinished): WriteEffect {
  return { type: "closeCalls", lead: runOf(context).lead.id, calls: calls.map((call) => call.id), why };
}

export const stepGuards = {
  isCurrent,
  mayRetry,
  mayFallBack,
  mayShortenHistory: (args) => isCurrent(args) && "shorter" in args.event && args.event.shorter !== undefined,
  mayCompact: (args) =>
    failedWith(args, ["context_overflow"]) && runOf(args.context).compactions < COMPACTIONS_IN_A_ROW,
  isCompactCommand: ({ context }) => context.run?.purpose === "compact",
  endsCompactCommand: (args) => isCurrent(args) && args.context.run?.purpose === "compact",
  hasPendingCalls: unlessSteerIsReady((run) => run.pendingCalls.length > 0),
  isOutOfSteps: unlessSteerIsReady((run) => run.steps >= run.lead.limits.maxSteps),
  noSteerIsReady: ({ context }) => !steerIsReady(context),
  isRunningCall: (args) => {
    const { context, event } = args;
    return isCurrent(args) && runOf(context).runningCalls.some(({ id }) => "callId" in event && id === event.callId);
  },
  callsHaveFinished: ({ context }) => runOf(context).runningCalls.length === 0,
} satisfies Guards;

export const stepActions = {
  nextStep: session.assign(({ context }) => ({ step: context.step + 1 })),
  callModel: session.emit(({ context }) => ({ type: "callModel", step: context.step, run: runOf(context) })),
  continueAnswer: session.emit(({ context }) => ({ type: "continueAnswer", step: context.step, run: runOf(context) })),
  callTools: session.emit(({ context }) => ({ type: "callTools", step: context.step, run: runOf(context) })),
  compact: session.emit(({ context }) => ({ type: "compact", step: context.step, run: runOf(context) })),
  recordStep: session.emit(({ context }) => ({ type: "recordStep", lead: runOf(context).lead })),

  takeReply: session.assign(({ context, event }) =>
    withRun(context, {
      ...NO_FAILURES,
      steps: runOf(context).steps + 1,
      pendingCalls: event.type === "model.calledTools" ? event.calls : [],
      final: event.type === "model.answered" ? event.final : undefined,
    }),
  ),

  scheduleRetry: session.assign((args) => {
    const { context, event } = args;
    const { failures, failingSince = event.at } = runOf(context);
    return {
      ...withRun(context, { failures: failures + 1, failingSince }),
      deadlines: withDeadline(context.deadlines, "retry", retryAt(args)),
    };
  }),
  cancelRetry: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "retry", undefined) })),
  fallBack: session.assign(({ context }) => withRun(context, { ...NO_FAILURES, model: runOf(context).model + 1 })),
  shortenHistory: session.assign(({ context, event }) => {
    assertEvent(event, "model.failed");
    return withRun(context, { history: event.shorter });
  }),
  markCompacted: session.assign(({ context }) => withRun(context, { compactions: runOf(context).compactions + 1 })),

  /** Calls that only read go out together; any other batch goes one call at a time. */
  launchCalls: session.assign(({ context }) => {
    const { pendingCalls } = runOf(context);
    const count = pendingCalls.every((call) => call.effect === "readOnly") ? pendingCalls.length : 1;
    return withRun(context, { runningCalls: pendingCalls.slice(0, count), pendingCalls: pendingCalls.slice(count) });
  }),
  finishCall: session.assign(({ context, event }) => {
    assertEvent(event, "tool.finished");
    const { runningCalls, sourceReplies, replied } = runOf(context);
    return withRun(context, {
      runningCalls: runningCalls.filter((call) => call.id !== event.callId),
      sourceReplies: event.sourceReply === undefined ? sourceReplies : [...sourceReplies, event.sourceReply],
      replied: replied || event.sourceReply !== undefined,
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
