import type { Verdict } from "../fate.ts";
import { type Input, messagesOf, type Run, runOf } from "./context.ts";
import type { SpentBudget } from "./events.ts";
import { postsAutomatically } from "./replies.ts";
import { type GuardArgs, type Guards, session } from "./setup.ts";
import { isCurrent } from "./steps.ts";

// A session cannot know what others have spent, so its events say which budgets are used up.

/** Whoever spoke last pays for what follows, or one person could spend another's budget by steering their run. */
export const payingInput = ({ lead, inputs }: Run): Input => inputs.at(-1) ?? lead;

/** Of the spent budgets that hold for an input, the one that lasts longest. */
function budgetFor({ event }: GuardArgs, { sender }: Input): SpentBudget | undefined {
  return event.spentBudgets
    ?.filter((budget) => budget.sender === undefined || budget.sender === sender)
    .toSorted((a, b) => b.until - a.until)[0];
}

const runIsOverBudget = (args: GuardArgs): boolean =>
  args.event.spentBudgets !== undefined && budgetFor(args, payingInput(runOf(args.context))) !== undefined;

/** The inputs that an event turns away, and the budget that it turns them away for. */
function turnedAway(args: GuardArgs): { messages: number[]; budget: SpentBudget } {
  const { context, event } = args;
  const inputs = event.type === "message" ? [event.input] : runOf(context).inputs;
  const budget = budgetFor(args, event.type === "message" ? event.input : payingInput(runOf(context)));
  if (!budget) throw new Error("No budget is spent");
  return { messages: messagesOf(inputs), budget };
}

export const periodOf = ({ key }: SpentBudget): string => (key.endsWith("PerMonth") ? "this month" : "today");

function verdictOf(budget: SpentBudget): Verdict {
  const { key, sender } = budget;
  const whose = sender !== undefined ? "the sender's" : key.startsWith("budgets.agent.") ? "the agent's" : "the total";
  return { fate: "refused", reason: `${whose} budget for ${periodOf(budget)} is spent`, key };
}

export const budgetGuards = {
  messageIsOverBudget: (args) => args.event.type === "message" && budgetFor(args, args.event.input) !== undefined,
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
    const { messages, budget } = turnedAway(args);
    return { type: "decide", messages, verdict: verdictOf(budget) };
  }),
  tellOverBudget: session.emit((args) => ({ type: "tellOverBudget", ...turnedAway(args) })),
  /** The part of an answer that has been paid for is sent, though the model is not asked for the rest. */
  continueAnswer: session.emit((args) => ({
    type: runIsOverBudget(args) ? "endAnswer" : "continueAnswer",
    step: args.context.step,
    run: runOf(args.context),
  })),
};
