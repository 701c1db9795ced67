import { assertEvent } from "xstate";
import { withDeadline } from "../deadlines.ts";
import {
  chatOf,
  type Input,
  isTakenOver,
  messagesOf,
  type Overflow,
  runOf,
  type SessionContext,
  type Takeover,
} from "./context.ts";
import { withBatches } from "./debounce.ts";
import { hookGuards } from "./hooks.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { speechGuards } from "./speech.ts";
import { closeCalls, isRunningCall } from "./steps.ts";

// A takeover is of one chat. The session's other chats go on as usual, so it stands beside whatever state they need.

function withTakeovers(
  { deadlines }: Pick<SessionContext, "deadlines">,
  takeovers: Takeover[],
): Pick<SessionContext, "takeovers" | "deadlines"> {
  const due = takeovers.reduce((first, { lapsesAt = Infinity }) => Math.min(first, lapsesAt), Infinity);
  return {
    takeovers: takeovers.length > 0 ? takeovers : undefined,
    deadlines: withDeadline(deadlines, "takeover", due < Infinity ? due : undefined),
  };
}

function startingAt(at: number, { chat, task, lapseMs }: Takeover): Takeover {
  return { chat, task, lapseMs, ...(lapseMs > 0 && { lapsesAt: at + lapseMs }) };
}

/** The takeover that the event begins: an operator's, or one that the model asks for. */
function begunBy({ context, event }: GuardArgs): Takeover {
  assertEvent(event, ["takeover", "tool.finished"]);
  if (event.type === "takeover") return startingAt(event.at, event);
  return startingAt(event.at, { task: "", lapseMs: 0, ...event.handoff, chat: chatOf(runOf(context).lead) });
}

function endedBy({ context: { takeovers = [] }, event }: GuardArgs): Takeover[] {
  assertEvent(event, ["release", "timer.takeover"]);
  return takeovers.filter(({ chat, lapsesAt = Infinity }) =>
    event.type === "release" ? chat === event.chat : lapsesAt <= event.due,
  );
}

/** What is being debounced goes too, or a quick release would have the model answer it after the person. */
function forPerson(context: SessionContext): Input[] {
  const { queue, batches, arrivals } = context;
  return [...queue, ...batches.map(({ input }) => input), ...arrivals].filter((input) => isTakenOver(context, input));
}

/** What overflowed in those chats has yet to be mentioned to the model, which would take it for unanswered. */
function overflowForPerson(context: SessionContext): Overflow[] {
  const { overflow, takeovers = [] } = context;
  const sources = new Set([...takeovers.map(({ chat }) => chat), ...forPerson(context).map(({ source }) => source)]);
  return overflow.filter(({ source }) => sources.has(source));
}

function markOwed({ takeovers }: SessionContext, inputs: Input[]): Pick<SessionContext, "takeovers"> {
  // A turn that no person asked for has its origin for a sender.
  const isOwed = ({ kind, origin, sender }: Input): boolean => kind === "request" && (!origin || sender !== origin);
  const chats = new Set(inputs.filter(isOwed).map(chatOf));
  return { takeovers: takeovers?.map((one) => (chats.has(one.chat) ? { ...one, isOwed: true } : one)) };
}

const namesTakenChat = ({ context, event }: GuardArgs): boolean =>
  "chat" in event && context.takeovers?.some(({ chat }) => chat === event.chat) === true;

export const takeoverGuards = {
  namesTakenChat,
  namesFreeChat: (args) => !namesTakenChat(args),
  /** A recording is still transcribed, so that the person and later the model can read it. Hooks see it too. */
  goesToPerson: (args) =>
    args.event.type === "message" &&
    isTakenOver(args.context, args.event.input) &&
    !hookGuards.waitsForCheck(args) &&
    !speechGuards.waitsForTranscript(args),
  someAreForPerson: ({ context }) =>
    context.takeovers !== undefined && forPerson(context).length + overflowForPerson(context).length > 0,
  runIsTakenOver: ({ context }) => isTakenOver(context, context.run?.lead),
  handsOff: (args) => "handoff" in args.event && args.event.handoff !== undefined && isRunningCall(args),
  hasTakeovers: ({ context }) => context.takeovers !== undefined,
} satisfies Guards;

export const takeoverActions = {
  beginTakeover: session.emit((args) => {
    const { context, event } = args;
    const takeover = begunBy(args);
    return event.type === "takeover"
      ? { type: "beginTakeover", takeover, messageId: event.messageId }
      : { type: "beginTakeover", takeover, messageId: runOf(context).lead.id, byModel: true };
  }),
  addTakeover: session.assign((args) =>
    withTakeovers(args.context, [...(args.context.takeovers ?? []), begunBy(args)]),
  ),
  renewTakeover: session.assign(({ context, event }) => {
    assertEvent(event, "takeover.renewed");
    const renewed = ({ isOwed, ...takeover }: Takeover): Takeover => ({
      ...startingAt(event.at, { ...takeover, lapseMs: event.lapseMs ?? takeover.lapseMs }),
      ...(isOwed && !event.hasReplied && { isOwed }),
    });
    const takeovers = context.takeovers?.map((one) => (one.chat === event.chat ? renewed(one) : one));
    return withTakeovers(context, takeovers ?? []);
  }),
  restoreTakeovers: session.assign(({ context, event }) => {
    assertEvent(event, "tasks.restored");
    return withTakeovers(
      context,
      event.takeovers.map((takeover) => startingAt(event.at, takeover)),
    );
  }),

  endTakeover: session.emit((args) => ({
    type: "endTakeover",
    takeovers: endedBy(args),
    status: args.event.type === "release" ? "released" : "lapsed",
  })),
  forgetTakeover: session.assign((args) => {
    const ended = endedBy(args);
    return withTakeovers(args.context, args.context.takeovers?.filter((one) => !ended.includes(one)) ?? []);
  }),

  keepForPerson: session.emit(({ context }) => ({
    type: "keepForPerson",
    messages: [
      ...overflowForPerson(context).flatMap(({ lines }) => lines.flat()),
      ...messagesOf(forPerson(context)),
    ].sort((a, b) => a - b),
  })),
  forgetKept: session.assign(({ context }) => {
    const kept = overflowForPerson(context);
    return {
      ...markOwed(context, forPerson(context)),
      ...withBatches(
        context,
        context.batches.filter(({ input }) => !isTakenOver(context, input)),
      ),
      overflow: context.overflow.filter((entry) => !kept.includes(entry)),
      queue: context.queue.filter((input) => !isTakenOver(context, input)),
      arrivals: context.arrivals.filter((input) => !isTakenOver(context, input)),
    };
  }),

  leaveRunToPerson: session.emit(({ context }) => ({
    type: "keepForPerson",
    messages: messagesOf(runOf(context).inputs),
  })),
  markRunOwed: session.assign(({ context }) => markOwed(context, runOf(context).inputs)),
  markTakenOver: session.emit(({ context }) => ({ type: "cutShort", lead: runOf(context).lead.id, why: "takenOver" })),
  closeLaterCalls: session.emit(({ context }) => closeCalls(context, runOf(context).pendingCalls, "takenOver")),
};
