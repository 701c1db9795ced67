/** What model calls have used. The tokens are counted as in `Usage`, and `cost` is in US dollars. */
export interface Counts {
  calls: number;
  /** Of those, the ones that gave no answer. */
  failed: number;
  /** Of those, the ones whose tokens the provider did not report. */
  estimated: number;
  /** Of those, the ones that used tokens with no known price. */
  unpriced: number;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cost: number;
}

/** The calls of one day, agent, model or sender. */
export interface NamedCounts extends Counts {
  name: string;
}

export const tokensOf = ({ input, output }: Counts): number => input + output;

export function sumOf(rows: readonly Counts[]): Counts {
  const sum = {
    calls: 0,
    failed: 0,
    estimated: 0,
    unpriced: 0,
    input: 0,
    output: 0,
    cacheRead: 0,
    cacheWrite: 0,
    cost: 0,
  };
  const names = Object.keys(sum) as (keyof Counts)[];
  for (const row of rows) for (const name of names) sum[name] += row[name];
  return sum;
}

/** One limit in the config. */
export interface Budget {
  key: string;
  holder: "total" | "agent" | "sender";
  unit: "tokens" | "cost";
  per: "day" | "month";
  limit: number;
}

/** How much of a budget has been used, and when it starts afresh. */
export interface Balance extends Budget {
  used: number;
  until: number;
}
