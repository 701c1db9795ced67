import { withDeadline } from "../deadlines.ts";
import type { Verdict } from "../fate.ts";
import type { DropPolicy } from "../settings.ts";
import { type Input, messagesOf, type Overflow, type SessionContext } from "./context.ts";
import type { WriteEffect } from "./events.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";

export function decide(inputs: readonly Input[], verdict: Verdict): WriteEffect {
  return { type: "decide", messages: messagesOf(inputs), verdict };
}

/** The same conversation and the same tools: only then may two inputs share a turn. */
export function sameAudience(a: Pick<Input, "source" | "permissions">, b: Input): boolean {
  return a.source === b.source && a.permissions === b.permissions;
}

function interrupts(input: Input | undefined): boolean {
  return input?.kind === "request" && input.queue.mode === "interrupt";
}

function overflows(policy: DropPolicy): (args: GuardArgs) => boolean {
  return ({ context: { arrivals, queue } }) => {
    const settings = arrivals[0]?.queue;
    return settings?.drop === policy && queue.length >= settings.cap;
  };
}

function dropped(reason: string): Verdict {
  return { fate: "dropped", reason: `the queue was full, so ${reason}`, key: "messages.queue.cap" };
}

/** Adds a line for `input`, keeping the latest `cap` lines of its audience and the latest `cap` audiences. */
function summarize(overflow: Overflow[], input: Input, cap: number): Overflow[] {
  const known = overflow.find((entry) => sameAudience(entry, input));
  const entry: Overflow = {
    source: input.source,
    permissions: input.permissions,
    lines: [...(known?.lines ?? []), input.messages].slice(-cap),
    count: (known?.count ?? 0) + 1,
  };
  return [...overflow.filter((other) => other !== known), entry].slice(-cap);
}

const arrival = (context: SessionContext): Input[] => context.arrivals.slice(0, 1);
const oldest = (context: SessionContext): Input[] => context.queue.slice(0, 1);

export const queueGuards = {
  hasArrival: ({ context }) => context.arrivals.length > 0,
  arrivalIsUnaddressed: ({ context }) => context.arrivals[0]?.kind === "unaddressed",
  arrivalWantsTurn: ({ context }) => context.arrivals[0] !== undefined && context.arrivals[0].kind !== "unaddressed",
  arrivalInterrupts: ({ context }) => interrupts(context.arrivals[0]),
  overflowNew: overflows("new"),
  overflowOld: overflows("old"),
  overflowSummarize: overflows("summarize"),
  interruptIsWaiting: ({ context }) => interrupts(context.queue[0]),
  queueIsEmpty: ({ context }) => context.queue.length === 0,
  quietHasElapsed: ({ context }) => context.deadlines.quiet === undefined,
} satisfies Guards;

export const queueActions = {
  keepAsHistory: session.emit(({ context }) => ({ type: "keepAsHistory", messages: messagesOf(arrival(context)) })),

  noteQueued: session.emit(({ context }) => {
    const reason = `waiting in ${context.arrivals[0]?.queue.mode} mode`;
    return decide(arrival(context), { fate: "queued", reason, key: "messages.queue.mode" });
  }),
  noteSuperseded: session.emit(({ context }) =>
    decide(context.queue, { fate: "stopped", reason: "a newer message interrupted", key: "messages.queue.mode" }),
  ),
  noteRejected: session.emit(({ context }) => decide(arrival(context), dropped("it was turned away"))),
  noteDiscarded: session.emit(({ context }) => decide(oldest(context), dropped("it made room for a newer one"))),
  noteSummarized: session.emit(({ context }) => decide(oldest(context), dropped("the model gets one line about it"))),

  enqueue: session.assign(({ context, event }) => {
    const windowMs = context.arrivals[0]?.queue.debounceMs ?? 0;
    return {
      arrivals: context.arrivals.slice(1),
      queue: [...context.queue, ...arrival(context)],
      deadlines: withDeadline(context.deadlines, "quiet", windowMs > 0 ? event.at + windowMs : undefined),
    };
  }),
  replaceQueue: session.assign(({ context }) => ({
    arrivals: context.arrivals.slice(1),
    queue: arrival(context),
    overflow: [],
    deadlines: withDeadline(context.deadlines, "quiet", undefined),
  })),
  forgetArrival: session.assign(({ context }) => ({ arrivals: context.arrivals.slice(1) })),
  forgetOldest: session.assign(({ context }) => ({ queue: context.queue.slice(1) })),
  summarizeOldest: session.assign(({ context }) => {
    const input = context.queue[0];
    const cap = context.arrivals[0]?.queue.cap ?? 1;
    return input ? { overflow: summarize(context.overflow, input, cap) } : {};
  }),
  endQuiet: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "quiet", undefined) })),
};
