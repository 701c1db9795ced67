import type { ChannelRegistry } from "../../../channels/registry.ts";
import type { Input } from "../../../machines/session/context.ts";
import type { Balance, Budget } from "../../../machines/usage.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { Spent, UsageFilter } from "../../../storage/agent/usage.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import type { Config } from "../../config/schema.ts";
import { oncePer } from "../../config/setting.ts";
import { isListedOnChannel } from "../../routing/sender-list.ts";
import { todayIn, usageZone } from "../../rules/calendar.ts";

const HOLDERS = ["total", "agent", "sender"] as const;
const KINDS = {
  tokensPerDay: { unit: "tokens", per: "day" },
  costPerDay: { unit: "cost", per: "day" },
  costPerMonth: { unit: "cost", per: "month" },
} as const;

export const budgetsOf = oncePer(({ budgets }: Config): Budget[] =>
  HOLDERS.flatMap((holder) =>
    (Object.keys(KINDS) as (keyof typeof KINDS)[]).flatMap((kind) => {
      const limit = budgets?.[holder]?.[kind];
      return limit === undefined ? [] : { key: `budgets.${holder}.${kind}`, holder, limit, ...KINDS[kind] };
    }),
  ),
);

export const isSpent = ({ used, limit }: Balance): boolean => used >= limit;

/** The name under which an input's calls are counted. An input of format 1 names nobody. */
export const payerOf = ({ sender = "unknown" }: Pick<Input, "sender">): string => sender.replace("/", ":");

type Ledger = Pick<AgentStore, "agentId" | "usage">;

export interface BudgetFacts {
  config: Config;
  channels: ChannelRegistry;
  /** Every agent's database, since a sender may talk to several. */
  ledgers(this: void): Ledger[];
}

export function spentIn(ledgers: Ledger[], filter: UsageFilter): Spent {
  const sum = { tokens: 0, cost: 0 };
  for (const { usage } of ledgers) {
    const spent = unlessDamaged(() => usage.spent(filter));
    sum.tokens += spent?.tokens ?? 0;
    sum.cost += spent?.cost ?? 0;
  }
  return sum;
}

/** A turn that nobody typed has its origin for a payer, and no sender's budget. */
function hasOwnBudget({ config, channels }: BudgetFacts, payer: string | undefined): boolean {
  const colon = payer?.indexOf(":") ?? -1;
  if (payer === undefined || colon === -1) return false;
  const person = { channel: payer.slice(0, colon), sender: { id: payer.slice(colon + 1) } };
  return !isListedOnChannel(config.budgets?.exempt ?? [], channels.traits(person.channel), person);
}

/** The budgets that a call of this agent counts against. With no `payer`, only those that all senders share. */
export function balancesOf(facts: BudgetFacts, agentId: string, payer: string | undefined, now: number): Balance[] {
  const budgets = budgetsOf(facts.config);
  if (budgets.length === 0) return [];
  const today = todayIn(usageZone(facts.config), now);
  const isOwnCounted = hasOwnBudget(facts, payer);
  const all = facts.ledgers();
  return budgets
    .filter(({ holder }) => holder !== "sender" || isOwnCounted)
    .map(({ key, holder, unit, per, limit }) => {
      const { from, to, until } = today[per];
      const ledgers = holder === "agent" ? all.filter((ledger) => ledger.agentId === agentId) : all;
      const spent = spentIn(ledgers, { from, to, sender: holder === "sender" ? payer : undefined });
      return { key, holder, unit, per, limit, used: spent[unit], until };
    });
}
