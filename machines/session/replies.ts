import type { RunFailure } from "../failure.ts";
import type { Reason, Verdict } from "../fate.ts";
import { type Final, type Input, type Run, runOf, type SessionContext, withRun } from "./context.ts";
import type { SessionEvent, WriteEffect } from "./events.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { isCurrent } from "./steps.ts";
import { newRun } from "./turns.ts";

/** Whether model text goes to the source without the message tool. */
export function postsAutomatically(lead: Input): boolean {
  return lead.kind === "request" && lead.visibleReplies === "automatic" && !lead.muted;
}

const NO_FINAL: Final = { kind: "silent", substantive: false, digest: "" };
const finalOf = (run: Run): Final => run.final ?? NO_FINAL;

function runGuard(holds: (run: Run) => boolean): (args: GuardArgs) => boolean {
  return ({ context }) => holds(runOf(context));
}

export const CUT_SHORT: Reason = {
  reason: "the reply was cut short at the model's output limit",
  key: "models.providers",
};

export const IN_REVIEW: Verdict = { fate: "replying", reason: "its reply is held for review" };

function outcome(run: Run): Verdict {
  if (run.lead.muted)
    return { fate: "withheld", reason: "the send policy denies this chat", key: "session.sendPolicy" };
  if (run.replied && run.lead.reviewed) return IN_REVIEW;
  if (run.replied && finalOf(run).cutShort) return { fate: "replying", ...CUT_SHORT };
  if (run.replied || run.purpose === "compact") return { fate: "replying", reason: "its reply is in the outbox" };
  if (finalOf(run).kind !== "text") return { fate: "silent", reason: "the model chose not to reply" };
  if (run.lead.kind === "room_event") {
    const key = "messages.groupChat.unmentionedInbound";
    return { fate: "silent", reason: "it was a room event, and the model did not use the message tool", key };
  }
  return { fate: "withheld", reason: "the model did not use the message tool", key: visibleRepliesKey(run.lead) };
}

function visibleRepliesKey(lead: Input): string {
  return lead.inRoom ? "messages.groupChat.visibleReplies" : "messages.visibleReplies";
}

/** A run fails on a model's error, at its deadline, on an empty final, or else at the step limit. */
function failureOf(run: Run, event: SessionEvent): RunFailure {
  if (event.type === "model.failed") return event.failure;
  if (event.type === "timer.run") return "timeout";
  return run.final?.kind === "empty" ? "empty" : "step_limit";
}

const FAILURES: Record<RunFailure, Omit<Verdict, "fate">> = {
  rate_limit: { reason: "the provider kept refusing for its rate limit", key: "agents.defaults.model" },
  overloaded: { reason: "the provider stayed overloaded", key: "agents.defaults.model" },
  transient: { reason: "the provider kept failing or could not be reached", key: "models.providers" },
  auth: { reason: "the provider's credentials are missing or were refused", key: "models.providers" },
  billing: { reason: "the provider's account has no credit", key: "models.providers" },
  model_not_found: { reason: "the provider has no such model", key: "agents.defaults.model" },
  context_overflow: {
    reason: "the prompt did not fit the model even after compaction",
    key: "agents.defaults.compaction",
  },
  refusal: { reason: "the model refused to answer" },
  invalid: { reason: "the request could not be made, or the provider rejected it" },
  timeout: { reason: "the run reached its deadline", key: "agents.defaults.timeoutSeconds" },
  step_limit: { reason: "the run reached its step limit", key: "agents.defaults.maxSteps" },
  empty: { reason: "the model's answer was empty" },
};

export function finalIsVisible(run: Run): boolean {
  const { kind, digest, substantive } = finalOf(run);
  // Its chat has had the news through the message tool, and the final only says so.
  if (run.lead.origin && run.sourceReplies.length > 0 && !substantive) return false;
  return postsAutomatically(run.lead) && kind === "text" && !run.sourceReplies.includes(digest);
}

function finalIsMissing(run: Run): boolean {
  return postsAutomatically(run.lead) && finalOf(run).kind === "empty" && !run.replied;
}

function decideLead(context: SessionContext, verdict: Verdict): WriteEffect {
  return { type: "decide", messages: [runOf(context).lead.id], verdict };
}

export const replyGuards = {
  blockIsVisible: (args) => isCurrent(args) && postsAutomatically(runOf(args.context).lead),
  finalIsVisible: runGuard(finalIsVisible),
  finalIsMissing: runGuard(finalIsMissing),
  mayAskAgain: runGuard((run) => finalIsMissing(run) && finalOf(run).mayAskAgain === true && !run.emptyFinals),
  finalIsStranded: runGuard((run) => {
    const { kind, visibleReplies, muted } = run.lead;
    const isPrivate = kind === "request" && visibleReplies === "message_tool" && !muted;
    return run.purpose === "turn" && isPrivate && finalOf(run).substantive && !run.replied;
  }),
  recoveryHasReplied: (args) => isCurrent(args) && args.context.run?.purpose === "recovery" && args.context.run.replied,
  recoverySentNothing: runGuard((run) => run.purpose === "recovery" && !run.replied),
} satisfies Guards;

export const replyActions = {
  postReply: session.emit(({ context }) => ({ type: "postReply", lead: runOf(context).lead })),
  markReplied: session.assign(({ context }) => withRun(context, { replied: true })),
  withholdFinal: session.emit(({ context }) => {
    const run = runOf(context);
    return { type: "withhold", lead: run.lead, final: finalOf(run), ...(!run.replied && { isOnlyAnswer: true }) };
  }),

  askAgain: session.assign(({ context }) => {
    const { steps, emptyFinals = 0 } = runOf(context);
    return withRun(context, { steps: steps - 1, emptyFinals: emptyFinals + 1 });
  }),
  startRecovery: session.assign(({ context }) => {
    const { lead, inputs } = runOf(context);
    return { run: newRun(lead, "recovery", inputs) };
  }),
  postStrandedNotice: session.emit(({ context }) => ({
    type: "postNotice",
    lead: runOf(context).lead,
    notice: "stranded",
  })),
  noteStranded: session.emit(({ context }) => {
    const reason = "the model did not use the message tool, even when asked again";
    return decideLead(context, { fate: "withheld", reason, key: visibleRepliesKey(runOf(context).lead) });
  }),

  noteOutcome: session.emit(({ context }) => decideLead(context, outcome(runOf(context)))),

  noteFailure: session.emit(({ context, event }) =>
    decideLead(context, { fate: "failed", ...FAILURES[failureOf(runOf(context), event)] }),
  ),
  /** A recovery that fails before it has sent anything posts the stranded notice, whatever the failure. */
  postFailureNotice: session.emit(({ context, event }) => {
    const run = runOf(context);
    const notice = run.purpose === "recovery" && !run.replied ? "stranded" : failureOf(run, event);
    const wasToldLate = run.lead.id <= Math.max(context.toldThrough ?? 0, context.toldOfApproval ?? 0);
    return { type: "postNotice", lead: run.lead, notice, ...(wasToldLate && { wasToldLate }) };
  }),
  markFailed: session.emit(({ context }) => ({ type: "cutShort", lead: runOf(context).lead.id, why: "failed" })),
};
