import { z } from "zod";
import { type NamedCounts, sumOf, tokensOf } from "../../machines/usage.ts";
import type { Spent, UsageFilter, UsageKey, UsageLedger } from "../../storage/agent/usage.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { USAGE_GROUPS, type UsageQuery, type UsageReport } from "../../visualizations/console/usage-protocol.ts";
import { balancesOf, type BudgetFacts } from "../agent/usage/budgets.ts";
import { agentIdFor, agentIds } from "../config/agents.ts";
import { usageOfDay } from "../decisions/scope-keys.ts";
import { UserError } from "../errors.ts";
import { addDays, daysBetween, todayIn, usageZone } from "../rules/calendar.ts";
import { operation } from "./operation.ts";

const MOST_DAYS = 3660;
const day = z.iso.date({ error: "expected a day such as 2026-01-31" });
const name = z.string().trim().min(1);

export const usageQuery = z
  .strictObject({
    from: day,
    to: day,
    days: z.int().min(1).max(MOST_DAYS),
    by: z.array(z.enum(USAGE_GROUPS)),
    agentId: name,
    model: name,
    sender: name
      .regex(/^[^:]+:.|^(?:schedule|webhook|operator|unknown|forgotten)$/, 'expected "<channel>:<id>"')
      .transform((sender) => sender.replace(/^[^:]*/, (channel) => channel.toLowerCase())),
    limit: z.int().min(1),
  } satisfies Record<keyof UsageQuery, z.ZodType>)
  .partial();

function periodOf({ from, to, days }: UsageQuery, today: string): Pick<UsageFilter, "from" | "to"> {
  if (from !== undefined && days !== undefined) throw new UserError("Give a first day or a number of days, not both.");
  const last = to ?? today;
  const first = from ?? addDays(last, 1 - (days ?? 30));
  if (first > last) throw new UserError(`The first day, ${first}, is after the last, ${last}.`);
  if (first <= addDays(last, -MOST_DAYS)) throw new UserError(`A report covers at most ${MOST_DAYS} days.`);
  return { from: first, to: last };
}

function merged(rows: NamedCounts[]): NamedCounts[] {
  const byName = new Map<string, NamedCounts>();
  for (const row of rows) {
    const known = byName.get(row.name);
    byName.set(row.name, known ? { name: row.name, ...sumOf([known, row]) } : row);
  }
  return [...byName.values()].sort((a, b) => b.cost - a.cost || tokensOf(b) - tokensOf(a));
}

function dearestSenders(ledgers: UsageLedger[], filter: UsageFilter, count: number): string[] {
  // Who is dearest over several agents shows only once all their senders are added up.
  const limit = ledgers.length === 1 ? count : undefined;
  const byName = new Map<string, Spent & { name: string }>();
  for (const usage of ledgers) {
    for (const row of unlessDamaged(() => usage.dearest(filter, limit)) ?? []) {
      const { cost = 0, tokens = 0 } = byName.get(row.name) ?? {};
      byName.set(row.name, { name: row.name, cost: row.cost + cost, tokens: row.tokens + tokens });
    }
  }
  const ranked = [...byName.values()].sort((a, b) => b.cost - a.cost || b.tokens - a.tokens);
  return ranked.slice(0, count).map((row) => row.name);
}

export function budgetsNow(facts: BudgetFacts, now: number, query: UsageQuery = {}): UsageReport["budgets"] {
  const { agentId: only, sender } = query;
  const agents = only === undefined ? agentIds(facts.config) : [only];
  return agents.flatMap((agentId, index) =>
    balancesOf(facts, agentId, sender, now)
      .filter(({ holder }) => holder === "agent" || index === 0)
      .map((balance) => ({ ...balance, name: { agent: agentId, sender, total: undefined }[balance.holder] })),
  );
}

export function usageReport(facts: BudgetFacts, asked: UsageQuery, now: number): UsageReport {
  const query = { ...asked, agentId: asked.agentId && agentIdFor(facts.config, asked.agentId) };
  const { by: groups = USAGE_GROUPS, agentId, model, sender, limit = 20 } = query;
  const timeZone = usageZone(facts.config);
  const period = periodOf(query, todayIn(timeZone, now).day.from);
  const known = [...new Set([...agentIds(facts.config), ...facts.ledgers().map((ledger) => ledger.agentId)])];
  if (agentId !== undefined && !known.includes(agentId))
    throw new UserError(`There is no agent "${agentId}". The agents are: ${known.join(", ")}.`);

  const filter = { ...period, model, sender };
  const agents = facts
    .ledgers()
    .filter((ledger) => ledger.agentId === (agentId ?? ledger.agentId))
    .map(({ agentId: id, usage }) => ({ id, usage, days: unlessDamaged(() => usage.sums("day", filter)) ?? [] }))
    .filter(({ days }) => days.length > 0);
  const ledgers = agents.map(({ usage }) => usage);
  const sums = (key: UsageKey, narrower?: { sender: string }): NamedCounts[] =>
    merged(ledgers.flatMap((usage) => unlessDamaged(() => usage.sums(key, { ...filter, ...narrower })) ?? []));
  const days = merged(agents.flatMap((agent) => agent.days)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const senders = groups.includes("sender") ? dearestSenders(ledgers, filter, limit + 1) : [];
  const lists = {
    day: days,
    agent: merged(agents.map(({ id, days: own }) => ({ name: id, ...sumOf(own) }))),
    model: sums("model"),
    sender: senders.slice(0, limit).flatMap((one) => sums("sender", { sender: one })),
  };
  return {
    ...period,
    timeZone,
    total: sumOf(days),
    by: Object.fromEntries(groups.map((group) => [group, lists[group]])),
    hasMoreSenders: senders.length > limit,
    budgets: budgetsNow(facts, now, query),
  };
}

export const USAGE_OPERATIONS = {
  usage: operation(usageQuery, async (ports, query: UsageQuery) => {
    const { channels, stores, reader, clock } = ports;
    const facts = { config: ports.config(), channels, ledgers: () => stores.agents() };
    const now = clock.now();
    const { day: today, month } = todayIn(usageZone(facts.config), now);
    const { from, to } = periodOf(query, today.from);
    const days = new Set([...daysBetween(from, to), ...daysBetween(month.from, today.to)]);
    const agents = stores.openAll(agentIds(facts.config));
    const scopes = agents.flatMap(({ agentId }) => [...days].map((one) => usageOfDay(agentId, one)));
    return reader.read(scopes, () => usageReport(facts, query, now));
  }),
};
