import { commandText, type InboundMessage, type Incoming } from "../../../machines/message.ts";
import { type Balance, type Counts, sumOf, tokensOf } from "../../../machines/usage.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import {
  balanceInWords,
  dollarsInWords,
  percentOf,
  tokensInWords,
  waitInWords,
} from "../../../visualizations/console/usage-words.ts";
import { balancesOf, type BudgetFacts } from "../../agent/usage/budgets.ts";
import { usageOfDay } from "../../decisions/scope-keys.ts";
import { daysBetween, type Period, todayIn, usageZone } from "../../rules/calendar.ts";

/** Loosely, since the bot's name may come first. To be wrong costs only a read. */
export const asksForUsage = (message: Incoming): boolean => /\/usage\b/i.test(commandText(message));

/** What has to be read before `/usage` is answered. */
export function usageScopes({ config, ledgers }: BudgetFacts, now: number): string[] {
  const { day, month } = todayIn(usageZone(config), now);
  return ledgers().flatMap(({ agentId }) => daysBetween(month.from, day.to).map((one) => usageOfDay(agentId, one)));
}

/** What a sender has used, and the budgets that their calls count against. */
export interface SenderUsage {
  day: Counts;
  month: Counts;
  balances: Balance[];
}

export function readUsage(facts: BudgetFacts, agentId: string, message: InboundMessage, now: number): SenderUsage {
  const sender = `${message.channel}:${message.sender.id}`;
  const today = todayIn(usageZone(facts.config), now);
  const used = ({ from, to }: Period): Counts =>
    sumOf(
      facts.ledgers().flatMap(({ usage }) => unlessDamaged(() => usage.sums("sender", { from, to, sender })) ?? []),
    );
  return { day: used(today.day), month: used(today.month), balances: balancesOf(facts, agentId, sender, now) };
}

/** `showsShared` adds the budgets that all senders share. */
export function usageAnswer(
  usage: SenderUsage,
  shown: { showsCost: boolean; showsShared: boolean },
  now: number,
): string {
  const { showsCost, showsShared } = shown;
  const used = (counts: Counts): string =>
    `${tokensInWords(tokensOf(counts))} tokens${counts.cost > 0 && showsCost ? `, about ${dollarsInWords(counts.cost)}` : ""}`;
  const lineOf = (balance: Balance): string => {
    const name = balance.holder === "sender" ? `Your limit for the ${balance.per}` : `\`${balance.key}\``;
    const amounts = balance.unit === "tokens" || showsCost ? ` (${balanceInWords(balance)})` : "";
    return `- ${name}: ${percentOf(balance)} used${amounts}. It starts afresh in ${waitInWords(balance.until - now)}.`;
  };
  return [
    "**Your usage**",
    "",
    `- Today: ${used(usage.day)}`,
    `- This month: ${used(usage.month)}`,
    ...usage.balances.filter(({ holder }) => holder === "sender").map(lineOf),
    ...usage.balances.filter(({ holder }) => holder !== "sender" && showsShared).map(lineOf),
  ].join("\n");
}
