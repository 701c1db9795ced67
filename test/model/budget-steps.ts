// The steps of other walks, taken again as if a budget had run out just before.
import { sessionMachine } from "../../machines/session/machine.ts";
import { same, take } from "./explore.ts";

const CALLS = ["callModel", "continueAnswer", "compact"];
export const callsModel = (step) => step.effects.some(({ type }) => CALLS.includes(type));

export function overBudget(steps, sender) {
  const spentBudgets = [{ key: "budgets.total.tokensPerDay", until: 1e9, sender }];
  return steps
    .filter((step) => callsModel(step) || (step.event.type === "message" && step.before.matches("idle")))
    .map((usual) => Object.assign(take(sessionMachine, usual.before, { ...usual.event, spentBudgets }), { usual }));
}

export const isAsUsual = ({ after, effects, usual }) => same([after, effects], [usual.after, usual.effects]);
