import type { Input, Run } from "./context.ts";
import type { SpentBudget } from "./events.ts";
import type { GuardArgs } from "./setup.ts";

// A session cannot know what others have spent, so its events say which budgets are used up.

/** Whoever spoke last pays for what follows, or one person could spend another's budget by steering their run. */
export const payingInput = ({ lead, inputs }: Run): Input => inputs.at(-1) ?? lead;

export const holdsFor = (budget: SpentBudget, { sender }: Input): boolean =>
  budget.sender === undefined || budget.sender === sender;

/** Of the spent budgets that hold for an input, the one that lasts longest. */
export function budgetFor({ event }: GuardArgs, input: Input): SpentBudget | undefined {
  return event.spentBudgets?.filter((budget) => holdsFor(budget, input)).toSorted((a, b) => b.until - a.until)[0];
}

export const runIsOverBudget = (args: GuardArgs): boolean =>
  args.context.run !== null && budgetFor(args, payingInput(args.context.run)) !== undefined;
