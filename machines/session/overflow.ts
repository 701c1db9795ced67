import type { DropPolicy } from "../settings.ts";
import type { Input, Overflow, SessionContext, Waiting } from "./context.ts";
import type { Decide } from "./events.ts";
import { decide, sameAudience } from "./queue.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";

/** What the arrival's cap counts. */
function rivalsOf({ queue }: SessionContext, arrival: Input): Waiting[] {
  return arrival.sender === undefined ? queue : queue.filter(({ source }) => source === arrival.source);
}

function overflows(policy: DropPolicy): (args: GuardArgs) => boolean {
  return ({ context }) => {
    const [arrival] = context.arrivals;
    return arrival?.queue.drop === policy && rivalsOf(context, arrival).length >= arrival.queue.cap;
  };
}

/** The input that has to go: the newest or the oldest of the sender with the most, counting the arrival. */
function excessOf(context: SessionContext): Waiting {
  const [arrival] = context.arrivals;
  if (!arrival) throw new Error("Nothing has arrived");
  const inputs = [...rivalsOf(context, arrival), arrival];
  const counts = new Map<string | undefined, number>();
  for (const { sender } of inputs) counts.set(sender, (counts.get(sender) ?? 0) + 1);
  const most = Math.max(...counts.values());
  const heaviest = inputs.filter(({ sender }) => counts.get(sender) === most);
  if (arrival.queue.drop === "new") heaviest.reverse();
  // Where everyone has just one, chatter goes before a request.
  return heaviest.find(({ kind }) => most === 1 && kind === "room_event") ?? heaviest[0] ?? arrival;
}

function othersThan(excess: Input, { arrivals, queue }: SessionContext): Input[] {
  return [...queue, ...arrivals.slice(0, 1)].filter((input) => input !== excess);
}

/** Its sender addressed the bot, and no answer will reach them for anything else. */
function isOwedNotice(excess: Input, context: SessionContext): boolean {
  const others = [...othersThan(excess, context), ...(context.run?.inputs ?? [])];
  const isSendersOwn = ({ sender, source, kind }: Input): boolean =>
    sender === excess.sender && source === excess.source && kind !== "room_event";
  return excess.kind !== "room_event" && excess.sender !== undefined && !others.some(isSendersOwn);
}

function noteDropped(context: SessionContext, reason: string, owed?: number[]): Decide {
  const excess = excessOf(context);
  const verdict = { fate: "dropped", reason: `the queue was full, so ${reason}`, key: "messages.queue.cap" } as const;
  return {
    ...decide([excess], excess.kind === "room_event" ? verdict : { ...verdict, retryable: true }),
    owed: owed ?? (isOwedNotice(excess, context) ? [excess.id] : []),
  };
}

/**
 * Adds a line for the excess, and keeps the latest `cap` lines of its audience. Of the audiences that have nothing
 * waiting, it keeps the latest `cap`. `untold` are owed a notice, as no line of theirs is on its way to the model.
 */
function summarize(context: SessionContext): { overflow: Overflow[]; untold: number[] } {
  const excess = excessOf(context);
  const others = othersThan(excess, context);
  const cap = context.arrivals[0]?.queue.cap ?? 1;
  const known = context.overflow.find((entry) => sameAudience(entry, excess));
  const lines = [...(known?.lines ?? []), excess.messages].slice(-cap);
  const hasTurn = (audience: Pick<Input, "source" | "permissions">): boolean =>
    others.some((input) => input.sender !== undefined && sameAudience(audience, input));
  const candidates = [...(known?.owed ?? []), ...(isOwedNotice(excess, context) ? [excess.id] : [])];
  const owed = hasTurn(excess) ? candidates.filter((id) => lines.some((line) => line.includes(id))) : [];

  const { source, permissions } = excess;
  const entry = { source, permissions, lines, count: (known?.count ?? 0) + 1, ...(owed.length > 0 && { owed }) };
  const entries = [...context.overflow.filter((other) => other !== known), entry];
  return {
    overflow: entries.filter((other, index) => index >= entries.length - cap || hasTurn(other)),
    untold: candidates.filter((id) => !owed.includes(id)),
  };
}

export const overflowGuards = {
  overflowNew: overflows("new"),
  overflowOld: overflows("old"),
  overflowSummarize: overflows("summarize"),
} satisfies Guards;

export const overflowActions = {
  noteRejected: session.emit(({ context }) => noteDropped(context, "it was turned away")),
  noteDiscarded: session.emit(({ context }) => noteDropped(context, "it made room for a newer one")),
  noteSummarized: session.emit(({ context }) =>
    noteDropped(context, "the model gets one line about it", summarize(context).untold),
  ),
  summarizeExcess: session.assign(({ context }) => ({ overflow: summarize(context).overflow })),

  forgetExcess: session.assign(({ context }) => {
    const excess = excessOf(context);
    const queue = context.queue.filter((input) => input !== excess);
    const [oldest] = queue;
    // Or a flood, which keeps pushing the oldest out, would keep the quiet window open.
    if (oldest && excess === context.queue[0] && excess.queuedAt !== undefined)
      queue[0] = { ...oldest, queuedAt: excess.queuedAt };
    return { queue, arrivals: context.arrivals.filter((input) => input !== excess) };
  }),
};
