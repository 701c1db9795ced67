import { assertEvent } from "xstate";
import { withDeadline } from "../deadlines.ts";
import { type Batch, type Input, type SessionContext } from "./context.ts";
import { decide } from "./queue.ts";
import { type Guards, session } from "./setup.ts";

/** A batch is released at most this many windows after its first message. */
const MAX_WINDOWS = 5;

/** The reply answers the newest message. One mention addresses the whole batch, so the newest request's settings win. */
function merge(older: Input, newer: Input): Input {
  const settings = older.kind === "request" && newer.kind !== "request" ? older : newer;
  const ownThinking = newer.ownThinking ?? older.ownThinking;
  return {
    ...settings,
    ...(ownThinking && { ownThinking }),
    id: newer.id,
    messages: [...older.messages, ...newer.messages],
  };
}

export function withBatches(context: SessionContext, batches: Batch[]): Pick<SessionContext, "batches" | "deadlines"> {
  const due = batches.length > 0 ? Math.min(...batches.map((batch) => batch.dueAt)) : undefined;
  return { batches, deadlines: withDeadline(context.deadlines, "debounce", due) };
}

function release(context: SessionContext, isReleased: (batch: Batch) => boolean): Partial<SessionContext> {
  const released = context.batches.filter(isReleased).map((batch) => batch.input);
  const kept = context.batches.filter((batch) => !isReleased(batch));
  return { arrivals: [...context.arrivals, ...released], ...withBatches(context, kept) };
}

export const debounceGuards = {
  asksToBeHeld: ({ event }) => event.type === "message" && event.hold !== undefined,
  continuesBatch: ({ context, event }) =>
    event.type === "message" &&
    !event.isCommand &&
    context.batches.some(({ sender, takesNext }) => takesNext && sender === event.sender),
  holdsMessages: ({ context }) => context.batches.length > 0,
  holdsNothing: ({ context }) => context.batches.length === 0,
} satisfies Guards;

export const debounceActions = {
  /** For the last part of what the platform split. */
  completeBatch: session.assign(({ context, event }) => {
    assertEvent(event, "message");
    const isOpen = (batch: Batch): boolean => batch.sender === event.sender;
    const joined = (batch: Batch): Batch =>
      isOpen(batch) ? { ...batch, input: merge(batch.input, event.input) } : batch;
    return release({ ...context, batches: context.batches.map(joined) }, isOpen);
  }),

  /** Releases the sender's open batch ahead of a message that does not join it. */
  flushSender: session.assign(({ context, event }) => {
    assertEvent(event, "message");
    return release(context, (batch) => batch.sender === event.sender && batch.group !== event.hold?.group);
  }),

  arrive: session.assign(({ context, event }) => {
    assertEvent(event, "message");
    return { arrivals: [...context.arrivals, event.input] };
  }),

  hold: session.assign(({ context, event }) => {
    assertEvent(event, "message");
    const { sender, input, at, hold } = event;
    if (!hold) return {};
    const open = context.batches.find((batch) => batch.sender === sender);
    const firstAt = open?.firstAt ?? at;
    const batch: Batch = {
      sender,
      group: hold.group,
      input: open ? merge(open.input, input) : input,
      firstAt,
      dueAt: Math.min(at + hold.windowMs, firstAt + MAX_WINDOWS * hold.windowMs),
      ...(hold.takesNext && { takesNext: true }),
    };
    return withBatches(context, [...context.batches.filter((other) => other !== open), batch]);
  }),

  noteHeld: session.emit(({ event }) => {
    assertEvent(event, "message");
    const verdict = {
      fate: "debouncing",
      reason: "held in case more follow",
      key: event.hold?.key,
    } as const;
    return decide([event.input], verdict);
  }),

  flushDue: session.assign(({ context, event }) => {
    assertEvent(event, "timer.debounce");
    return release(context, (batch) => batch.dueAt <= event.due);
  }),
};
