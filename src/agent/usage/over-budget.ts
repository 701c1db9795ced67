import { payingInput, periodOf } from "../../../machines/session/budgets.ts";
import type { Input, Run } from "../../../machines/session/context.ts";
import type { SessionSignal, SpentBudget, WriteEffect } from "../../../machines/session/events.ts";
import type { Scope } from "../../decisions/scope.ts";
import type { Setups } from "../setups.ts";
import { isAwaited } from "../tell.ts";
import { senderKey, Turn } from "../turn.ts";
import { balancesOf, isSpent, payerOf } from "./budgets.ts";
import { isFirstTold } from "./told.ts";
import { waitInWords } from "../../../visualizations/console/usage-words.ts";

function inputAtStake(signal: SessionSignal, run: Run | null): Input | undefined {
  if (signal.type === "message") return signal.input.kind === "unaddressed" ? undefined : signal.input;
  return run ? payingInput(run) : undefined;
}

/** What a session is told with an event: the budgets that are spent for its message, or else for the run. */
export function spentBudgetsFor(
  scope: Scope,
  signal: SessionSignal,
  run: Run | null,
  { current }: Setups,
): SpentBudget[] | undefined {
  const input = current.config.budgets && inputAtStake(signal, run);
  if (!input) return undefined;
  const spent = balancesOf(current, scope.agentId, payerOf(input), scope.now).filter(isSpent);
  // A plugin that answers in place of the model uses no tokens.
  if (spent.length === 0 || scope.contentOf(input.id).prompt?.claimedBy !== undefined) return undefined;
  return spent.map(({ key, until, holder }) => ({ key, until, ...(holder === "sender" && { sender: input.sender }) }));
}

/** Tells each person once in each conversation when they may write again. */
export function tellOverBudget(
  scope: Scope,
  { messages, budget }: Extract<WriteEffect, { type: "tellOverBudget" }>,
  setups: Setups,
): void {
  const { until, sender } = budget;
  const newest = messages
    .filter((id) => scope.messageState(id))
    .map((id) => scope.contentOf(id))
    .findLast(isAwaited);
  const turn = newest && Turn.inScope(setups, scope, newest.id);
  if (!turn || turn.muted || !isFirstTold(scope, { kind: "spent", about: senderKey(turn.message), until })) return;
  const limit = sender === undefined ? "I have reached my limit" : "You have reached your limit";
  const text = `${limit} for ${periodOf(budget)}. You can write again in ${waitInWords(until - scope.now)}.`;
  turn.postNotice(scope, text);
}
