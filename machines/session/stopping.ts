import { assertEvent } from "xstate";
import { withDeadline } from "../deadlines.ts";
import type { Verdict } from "../fate.ts";
import { withoutBacklog } from "./backlog.ts";
import { type Input, messagesOf, runOf, type SessionContext, type Unheard } from "./context.ts";
import { withBatches } from "./debounce.ts";
import type { SessionEvent } from "./events.ts";
import { decide, INTERRUPTED } from "./queue.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { withUnheard } from "./speech.ts";
import { closeCalls } from "./steps.ts";

/** How long aborted work gets to end before the session moves on without it. */
const HALT_GRACE_MS = 3000;

export const DELETED: Verdict = { fate: "stopped", reason: "it was deleted" };
export const EDITED_AWAY: Verdict = { fate: "stopped", reason: "an edit made something else of it" };
const RECALLED: Verdict = { fate: "received", reason: "a beforeTurn hook has been added since it came" };

function stopped(event: SessionEvent): Verdict {
  if (event.type === "stop") return { fate: "stopped", reason: "the session was told to stop" };
  if (event.type === "cancel") return { fate: "stopped", reason: "it was cancelled" };
  if (event.type === "deleted" && event.by === "hook") return RECALLED;
  if (event.type === "deleted") return event.ban ? { fate: "stopped", ...event.ban } : event.by ? EDITED_AWAY : DELETED;
  return INTERRUPTED;
}

/** Nobody, if it was an operator. */
function stopperOf({ context, event }: GuardArgs): string | undefined {
  if (event.type === "stop") return event.sender;
  return event.type === "cancel" || event.type === "deleted" ? undefined : context.queue[0]?.source;
}

/** A person's stop takes what people have queued and their own held text, an operator's takes all, and a cancel one input. */
function cancelled({ context, event }: GuardArgs): Input[] {
  assertEvent(event, ["stop", "cancel"]);
  if (event.type === "cancel") {
    const inputs = [...context.batches.map((batch) => batch.input), ...context.queue];
    return inputs.filter((input) => input.messages.includes(event.messageId));
  }
  const batches = context.batches.filter((batch) => event.sender === undefined || batch.sender === event.sender);
  const queued = context.queue.filter(({ origin }) => event.sender === undefined || !origin);
  return [...batches.map((batch) => batch.input), ...queued];
}

/** The same for those that wait for a transcript. */
function cancelledUnheard({ context: { unheard = [] }, event }: GuardArgs): Unheard[] {
  assertEvent(event, ["stop", "cancel"]);
  if (event.type === "cancel") return unheard.filter(({ id }) => id === event.messageId);
  return unheard.filter(({ sender }) => event.sender === undefined || sender === event.sender);
}

export const stopGuards = {
  /** Like the queue, a turn that has yet to get its slot is spared by a person's stop if nobody typed it. */
  stopsChosenTurn: ({ context, event }) =>
    event.type === "stop" && (event.sender === undefined || !runOf(context).lead.origin),
  cancelsRun: ({ context, event }) =>
    event.type === "cancel" && messagesOf(runOf(context).inputs).includes(event.messageId),
} satisfies Guards;

export const stopActions = {
  noteCancelled: session.emit((args) => {
    const { context, event } = args;
    const backlog = event.type === "cancel" ? event.messageId : "all";
    const effect = decide(cancelled(args), stopped(event), stopperOf(args));
    const messages = [...effect.messages, ...cancelledUnheard(args).map(({ id }) => id)];
    return { ...effect, messages, ...(context.backlog && { backlog }) };
  }),
  cancelBacklog: session.assign(({ context, event }) => (event.type === "stop" ? withoutBacklog(context) : {})),
  cancelWaiting: session.assign((args): Partial<SessionContext> => {
    const { context, event } = args;
    const gone = cancelled(args);
    const batches = context.batches.filter((batch) => !gone.includes(batch.input));
    const unheard = new Set(cancelledUnheard(args));
    return {
      ...withBatches(context, batches),
      ...withUnheard(context.unheard?.filter((entry) => !unheard.has(entry))),
      queue: context.queue.filter((input) => !gone.includes(input)),
      overflow: event.type === "stop" ? [] : context.overflow,
    };
  }),

  /** Messages that were merged or steered keep that fate: a final one is never replaced. */
  noteStopped: session.emit((args) => decide(runOf(args.context).inputs, stopped(args.event), stopperOf(args))),
  markStopped: session.emit(({ context }) => ({ type: "cutShort", lead: runOf(context).lead.id, why: "stopped" })),
  closeOpenCalls: session.emit(({ context }) => {
    const { runningCalls, pendingCalls } = runOf(context);
    return closeCalls(context, [...runningCalls, ...pendingCalls], "aborted");
  }),

  halt: session.emit(({ context }) => ({ type: "halt", step: context.step })),
  startGrace: session.assign(({ context, event }) => ({
    deadlines: withDeadline(context.deadlines, "halt", event.at + HALT_GRACE_MS),
  })),
  endGrace: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "halt", undefined) })),
};
