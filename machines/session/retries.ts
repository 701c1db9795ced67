import { assertEvent } from "xstate";
import { backoffMs } from "../backoff.ts";
import { isDue, withDeadline } from "../deadlines.ts";
import { mayPass, type ModelFailure } from "../failure.ts";
import { messagesOf, newestId, type Outage, type Run, runOf, withRun } from "./context.ts";
import { isSuspect } from "./deaths.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { isCurrent, NO_FAILURES } from "./steps.ts";

const RATE_LIMIT_ATTEMPTS = 10;
const TRANSIENT_RETRIES = 8;
const TRANSIENT_WINDOW_MS = 90_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
/** If the provider asks for a longer wait, the run uses its fallback model instead. */
const LONGEST_WAIT_MS = 60_000;
/** The first keeps the recent turns and the second only the last, so a third could remove nothing. */
const COMPACTIONS_IN_A_ROW = 2;
/** An answer counts as late once its models have been failing for this long. */
const LATE_MS = 30_000;
/** People who write within this time of each other are told in one decision. */
const GATHER_MS = 500;

type Failed = Extract<GuardArgs["event"], { type: "model.failed" }>;

const hasFallback = (run: Run): boolean => run.model + 1 < run.lead.limits.models;

/** Another model may do better. */
const isOfModel = (failure: ModelFailure): boolean =>
  mayPass(failure) || failure === "auth" || failure === "billing" || failure === "model_not_found";

function ifFailed(holds: (event: Failed, run: Run) => boolean): (args: GuardArgs) => boolean {
  return (args) => isCurrent(args) && args.event.type === "model.failed" && holds(args.event, runOf(args.context));
}

function retryAt({ at, chance, retryAfterMs = 0 }: Failed, run: Run): number {
  return at + Math.max(backoffMs(run.failures + 1, FIRST_RETRY_MS, LONGEST_RETRY_MS, chance), retryAfterMs);
}

function mayRetry(event: Failed, run: Run): boolean {
  if (!mayPass(event.failure) || event.deferred || run.outage?.hasWaited) return false;
  if ((event.isDown || (event.retryAfterMs ?? 0) > LONGEST_WAIT_MS) && (hasFallback(run) || event.ofSummaryModel))
    return false;
  if (event.failure === "rate_limit") return run.failures + 1 < RATE_LIMIT_ATTEMPTS;
  return (
    run.failures < TRANSIENT_RETRIES && retryAt(event, run) - (run.failingSince ?? event.at) <= TRANSIENT_WINDOW_MS
  );
}

/** The run's outage after this failure. One that waiting cannot mend, from the model that it waits for, ends it. */
function outageAfter(event: Failed, run: Run): Outage | undefined {
  const { failure, outage: reported, deferred } = event;
  const { outage, model } = run;
  if (!mayPass(failure)) return outage?.first === model ? undefined : outage;
  if (!reported) return outage;
  const models = [...new Set([...(outage?.models ?? []), reported.model])];
  const { since = reported.since, first = model } = outage ?? {};
  const notBefore = model === first && !deferred ? retryAt(event, run) : outage?.notBefore;
  return { ...outage, since, failure, models, first, notBefore };
}

/** When the run stops waiting for its provider. */
function givesUpAt(event: Failed, run: Run): number {
  const outage = outageAfter(event, run);
  return outage && event.outage ? outage.since + event.outage.waitMs : -Infinity;
}

export const retryGuards = {
  mayRetry: ifFailed(mayRetry),
  mayCompact: ifFailed(({ failure }, run) => failure === "context_overflow" && run.compactions < COMPACTIONS_IN_A_ROW),
  mayShortenHistory: ifFailed(
    ({ shorter, failure }, run) => shorter !== undefined && !(mayPass(failure) && run.outage?.hasWaited),
  ),
  mayFallBack: ifFailed(
    ({ failure, rejected, ofSummaryModel }, run) =>
      (rejected === true || isOfModel(failure)) && !ofSummaryModel && hasFallback(run),
  ),
  mayAwaitProvider: ifFailed((event, run) => isOfModel(event.failure) && event.at < givesUpAt(event, run)),
  endsCompactCommandBadly: ifFailed(({ ofSummaryModel }, run) => ofSummaryModel === true && run.purpose === "compact"),
  retryIsDueInSlot: ({ context, event }) =>
    isDue(context.deadlines, event) && runOf(context).lead.sender === undefined && !isSuspect(context),
  summaryModelFailed: ifFailed(({ ofSummaryModel }) => ofSummaryModel === true),
  someoneIsUntold: ({ context }) =>
    context.run?.outage !== undefined &&
    context.deadlines.late === undefined &&
    newestId(context) > (context.toldThrough ?? 0),
} satisfies Guards;

export const retryActions = {
  scheduleRetry: session.assign(({ context, event }) => {
    assertEvent(event, "model.failed");
    const run = runOf(context);
    const { failures, failingSince = event.at } = run;
    return {
      ...withRun(context, { failures: failures + 1, failingSince, outage: outageAfter(event, run) }),
      deadlines: withDeadline(context.deadlines, "retry", retryAt(event, run)),
    };
  }),
  fallBack: session.assign(({ context, event }) => {
    assertEvent(event, "model.failed");
    const run = runOf(context);
    const outage = outageAfter(event, run);
    return withRun(context, { ...NO_FAILURES, outage, model: run.model + 1, resumesWith: undefined });
  }),
  shortenHistory: session.assign(({ context, event }) => {
    assertEvent(event, "model.failed");
    return withRun(context, { history: event.shorter });
  }),

  /** The run goes back to the first model that was down, and to the whole history, which was not at fault. At the deadline it tries once more. */
  awaitProvider: session.assign(({ context, event }) => {
    assertEvent(event, "model.failed");
    const run = runOf(context);
    const outage = outageAfter(event, run);
    if (!outage) return {};
    const failures = event.deferred ? run.failures : run.failures + 1;
    const back = outage.first !== run.model && { ...NO_FAILURES, model: outage.first };
    return {
      ...withRun(context, { ...back, failures, history: undefined, outage: { ...outage, hasWaited: true } }),
      deadlines: withDeadline(context.deadlines, "retry", givesUpAt(event, run)),
    };
  }),
  cancelRetry: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "retry", undefined) })),

  /** People need not wait to be told if the provider has asked for a longer pause. */
  scheduleLate: session.assign(({ context, event }) => {
    const { outage } = runOf(context);
    const lateAt = (outage?.since ?? event.at) + LATE_MS;
    const isSureToBeLate = !outage?.hasWaited && (context.deadlines.retry ?? 0) > Math.max(lateAt, event.at + LATE_MS);
    const due = Math.max(event.at + GATHER_MS, isSureToBeLate ? 0 : lateAt);
    return { deadlines: withDeadline(context.deadlines, "late", due) };
  }),
  cancelLate: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "late", undefined) })),
  tellLate: session.emit(({ context }) => ({
    type: "tellLate",
    toldThrough: context.toldThrough ?? 0,
    inRun: messagesOf(runOf(context).inputs),
  })),
  markTold: session.assign(({ context }) => ({ toldThrough: newestId(context) })),
};
