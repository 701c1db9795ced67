import { withDeadline } from "../deadlines.ts";
import type { Verdict } from "../fate.ts";
import { type Input, isTakenOver, messagesOf, type SessionContext, type Waiting } from "./context.ts";
import type { Decide } from "./events.ts";
import { type Guards, session } from "./setup.ts";

/** The quiet window ends at most this many windows after the oldest waiting message came. */
const MAX_WINDOWS = 4;

export const INTERRUPTED: Verdict = {
  fate: "stopped",
  reason: "a newer message interrupted",
  key: "messages.queue.mode",
};

export function decide(inputs: readonly Input[], verdict: Verdict, stoppedBy?: string): Decide {
  return { type: "decide", messages: messagesOf(inputs), verdict, ...(stoppedBy !== undefined && { stoppedBy }) };
}

/** The same conversation and the same tools: only then may two inputs share a turn. */
export function sameAudience(a: Pick<Input, "source" | "permissions">, b: Input): boolean {
  return a.source === b.source && a.permissions === b.permissions;
}

function interrupts(input: Input | undefined): boolean {
  return input?.kind === "request" && input.queue.mode === "interrupt";
}

/** The senders who have something waiting, in the order of their turns. */
function lineOf({ senders = [], queue }: SessionContext): string[] {
  const waiting = new Set(queue.map(({ sender }) => sender));
  return senders.filter((sender) => waiting.has(sender));
}

/** The oldest message of the sender whose turn it is. */
export function nextInLine(context: SessionContext): Waiting | undefined {
  const [oldest] = context.queue;
  if (oldest?.sender === undefined || interrupts(oldest)) return oldest;
  const [sender] = lineOf(context);
  return context.queue.find((input) => input.sender === sender) ?? oldest;
}

function withSender(line: string[], sender: string | undefined): string[] | undefined {
  if (sender !== undefined && !line.includes(sender)) return [...line, sender];
  return line.length > 0 ? line : undefined;
}

function quietUntil(queue: Waiting[], at: number, windowMs: number): number | undefined {
  const oldestAt = queue.find(({ queuedAt }) => queuedAt !== undefined)?.queuedAt ?? at;
  const due = Math.min(at + windowMs, oldestAt + MAX_WINDOWS * windowMs);
  return windowMs > 0 && due > at ? due : undefined;
}

const typed = (inputs: readonly Waiting[]): Waiting[] => inputs.filter(({ origin }) => !origin);

const arrival = (context: SessionContext): Input[] => context.arrivals.slice(0, 1);

export const queueGuards = {
  hasArrival: ({ context }) => context.arrivals.length > 0,
  arrivalIsUnaddressed: ({ context }) => context.arrivals[0]?.kind === "unaddressed",
  arrivalWantsTurn: ({ context }) => {
    const [input] = context.arrivals;
    return input !== undefined && input.kind !== "unaddressed" && !isTakenOver(context, input);
  },
  arrivalInterrupts: ({ context }) => interrupts(context.arrivals[0]),
  interruptIsWaiting: ({ context }) => interrupts(context.queue[0]) && !context.run?.lead.origin,
  nothingWaits: ({ context }) => context.queue.length === 0 && !context.backlog,
  quietHasElapsed: ({ context }) => context.queue.length > 0 && context.deadlines.quiet === undefined,
} satisfies Guards;

export const queueActions = {
  keepAsHistory: session.emit(({ context }) => ({ type: "keepAsHistory", messages: messagesOf(arrival(context)) })),

  noteQueued: session.emit(({ context }) => {
    const reason = `waiting in ${context.arrivals[0]?.queue.mode} mode`;
    return decide(arrival(context), { fate: "queued", reason, key: "messages.queue.mode" });
  }),
  noteSuperseded: session.emit(({ context }) => decide(typed(context.queue), INTERRUPTED, context.arrivals[0]?.source)),

  enqueue: session.assign(({ context, event }) => {
    const [input, ...arrivals] = context.arrivals;
    if (!input) return {};
    // What comes from the backlog has waited already.
    const windowMs = "fromBacklog" in event ? 0 : input.queue.debounceMs;
    // The window is for people who may still be typing.
    const quiet = input.origin ? context.deadlines.quiet : quietUntil(context.queue, event.at, windowMs);
    return {
      arrivals,
      queue: [...context.queue, input.sender === undefined ? input : { ...input, queuedAt: event.at }],
      senders: withSender(lineOf(context), input.sender),
      deadlines: withDeadline(context.deadlines, "quiet", quiet),
    };
  }),
  replaceQueue: session.assign(({ context }) => {
    const queue = [...arrival(context), ...context.queue.filter(({ origin }) => origin)];
    return {
      arrivals: context.arrivals.slice(1),
      queue,
      senders: queue.reduce<string[] | undefined>((line, { sender }) => withSender(line ?? [], sender), undefined),
      overflow: [],
      deadlines: withDeadline(context.deadlines, "quiet", undefined),
    };
  }),
  forgetArrival: session.assign(({ context }) => ({ arrivals: context.arrivals.slice(1) })),
  endQuiet: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "quiet", undefined) })),

  /** Those whom the run has served go behind everyone else who waits. */
  forgetRun: session.assign(({ context }) => {
    const served = new Set(context.run?.inputs.map(({ sender }) => sender));
    const line = lineOf(context).sort((a, b) => Number(served.has(a)) - Number(served.has(b)));
    return {
      run: null,
      senders: line.length > 0 ? line : undefined,
      deadlines: withDeadline(context.deadlines, "run", undefined),
    };
  }),
  forgetSenders: session.assign({ senders: undefined, toldThrough: undefined, toldOfApproval: undefined }),
};
