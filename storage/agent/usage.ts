import type { Counts, NamedCounts } from "../../machines/usage.ts";
import type { Database } from "../database.ts";

export interface UsageRow extends Counts {
  /** As `YYYY-MM-DD`. */
  day: string;
  /** As `provider/model`. */
  model: string;
  /** As `<channel>:<id>`, or the origin of a turn that nobody typed. */
  sender: string;
  /** Which of a cluster's partitions stores it. Unset, it is 0. */
  shard?: number;
}

export type SenderDay = Required<Pick<UsageRow, "sender" | "day" | "shard">>;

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

/** Of one day, with the cost of its month. */
export interface SpentToDate extends Spent {
  monthCost: number;
}

export const plus = (a: SpentToDate, b: SpentToDate): SpentToDate => ({
  tokens: a.tokens + b.tokens,
  cost: a.cost + b.cost,
  monthCost: a.monthCost + b.monthCost,
});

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

const TABLES = { usage_totals: "day, model", usage_senders: "sender, day, model" };
const COUNT_COLUMNS = Object.values(COLUMNS).join();
const ADDED = Object.values(COLUMNS).map((column) => `${column} = ${column} + excluded.${column}`);

function upsert(table: keyof typeof TABLES, rows?: string): string {
  const columns = `${TABLES[table]}, shard, ${COUNT_COLUMNS}`;
  const marks = `VALUES (${columns.replace(/\w+/g, "?")})`;
  return `INSERT INTO ${table} (${columns}) ${rows ?? marks} ON CONFLICT DO UPDATE SET ${ADDED.join()}`;
}

const ADD_TO_TOTALS = upsert("usage_totals");
const ADD_TO_SENDER = upsert("usage_senders");
const SUMS = Object.entries(COLUMNS).map(([name, column]) => `sum(${column}) AS ${name}`);
const SPENT = "SELECT total(input + output) AS tokens, total(cost) AS cost";
const toDate = (rows: string): string =>
  `${SPENT}, (SELECT total(cost) FROM ${rows} day BETWEEN ? AND ?) AS monthCost FROM ${rows} day = ?`;
const TO_DATE_BY_ALL = toDate("usage_totals WHERE");
const TO_DATE_BY_SENDER = toDate("usage_senders WHERE sender = ? AND");
const REMEMBERED_SENDERS = 2000;

function conditionOf({ from, to, sender, model }: UsageFilter): [where: string, ...values: string[]] {
  const tests = Object.entries({ sender, model }).filter((test): test is [string, string] => test[1] !== undefined);
  const where = ["WHERE day BETWEEN ? AND ?", ...tests.map(([column]) => `${column} = ?`)].join(" AND ");
  return [where, from, to, ...tests.map(([, value]) => value)];
}

/** An agent's model calls, summed by day and model, and again by sender. It outlasts the sessions that made them. */
export class UsageLedger {
  /** A turn checks its budgets several times, so what was read is kept and added to. The key of all senders is unset. */
  #known: { day: string; invalidations: number; spent: Map<string | undefined, SpentToDate> } | undefined;

  constructor(private readonly db: Database) {}

  /** A database that no gateway has opened since its upgrade has no such tables. */
  get exists(): boolean {
    return this.db.get("SELECT 1 FROM sqlite_schema WHERE name = 'usage_totals'") !== undefined;
  }

  add(row: UsageRow): void {
    const rest = [row.shard ?? 0, ...COUNTS.map((name) => row[name])];
    this.db.run(ADD_TO_TOTALS, row.day, row.model, ...rest);
    this.db.run(ADD_TO_SENDER, row.sender, row.day, row.model, ...rest);
    if (this.#known?.day !== row.day) this.#known = undefined;
    for (const sender of [undefined, row.sender]) {
      const spent = this.#known?.spent.get(sender);
      if (spent)
        this.#known?.spent.set(
          sender,
          plus(spent, { tokens: row.input + row.output, cost: row.cost, monthCost: row.cost }),
        );
    }
  }

  /** The totals keep what the sender used. */
  removeSender({ sender, day, shard }: SenderDay): void {
    this.db.run("DELETE FROM usage_senders WHERE sender = ? AND day = ? AND shard = ?", sender, day, shard);
    this.#known = undefined;
  }

  daysOf(sender: string): SenderDay[] {
    return this.db.all("SELECT DISTINCT sender, day, shard FROM usage_senders WHERE sender = ?", sender);
  }

  /** Moves all rows into shard 0. The sums stay as they are. */
  joinShards(): void {
    this.db.atomically(() => {
      for (const [table, keys] of Object.entries(TABLES) as [keyof typeof TABLES, string][]) {
        this.db.run(upsert(table, `SELECT ${keys}, 0, ${COUNT_COLUMNS} FROM ${table} WHERE shard > 0`));
        this.db.run(`DELETE FROM ${table} WHERE shard > 0`);
      }
    });
  }

  /** What all senders, or one, have spent on a day of a month. */
  spent({ from, to }: UsageFilter, day: string, sender?: string): SpentToDate {
    const { invalidations } = this.db;
    if (
      this.#known?.day !== day ||
      this.#known.invalidations !== invalidations ||
      this.#known.spent.size > REMEMBERED_SENDERS
    )
      this.#known = { day, invalidations, spent: new Map() };
    const { spent } = this.#known;
    const found =
      spent.get(sender) ??
      ((sender === undefined
        ? this.db.get(TO_DATE_BY_ALL, from, to, day)
        : this.db.get(TO_DATE_BY_SENDER, sender, from, to, sender, day)) as SpentToDate);
    spent.set(sender, found);
    return found;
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
