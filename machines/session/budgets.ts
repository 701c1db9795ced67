import type { Verdict } from "../fate.ts";
import { type Input, isTakenOver, messagesOf, runOf } from "./context.ts";
import type { SpentBudget } from "./events.ts";
import { budgetFor, holdsFor, runIsOverBudget } from "./payers.ts";
import { decide } from "./queue.ts";
import { postsAutomatically } from "./replies.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { isCurrent } from "./steps.ts";

interface Refusal {
  budget: SpentBudget;
  refused: Input[];
  /** The inputs of the same run whose senders that budget does not hold for. */
  rest: Input[];
}

/** What an event turns away: its message, or else the run's inputs. The budget of whoever pays comes first. */
function refusalOf(args: GuardArgs): Refusal {
  const inputs = args.event.type === "message" ? [args.event.input] : runOf(args.context).inputs;
  const budget = inputs.map((input) => budgetFor(args, input)).findLast(Boolean);
  if (!budget) throw new Error("No budget is spent");
  const refused = inputs.filter((input) => holdsFor(budget, input));
  return { budget, refused, rest: inputs.filter((input) => !refused.includes(input)) };
}

export const periodOf = ({ key }: SpentBudget): string => (key.endsWith("PerMonth") ? "this month" : "today");

function verdictOf(budget: SpentBudget): Verdict {
  const { key, sender } = budget;
  const whose = sender !== undefined ? "the sender's" : key.startsWith("budgets.agent.") ? "the agent's" : "the total";
  return { fate: "refused", reason: `${whose} budget for ${periodOf(budget)} is spent`, key };
}

export const budgetGuards = {
  /** One for a person costs nothing, though it may wait for a hook or a transcript first. */
  messageIsOverBudget: (args) =>
    args.event.type === "message" &&
    budgetFor(args, args.event.input) !== undefined &&
    !isTakenOver(args.context, args.event.input),
  /** The model has seen none of it yet. */
  newTurnIsOverBudget: (args) => {
    const { purpose, inputs } = runOf(args.context);
    return purpose !== "recovery" && inputs.some((input) => budgetFor(args, input));
  },
  runIsOverBudget,
  resultIsOverBudget: (args) => isCurrent(args) && runIsOverBudget(args),
  /** It has answered with the message tool, and its final would have been private. */
  hasRepliedOverBudget: (args) => {
    const { replied, lead } = runOf(args.context);
    return replied && !postsAutomatically(lead) && runIsOverBudget(args);
  },
} satisfies Guards;

export const budgetActions = {
  noteOverBudget: session.emit((args) => {
    const { refused, budget } = refusalOf(args);
    return decide(refused, verdictOf(budget));
  }),
  tellOverBudget: session.emit((args) => {
    const { refused, budget } = refusalOf(args);
    return { type: "tellOverBudget", messages: messagesOf(refused), budget };
  }),
  requeueRest: session.assign((args) => ({ queue: [...refusalOf(args).rest, ...args.context.queue] })),
  /** Going on at their cost would let the one who spoke last spend their budgets. */
  stopRest: session.emit((args) => {
    const { rest, budget } = refusalOf(args);
    const reason = `it shared a turn with somebody whose budget for ${periodOf(budget)} is spent`;
    return decide(rest, { fate: "stopped", reason, key: budget.key });
  }),
  tellRest: session.emit((args) => ({ type: "tellSharedBudget", messages: messagesOf(refusalOf(args).rest) })),
  /** The part of an answer that has been paid for is sent, though the model is not asked for the rest. */
  continueAnswer: session.emit((args) => ({
    type: runIsOverBudget(args) ? "endAnswer" : "continueAnswer",
    step: args.context.step,
    run: runOf(args.context),
  })),
};
