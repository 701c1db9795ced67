import type { ChannelRegistry } from "../../../channels/registry.ts";
import type { Input } from "../../../machines/session/context.ts";
import type { Balance, Budget } from "../../../machines/usage.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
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

export interface BudgetFacts {
  config: Config;
  channels: ChannelRegistry;
  /** Every agent's database, since a sender may talk to several. */
  ledgers(): Pick<AgentStore, "agentId" | "usage">[];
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
  const budgets = budgetsOf(facts.config).filter(({ holder }) => holder !== "sender" || hasOwnBudget(facts, payer));
  return budgets.map((budget) => {
    const { from, to, until } = todayIn(usageZone(facts.config), now)[budget.per];
    const filter = { from, to, sender: budget.holder === "sender" ? payer : undefined };
    let used = 0;
    for (const ledger of facts.ledgers())
      if (budget.holder !== "agent" || ledger.agentId === agentId)
        used += unlessDamaged(() => ledger.usage.spent(filter))?.[budget.unit] ?? 0;
    return { ...budget, used, until };
  });
}
