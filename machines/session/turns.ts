import {
  hasBeenSteered,
  type Input,
  messagesOf,
  type Run,
  runOf,
  type SessionContext,
  type Waiting,
  withRun,
} from "./context.ts";
import type { WriteEffect } from "./events.ts";
import { budgetFor, runIsOverBudget } from "./payers.ts";
import { decide, nextInLine, sameAudience } from "./queue.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";

function compatible(a: Input, b: Input): boolean {
  const sameModel = a.model === b.model && (b.ownThinking === undefined || b.ownThinking === a.ownThinking);
  const sameReplies = a.visibleReplies === b.visibleReplies && a.reviewed === b.reviewed;
  return sameAudience(a, b) && a.kind === b.kind && sameReplies && sameModel;
}

/** The next in line, and in `collect` mode whatever may join it without overtaking a message of its own sender. */
function nextTurn(context: SessionContext): Waiting[] {
  const head = nextInLine(context);
  if (head?.queue.mode !== "collect" || head.kind === "compact") return head ? [head] : [];
  const turn: Waiting[] = [];
  const passedOver = new Set<string | undefined>();
  for (const input of context.queue) {
    if (input.source !== head.source || passedOver.has(input.sender)) continue;
    // The newest input gives the turn its settings, so compatibility is checked both ways.
    if (input.queue.mode === "collect" && compatible(head, input) && compatible(input, head)) turn.push(input);
    else if (turn.includes(head)) break;
    else passedOver.add(input.sender);
  }
  return turn;
}

/**
 * A held-over message waits for its own turn, unless a newer steer would overtake it. Then both steer. A run that has
 * been steered takes no more while somebody else waits for the session.
 */
function steersOf({ run, queue }: SessionContext): Waiting[] {
  if (run?.purpose !== "turn" || run.lead.kind !== "request") return [];
  // A message that joined a failing run would be given up at that run's time, and not at its own.
  if (run.outage) return [];
  const { lead } = run;
  const steers = (input: Input): boolean => input.queue.mode === "steer" && compatible(lead, input);
  const waitsForRun = (input: Input): boolean =>
    input.sender !== undefined &&
    input.kind !== "room_event" &&
    (input.source !== lead.source || (input.sender !== lead.sender && !steers(input)));
  if (hasBeenSteered(run) && queue.some(waitsForRun)) return [];
  return queue.some((input) => !input.heldOver && steers(input)) ? queue.filter(steers) : [];
}

/** With no budget left for it or for the run, a message waits for a turn of its own, and is judged there. */
const paidSteers = (args: GuardArgs): Waiting[] =>
  runIsOverBudget(args) ? [] : steersOf(args.context).filter((input) => !budgetFor(args, input));

/** A call that a person has approved is made first, since a steer would skip it. */
export function steerIsReady(args: GuardArgs): boolean {
  const { context } = args;
  if (context.run?.pendingCalls[0]?.isApproved) return false;
  return context.deadlines.quiet === undefined && paidSteers(args).length > 0;
}

export function newRun(lead: Input, purpose: Run["purpose"], inputs: Input[]): Run {
  const progress = { steps: 0, model: 0, failures: 0, compactions: 0, replied: false };
  return { lead, purpose, inputs, ...progress, pendingCalls: [], runningCalls: [], sourceReplies: [] };
}

function runFor(inputs: Input[]): Run | null {
  const lead = inputs.at(-1);
  return lead ? newRun(lead, lead.kind === "compact" ? "compact" : "turn", inputs) : null;
}

function recordInputs(context: SessionContext, as: "turn" | "steer", inputs: Input[]): WriteEffect {
  const { lead } = runOf(context);
  const overflow = context.overflow.find((entry) => sameAudience(entry, lead));
  return { type: "recordInputs", lead: lead.id, as, inputs, ...(overflow && { overflow }) };
}

export const turnGuards = {
  isTurn: ({ context }) => context.run?.purpose === "turn",
  hasSteers: ({ context }) => steersOf(context).length > 0,
  hasNoSteers: ({ context }) => steersOf(context).length === 0,
  steerIsReady,
} satisfies Guards;

export const turnActions = {
  takeArrival: session.assign(({ context }) => ({
    run: runFor(context.arrivals.slice(0, 1)),
    arrivals: context.arrivals.slice(1),
  })),

  takeNextTurn: session.assign(({ context }) => {
    const inputs = nextTurn(context);
    const rest = context.queue.filter((input) => !inputs.includes(input));
    return { run: runFor(inputs), queue: rest.map((input): Waiting => ({ ...input, heldOver: true })) };
  }),

  recordTurn: session.emit(({ context }) => recordInputs(context, "turn", runOf(context).inputs)),
  noteMerged: session.emit(({ context }) => {
    const { lead, inputs } = runOf(context);
    const messages = messagesOf(inputs).filter((id) => id !== lead.id);
    return {
      type: "decide",
      messages,
      verdict: { fate: "merged", reason: "joined a later message's turn", into: lead.id },
    };
  }),
  noteRunning: session.emit(({ context }) => ({
    type: "decide",
    messages: [runOf(context).lead.id],
    verdict: { fate: "running", reason: "its run began" },
  })),

  recordSteers: session.emit((args) => recordInputs(args.context, "steer", paidSteers(args))),
  noteSteered: session.emit((args) => {
    const into = runOf(args.context).lead.id;
    return decide(paidSteers(args), {
      fate: "steered",
      reason: "joined the active run",
      key: "messages.queue.mode",
      into,
    });
  }),
  takeSteers: session.assign((args) => {
    const { context } = args;
    const steers = paidSteers(args);
    return {
      ...withRun(context, { inputs: [...runOf(context).inputs, ...steers], steps: 0, pendingCalls: [] }),
      queue: context.queue.filter((input) => !steers.includes(input)),
    };
  }),

  forgetOverflow: session.assign(({ context }) => ({
    overflow: context.overflow.filter((entry) => !sameAudience(entry, runOf(context).lead)),
  })),
};
