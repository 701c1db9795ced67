import type { Database } from "../database.ts";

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

export const COUNTS = Object.keys(COLUMNS) as (keyof Counts)[];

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

  spent({ from, to, sender }: UsageFilter): Spent {
    const found =
      sender === undefined
        ? this.db.get<Spent>(SPENT_BY_ALL, from, to)
        : this.db.get<Spent>(SPENT_BY_SENDER, sender, from, to);
    return found ?? { tokens: 0, cost: 0 };
  }

  /** One row for each value of the keys. With none there is one, if there was any call. */
  sums<Key extends UsageKey>(
    keys: readonly Key[],
    { from, to, sender }: UsageFilter,
  ): (Counts & Pick<UsageRow, Key>)[] {
    const bySender = sender !== undefined || keys.some((key) => key === "sender");
    // In the order of the table's own key, which then needs no sorting.
    const grouped = ["sender", "day", "model"].filter((column) => keys.some((key) => key === column));
    const sql = `SELECT ${[...grouped, ...SUMS].join()} FROM ${bySender ? "usage_senders" : "usage_totals"}
                 WHERE day BETWEEN ? AND ? ${sender === undefined ? "" : "AND sender = ?"}
                 ${grouped.length > 0 ? `GROUP BY ${grouped.join()}` : "HAVING count(*) > 0"}`;
    return this.db.all(sql, from, to, ...(sender === undefined ? [] : [sender]));
  }

  days(): string[] {
    return this.db.all<{ day: string }>("SELECT DISTINCT day FROM usage_totals").map(({ day }) => day);
  }
}
