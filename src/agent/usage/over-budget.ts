import { periodOf } from "../../../machines/session/budgets.ts";
import type { Input, SessionContext } from "../../../machines/session/context.ts";
import type { SessionSignal, SpentBudget, WriteEffect } from "../../../machines/session/events.ts";
import type { Scope } from "../../decisions/scope.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import type { SessionPorts } from "../ports.ts";
import type { Setups } from "../setups.ts";
import { isAwaited } from "../tell.ts";
import { senderKey, Turn } from "../turn.ts";
import { balancesOf, budgetsOf, isSpent, payerOf } from "./budgets.ts";
import { isFirstTold } from "./told.ts";
import { waitInWords } from "../../../visualizations/console/usage-words.ts";

/** The message, or else the inputs of the run and those that may steer it. */
export function inputsAtStake(signal: SessionSignal, { run, queue }: SessionContext): Input[] {
  if (signal.type === "message") return signal.input.kind === "unaddressed" ? [] : [signal.input];
  if (signal.type === "model.wroteBlock") return [];
  // After such a final, the model is called again only with a new slot, whose grant is checked.
  if (signal.type === "model.answered" && signal.final.kind !== "empty" && queue.length === 0) return [];
  return run ? [...run.inputs, ...queue.filter(({ source }) => source === run.lead.source)] : [];
}

/** What a session is told with an event: the budgets that are spent for the inputs at stake. */
export function spentBudgetsFor(
  scope: Scope,
  signal: SessionSignal,
  context: SessionContext,
  { current }: Setups,
): SpentBudget[] | undefined {
  const inputs = current.config.budgets ? inputsAtStake(signal, context) : [];
  const spent = [...new Set(inputs.map(({ sender }) => sender))].flatMap((sender, index) =>
    balancesOf(current, scope.agentId, payerOf({ sender }), scope.now)
      .filter((balance) => isSpent(balance) && (index === 0 || balance.holder === "sender"))
      .map(({ key, until, holder }) => ({ key, until, ...(holder === "sender" && { sender }) })),
  );
  const [first] = inputs;
  if (!first || spent.length === 0) return undefined;
  const { claimedBy, edits } = scope.contentOf(first.id).prompt ?? {};
  const isEditToCheck = signal.type === "message" && signal.needsCheck && edits !== undefined;
  // Neither uses tokens: a plugin that answers in place of the model, and an edit on its way to the hooks.
  return claimedBy !== undefined || isEditToCheck ? undefined : spent;
}

/** Tells each person once in each conversation when they may write again. One notice serves all who share a turn. */
export function tellOverBudget(
  scope: Scope,
  { messages, budget }: Extract<WriteEffect, { type: "tellOverBudget" }>,
  { setups, forgottenAt }: SessionPorts,
): void {
  const { until, sender } = budget;
  const awaited = messages
    .filter((id) => scope.messageState(id))
    .map((id) => scope.contentOf(id))
    .filter(isAwaited);
  const newest = awaited.at(-1);
  const turn = newest && Turn.inScope(setups, scope, newest.id);
  if (!turn || turn.muted) return;
  // Somebody who has been answered again since a limit was raised, or since they were forgotten, no longer knows.
  const limits = budgetsOf(setups.current.config);
  const untold = awaited.filter(({ message }) => {
    const about = [senderKey(message), limits, forgottenAt(`${message.channel}:${message.sender?.id}`)];
    return isFirstTold(scope, { kind: "spent", about, until });
  });
  if (untold.length === 0) return;
  const { name, id = "" } = turn.message.sender ?? {};
  const who = turn.inRoom ? `${codeSpan(name || id)}: ` : "";
  const limit = sender === undefined ? "I have reached my limit" : `${who}You have reached your limit`;
  const text = `${limit} for ${periodOf(budget)}. You can write again in ${waitInWords(until - scope.now)}.`;
  turn.postNotice(scope, text);
}
