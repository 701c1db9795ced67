import type { Counts, NamedCounts } from "../../machines/usage.ts";
import type { Database } from "../database.ts";

export interface UsageRow extends Counts {
  /** As `YYYY-MM-DD`. */
  day: string;
  /** As `provider/model`. */
  model: string;
  /** As `<channel>:<id>`, or the origin of a turn that nobody typed. */
  sender: string;
}

export type UsageKey = "day" | "model" | "sender";

/** Both days are included. */
export interface UsageFilter {
  from: string;
  to: string;
  sender?: string;
  model?: string;
}

export interface Spent {
  tokens: number;
  cost: number;
}

const COLUMNS = {
  calls: "calls",
  failed: "failed",
  estimated: "estimated",
  unpriced: "unpriced",
  input: "input",
  output: "output",
  cacheRead: "cache_read",
  cacheWrite: "cache_write",
  cost: "cost",
} satisfies Record<keyof Counts, string>;

const COUNTS = Object.keys(COLUMNS) as (keyof Counts)[];

function upsert(table: string, keys: UsageKey[]): string {
  const columns = [...keys, ...Object.values(COLUMNS)];
  const added = Object.values(COLUMNS).map((column) => `${column} = ${column} + excluded.${column}`);
  return `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()})
          ON CONFLICT DO UPDATE SET ${added.join()}`;
}

const ADD_TO_TOTALS = upsert("usage_totals", ["day", "model"]);
const ADD_TO_SENDER = upsert("usage_senders", ["sender", "day", "model"]);
const SUMS = Object.entries(COLUMNS).map(([name, column]) => `sum(${column}) AS ${name}`);
const SPENT = "SELECT total(input + output) AS tokens, total(cost) AS cost";
const SPENT_BY_ALL = `${SPENT} FROM usage_totals WHERE day BETWEEN ? AND ?`;
const SPENT_BY_SENDER = `${SPENT} FROM usage_senders WHERE sender = ? AND day BETWEEN ? AND ?`;

function conditionOf({ from, to, sender, model }: UsageFilter): [where: string, ...values: string[]] {
  const tests = Object.entries({ sender, model }).filter((test): test is [string, string] => test[1] !== undefined);
  const where = ["WHERE day BETWEEN ? AND ?", ...tests.map(([column]) => `${column} = ?`)].join(" AND ");
  return [where, from, to, ...tests.map(([, value]) => value)];
}

/** An agent's model calls, summed by day and model, and again by sender. It outlasts the sessions that made them. */
export class UsageLedger {
  constructor(private readonly db: Database) {}

  /** A database that no gateway has opened since its upgrade has no such tables. */
  get exists(): boolean {
    return this.db.get("SELECT 1 FROM sqlite_schema WHERE name = 'usage_totals'") !== undefined;
  }

  add(row: UsageRow): void {
    const counts = COUNTS.map((name) => row[name]);
    this.db.run(ADD_TO_TOTALS, row.day, row.model, ...counts);
    this.db.run(ADD_TO_SENDER, row.sender, row.day, row.model, ...counts);
  }

  /** The totals keep what the sender used. */
  removeSender({ sender, day }: Pick<UsageRow, "sender" | "day">): void {
    this.db.run("DELETE FROM usage_senders WHERE sender = ? AND day = ?", sender, day);
  }

  spent({ from, to, sender }: Omit<UsageFilter, "model">): Spent {
    const found =
      sender === undefined
        ? this.db.get<Spent>(SPENT_BY_ALL, from, to)
        : this.db.get<Spent>(SPENT_BY_SENDER, sender, from, to);
    return found ?? { tokens: 0, cost: 0 };
  }

  /** One row for each day, model or sender. */
  sums(key: UsageKey, filter: UsageFilter): NamedCounts[] {
    const table = key === "sender" || filter.sender !== undefined ? "usage_senders" : "usage_totals";
    const [where, ...values] = conditionOf(filter);
    return this.db.all(`SELECT ${key} AS name, ${SUMS.join()} FROM ${table} ${where} GROUP BY ${key}`, ...values);
  }

  /** The senders who spent most, or all. It sums only what ranks them, which takes half the time. */
  dearest(filter: UsageFilter, limit?: number): (Spent & { name: string })[] {
    const [where, ...values] = conditionOf(filter);
    const sql = `${SPENT}, sender AS name FROM usage_senders ${where} GROUP BY sender`;
    if (limit === undefined) return this.db.all(sql, ...values);
    return this.db.all(`${sql} ORDER BY cost DESC, tokens DESC LIMIT ?`, ...values, limit);
  }

  days(): string[] {
    return this.db.all<{ day: string }>("SELECT DISTINCT day FROM usage_totals").map(({ day }) => day);
  }
}
