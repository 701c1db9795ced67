import { assertEvent } from "xstate";
import { withDeadline } from "../deadlines.ts";
import { newestId, runOf, type SessionContext, type ToolCall, withRun } from "./context.ts";
import type { SessionEvent, TaskEffect } from "./events.ts";
import { type Guards, session } from "./setup.ts";
import { steerIsReady } from "./turns.ts";

// A run's calls ask one at a time, each when it is next. So an answer is always about the first of the pending calls.

function askingCall(context: SessionContext): Pick<ToolCall, "id"> & NonNullable<ToolCall["approval"]> {
  const [call] = runOf(context).pendingCalls;
  if (!call?.approval) throw new Error("No call waits for approval");
  return { id: call.id, ...call.approval };
}

function statusAfter(event: SessionEvent): Extract<TaskEffect, { type: "endApproval" }>["status"] {
  if (event.type === "approval.answered") return event.isApproved ? "approved" : "denied";
  return event.type === "timer.approval" ? "expired" : "withdrawn";
}

export const approvalGuards = {
  nextCallAsks: (args) => args.context.run?.pendingCalls[0]?.approval !== undefined && !steerIsReady(args),
  /** The alarm of an approval that expired while no gateway ran may not have rung yet. */
  answersInTime: ({ context, event }) =>
    event.type === "approval.answered" &&
    event.task === askingCall(context).task &&
    event.at < (context.deadlines.approval ?? 0),
  someoneWaitsUntold: ({ context }) => newestId(context) > (context.toldOfApproval ?? 0),
} satisfies Guards;

export const approvalActions = {
  startExpiry: session.assign(({ context, event }) => ({
    deadlines: withDeadline(context.deadlines, "approval", event.at + askingCall(context).waitMs),
  })),
  cancelExpiry: session.assign(({ context }) => ({
    deadlines: withDeadline(context.deadlines, "approval", undefined),
  })),

  askApproval: session.emit(({ context, event }) => {
    const { id: callId, task, policyKey, waitMs } = askingCall(context);
    const { lead, inputs } = runOf(context);
    const asker = (inputs.at(-1) ?? lead).id;
    return { type: "askApproval", lead: lead.id, asker, callId, task, policyKey, expiresAt: event.at + waitMs };
  }),
  /** Every way out of the wait ends its task. Unless it was approved, the call gets its result from that. */
  endApproval: session.emit(({ context, event }) => ({
    type: "endApproval",
    lead: runOf(context).lead.id,
    task: askingCall(context).task,
    status: statusAfter(event),
  })),
  /** An approval is for one run of the call, so no crash repeats it, whatever its tool says of itself. */
  settleCall: session.assign(({ context, event }) => {
    const approved: ToolCall = { id: askingCall(context).id, effect: "unknown", isApproved: true };
    const later = runOf(context).pendingCalls.slice(1);
    return withRun(context, {
      hasAsked: true,
      pendingCalls: statusAfter(event) === "approved" ? [approved, ...later] : later,
    });
  }),

  forgetPendingCalls: session.assign(({ context }) => withRun(context, { pendingCalls: [] })),

  /** A wait can last a day, and a review or a mute that was switched on meanwhile must hold for what follows. */
  tighten: session.assign(({ context, event }) => {
    assertEvent(event, "slot.granted");
    const { reviewed, muted } = event;
    const { lead, hasAsked } = runOf(context);
    if (!reviewed && !muted && !hasAsked) return {};
    return withRun(context, {
      hasAsked: undefined,
      lead: { ...lead, ...(reviewed && { reviewed }), ...(muted && { muted }) },
    });
  }),

  tellWaiting: session.emit(({ context }) => ({ type: "tellWaiting", toldThrough: context.toldOfApproval ?? 0 })),
  markToldOfApproval: session.assign(({ context }) => ({ toldOfApproval: newestId(context) })),
};
