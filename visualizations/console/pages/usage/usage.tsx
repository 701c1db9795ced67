import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type NamedCounts, tokensOf } from "../../../../machines/usage.ts";
import { hrefOf, useConnection, useNow } from "../../hooks.ts";
import { call } from "../../live.ts";
import { Empty, Panel, Pending } from "../../parts.tsx";
import type { UsageQuery, UsageReport } from "../../usage-protocol.ts";
import { balanceInWords, caveatsOf, costInWords, percentOf, tokensInWords, waitInWords } from "../../usage-words.ts";
import { MEASURES, Plot } from "./plot.tsx";

const RANGES = [7, 30, 90];
const REFRESH_MS = 5000;
/** A report holds the gateway up while it is made, so a slow one is asked for less often. */
const REST_PER_REPORT = 100;
const LISTS = { agent: "Agents", model: "Models", sender: "Senders" } as const;
type Filter = keyof typeof LISTS;

function useReport(query: UsageQuery): { data?: UsageReport; problem?: string } {
  const asked = JSON.stringify(query);
  const [answer, setAnswer] = useState<{ asked: string; data?: UsageReport; problem?: string }>();
  const connection = useConnection();
  useEffect(() => {
    let timer: number | undefined;
    let isWanted = true;
    const ask = async (): Promise<void> => {
      const began = Date.now();
      const result = await call("console.usage", query).then(
        (data) => ({ data }),
        (error: Error) => ({ problem: error.message }),
      );
      if (!isWanted) return;
      setAnswer({ asked, ...result });
      timer = window.setTimeout(() => void ask(), REFRESH_MS + (Date.now() - began) * REST_PER_REPORT);
    };
    void ask();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [asked, connection]);
  return answer?.asked === asked ? answer : {};
}

/** The address of this page with one parameter set, or without it. */
function hrefWith(params: URLSearchParams, name: string, value?: string): string {
  const { [name]: _, ...others } = Object.fromEntries(params);
  return hrefOf("usage", value === undefined ? others : { ...others, [name]: value });
}

function Choice(props: { params: URLSearchParams; name: string; chosen: string; choices: string[][] }): VNode {
  const { params, name, chosen, choices } = props;
  return (
    <nav class="tabs" aria-label={name}>
      {choices.map(([value, label]) => (
        <a key={value} href={hrefWith(params, name, value)} aria-current={value === chosen ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

function Totals({ report: { total } }: { report: UsageReport }): VNode {
  const figures = {
    Cost: costInWords(total),
    Tokens: tokensInWords(tokensOf(total)),
    Calls: tokensInWords(total.calls),
    "Failed calls": tokensInWords(total.failed),
  };
  return (
    <dl class="counts">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt class="muted">{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

function Budgets({ budgets }: Pick<UsageReport, "budgets">): VNode {
  const now = useNow(60_000);
  return (
    <Panel title="Budgets">
      {budgets.length === 0 && (
        <Empty>
          Nothing caps what all senders spend together. To do that, set <code>budgets.total</code> in the config.
        </Empty>
      )}
      <ul class="rows roomy">
        {budgets.map((balance) => {
          const { key, name, used, limit, until } = balance;
          return (
            <li key={key + name}>
              <span class="grow">
                <code>{key}</code> <bdi class="muted">{name}</bdi>
                <small>
                  {balanceInWords(balance)}. It starts afresh in {waitInWords(until - now)}.
                </small>
              </span>
              <meter aria-label={key} value={used / limit} low={0.8} high={0.999} optimum={0} />
              <span class="figure share">{percentOf(balance)}</span>
            </li>
          );
        })}
      </ul>
    </Panel>
  );
}

function List(props: { params: URLSearchParams; filter: Filter; rows: NamedCounts[]; hasMore: boolean }): VNode {
  const { params, filter, rows, hasMore } = props;
  return (
    <Panel title={hasMore ? `${LISTS[filter]}: the dearest ${rows.length}` : LISTS[filter]}>
      <table class="usage">
        <thead>
          <tr>
            <th>Name</th>
            {["Calls", "Tokens", "Cost"].map((heading) => (
              <th key={heading} class="figure">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.name}>
              <td>
                <a href={hrefWith(params, filter, row.name)}>
                  <bdi>{row.name}</bdi>
                </a>
              </td>
              <td class="figure">{tokensInWords(row.calls)}</td>
              <td class="figure">{tokensInWords(tokensOf(row))}</td>
              <td class="figure">{costInWords(row)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}

function ByDay({ params, report }: { params: URLSearchParams; report: UsageReport }): VNode {
  const { total, budgets, timeZone } = report;
  if (total.calls === 0) return <Empty>No model has been called in these days.</Empty>;
  const asked = params.get("show");
  const unit = asked === "cost" || asked === "tokens" ? asked : total.cost > 0 ? "cost" : "tokens";
  const holder = params.has("sender") ? "sender" : params.has("agent") ? "agent" : "total";
  const daily = budgets.find((one) => one.holder === holder && one.unit === unit && one.per === "day");
  const choices = Object.entries(MEASURES).map(([name, { title }]) => [name, title]);
  return (
    <>
      <Totals report={report} />
      <Choice params={params} name="show" chosen={unit} choices={choices} />
      <Plot report={report} measure={MEASURES[unit]} limit={daily?.limit} />
      <p class="hint">{[`A day begins at midnight, ${timeZone}.`, ...caveatsOf(total)].join(" ")}</p>
    </>
  );
}

export function Usage({ params }: { params: URLSearchParams }): VNode {
  const days = RANGES.find((range) => String(range) === params.get("days")) ?? 30;
  const filters = Object.keys(LISTS) as Filter[];
  const [agentId, model, sender] = filters.map((filter) => params.get(filter) ?? undefined);
  const { data, problem } = useReport({ days, agentId, model, sender });
  const ranges = RANGES.map((range) => [String(range), `${range} days`]);
  return (
    <main class="page narrow spending">
      <Panel title="Usage" tools={<Choice params={params} name="days" chosen={String(days)} choices={ranges} />}>
        {filters
          .filter((filter) => params.has(filter))
          .map((filter) => (
            <p key={filter} class="hint">
              Only the {filter} <bdi>{params.get(filter)}</bdi>. <a href={hrefWith(params, filter)}>Show all</a>
            </p>
          ))}
        {data ? <ByDay params={params} report={data} /> : <Pending problem={problem} />}
      </Panel>
      {data && <Budgets budgets={data.budgets} />}
      {data?.total.calls
        ? filters.map((filter) => (
            <List
              key={filter}
              {...{ params, filter }}
              rows={data.by[filter] ?? []}
              hasMore={filter === "sender" && data.hasMoreSenders}
            />
          ))
        : null}
    </main>
  );
}
