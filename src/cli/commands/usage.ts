import type { Counts, NamedCounts } from "../../../machines/usage.ts";
import type { UsageQuery, UsageReport } from "../../../visualizations/console/usage-protocol.ts";
import {
  balanceInWords,
  caveatsOf,
  costInWords,
  percentOf,
  tokensInWords,
  waitInWords,
} from "../../../visualizations/console/usage-words.ts";
import { UsageError } from "../../errors.ts";
import { loadInstallation } from "../../installation.ts";
import { usageQuery, usageReport } from "../../operator/usage.ts";
import { report, type ReportOptions, table } from "../output.ts";
import { readingAgents } from "../reading.ts";
import { checkChannel, sourceOf } from "../state.ts";

type Options = ReportOptions & Omit<UsageQuery, "by" | "agentId"> & { by?: string[]; agent?: string };

const HEADINGS = ["CALLS", "FAILED", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST"];

function cellsOf(counts: Counts): string[] {
  const { calls, failed, input, cacheRead, cacheWrite, output } = counts;
  return [...[calls, failed, input, cacheRead, cacheWrite, output].map(tokensInWords), costInWords(counts)];
}

function inWords({ from, to, timeZone, total, by, hasMoreSenders, budgets }: UsageReport): string {
  const period = `from ${from} to ${to} (${timeZone})`;
  const lists = Object.entries<NamedCounts[]>(by).flatMap(([group, rows]) => [
    [group.toUpperCase(), ...HEADINGS],
    ...rows.map((row) => [row.name, ...cellsOf(row)]),
    [],
  ]);
  const balances = budgets.map((balance) => [
    balance.key,
    balance.name ?? "",
    percentOf(balance),
    balanceInWords(balance),
    waitInWords(balance.until - Date.now()),
  ]);
  return [
    total.calls === 0 ? `No model calls ${period}.` : `Model calls ${period}. Input includes the two cache columns.`,
    total.calls > 0 && table([...lists, ["Total", ...cellsOf(total)]], 1),
    balances.length > 0 && table([["BUDGET", "FOR", "USED", "", "STARTS AFRESH IN"], ...balances]),
    [...(hasMoreSenders ? ["There are more senders: raise --limit."] : []), ...caveatsOf(total)].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export async function usage(options: Options): Promise<void> {
  const { from, to, days, by, agent: agentId, model, sender, limit } = options;
  const { data: query, error } = usageQuery.safeParse({ from, to, days, by, agentId, model, sender, limit });
  const [issue] = error?.issues ?? [];
  if (!query) throw new UsageError(`--${String(issue?.path[0]).replace("agentId", "agent")}: ${issue?.message}`);
  const installation = await loadInstallation(sourceOf(options));
  const [, channel] = /^([^:]*):/.exec(query.sender ?? "") ?? [];
  if (channel !== undefined) checkChannel(installation, channel);
  const { config, registry: channels } = installation;
  const found = await readingAgents(options, (stores) => {
    const ledgers = stores.filter((store) => store.usage.exists);
    return usageReport({ config, channels, ledgers: () => ledgers }, query, Date.now());
  });
  report(options, found, inWords);
}
