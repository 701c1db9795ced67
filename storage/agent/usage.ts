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

  /** One row for each day, model or sender, the dearest first. */
  sums(key: UsageKey, { from, to, sender, model }: UsageFilter, limit = -1): NamedCounts[] {
    const tests = Object.entries({ sender, model }).filter((test): test is [string, string] => test[1] !== undefined);
    const table = key === "sender" || sender !== undefined ? "usage_senders" : "usage_totals";
    const sql = `SELECT * FROM (SELECT ${key} AS name, ${SUMS.join()} FROM ${table}
                   WHERE day BETWEEN ? AND ? ${tests.map(([column]) => `AND ${column} = ?`).join(" ")} GROUP BY ${key})
                 ORDER BY cost DESC, input + output DESC, name LIMIT ?`;
    return this.db.all(sql, from, to, ...tests.map(([, value]) => value), limit);
  }

  days(): string[] {
    return this.db.all<{ day: string }>("SELECT DISTINCT day FROM usage_totals").map(({ day }) => day);
  }
}
