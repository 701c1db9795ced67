import type { ChannelRegistry } from "../../../channels/registry.ts";
import type { Input } from "../../../machines/session/context.ts";
import type { Balance, Budget } from "../../../machines/usage.ts";
import type { AgentStore } from "../../../storage/agent/store.ts";
import { plus, type SpentToDate } from "../../../storage/agent/usage.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import type { Config } from "../../config/schema.ts";
import { oncePer } from "../../config/setting.ts";
import { isListedOnChannel } from "../../routing/sender-list.ts";
import { type Today, todayIn, usageZone } from "../../rules/calendar.ts";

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

const NOTHING: SpentToDate = { tokens: 0, cost: 0, monthCost: 0 };

/** What each holder of a budget has spent. Without a `sender`, theirs is nothing. */
function spendingOf(
  ledgers: Ledger[],
  { day, month }: Today,
  agentId: string,
  sender: string | undefined,
): Record<Budget["holder"], SpentToDate> {
  const sums = { total: NOTHING, agent: NOTHING, sender: NOTHING };
  for (const { agentId: id, usage } of ledgers) {
    const spentBy = (who?: string): SpentToDate => unlessDamaged(() => usage.spent(month, day.from, who)) ?? NOTHING;
    const byAll = spentBy();
    sums.total = plus(sums.total, byAll);
    if (id === agentId) sums.agent = byAll;
    if (sender !== undefined) sums.sender = plus(sums.sender, spentBy(sender));
  }
  return sums;
}

/** A turn without a sender has its origin for a payer, and no sender's budget. */
function hasOwnBudget({ config, channels }: BudgetFacts, payer: string | undefined): boolean {
  const colon = payer?.indexOf(":") ?? -1;
  if (payer === undefined || colon === -1) return false;
  const exempt = config.budgets?.exempt;
  const person = { channel: payer.slice(0, colon), sender: { id: payer.slice(colon + 1) } };
  return !exempt || !isListedOnChannel(exempt, channels.traits(person.channel), person);
}

/** The budgets that a call of this agent counts against. With no `payer`, only those that all senders share. */
export function balancesOf(facts: BudgetFacts, agentId: string, payer: string | undefined, now: number): Balance[] {
  const budgets = budgetsOf(facts.config);
  if (budgets.length === 0) return [];
  const today = todayIn(usageZone(facts.config), now);
  const sender = facts.config.budgets?.sender && hasOwnBudget(facts, payer) ? payer : undefined;
  const spending = spendingOf(facts.ledgers(), today, agentId, sender);
  return budgets
    .filter(({ holder }) => holder !== "sender" || sender !== undefined)
    .map(({ key, holder, unit, per, limit }) => {
      return {
        key,
        holder,
        unit,
        per,
        limit,
        used: spending[holder][per === "month" ? "monthCost" : unit],
        until: today[per].until,
      };
    });
}
