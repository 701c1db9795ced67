import { assertEvent } from "xstate";
import { isDue, withDeadline } from "../deadlines.ts";
import type { Verdict } from "../fate.ts";
import { type Input, isOwedAnswer, type SessionContext } from "./context.ts";
import { decide } from "./queue.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";

// A snapshot is stored whole at each event, so one that held every waiting message would make a backlog cost its square.

/** How many conversations wait in the snapshot. Later messages wait in storage, in order of arrival. */
const MAX_CONVERSATIONS = 32;
/** How many messages wait in one session, there and in storage. */
const MAX_WAITING = 20_000;
/** How many messages wait in the snapshot for transcripts. */
const MAX_UNHEARD = 64;
const READ_AT_ONCE = 16;

function conversationsIn({ queue, batches, unheard = [] }: SessionContext): Set<string> {
  return new Set([...queue, ...unheard, ...batches.map(({ input }) => input)].map(({ source }) => source));
}

const hasManyUnheard = ({ unheard }: SessionContext): boolean => (unheard?.length ?? 0) >= MAX_UNHEARD;
const hasRoom = (context: SessionContext): boolean =>
  conversationsIn(context).size < MAX_CONVERSATIONS && !hasManyUnheard(context);

function newInput({ event }: GuardArgs): Input | undefined {
  if (event.type !== "message" || event.fromBacklog || event.wasUnheard) return undefined;
  return event.input.sender === undefined ? undefined : event.input;
}

export function withoutBacklog({ deadlines }: SessionContext): Pick<SessionContext, "backlog" | "deadlines"> {
  return { backlog: undefined, deadlines: withDeadline(deadlines, "backlog", undefined) };
}

export const backlogGuards = {
  sessionIsFull: (args) => {
    const { queue, backlog, unheard } = args.context;
    return newInput(args) !== undefined && queue.length + (unheard?.length ?? 0) + (backlog?.count ?? 0) >= MAX_WAITING;
  },
  joinsBacklog: (args) => {
    const { context } = args;
    const input = newInput(args);
    if (!input || context.backlog) return input !== undefined;
    if (hasManyUnheard(context) && context.unheard?.some(({ source }) => source === input.source)) return true;
    const conversations = conversationsIn(context);
    return conversations.size >= MAX_CONVERSATIONS && !conversations.has(input.source);
  },
  hasBacklog: ({ context }) => context.backlog !== undefined,
  backlogCanMove: ({ context }) =>
    context.backlog !== undefined && context.deadlines.backlog === undefined && hasRoom(context),
  readIsDue: ({ context, event }) => isDue(context.deadlines, event) && hasRoom(context),
} satisfies Guards;

export const backlogActions = {
  noteTurnedAway: session.emit(({ event }) => {
    assertEvent(event, "message");
    const reason = `its session already had ${MAX_WAITING} messages waiting`;
    const verdict: Verdict = { fate: "dropped", reason, ...(isOwedAnswer(event.input) && { retryable: true }) };
    return { ...decide([event.input], verdict), owed: [event.input.id] };
  }),

  noteInBacklog: session.emit(({ event }) => {
    assertEvent(event, "message");
    const reason = "waiting behind other conversations of its session";
    return decide([event.input], { fate: "queued", reason, key: "session.dmScope", inBacklog: true });
  }),
  addToBacklog: session.assign(({ context: { backlog }, event }) => {
    assertEvent(event, "message");
    return { backlog: { count: (backlog?.count ?? 0) + 1, lastId: Math.max(backlog?.lastId ?? 0, event.input.id) } };
  }),

  /** A timer, so that each read is a decision of its own, and one that a restart does not lose. */
  scheduleRead: session.assign(({ context, event }) => ({
    deadlines: withDeadline(context.deadlines, "backlog", event.at),
  })),
  cancelRead: session.assign(({ context }) => ({ deadlines: withDeadline(context.deadlines, "backlog", undefined) })),
  readBacklog: session.emit({ type: "readBacklog", count: READ_AT_ONCE }),
  shrinkBacklog: session.assign(({ context: { backlog } }) => ({
    backlog: backlog && backlog.count > READ_AT_ONCE ? { ...backlog, count: backlog.count - READ_AT_ONCE } : undefined,
  })),
};
