import { type Database, fromJson, type SqlValue } from "../database.ts";
import { BLANK, HEAD, type Layout } from "./pages.ts";
import { nameOfRow, type RowChange, type Table, tablesOf } from "./tables.ts";

export interface Mark {
  layout: Layout;
  /** Null if the rows are those of the layout's version. Otherwise the epoch in which they were written, or `IN_DOUBT`. */
  epoch: number | null;
}

export interface Writer {
  /** The scope that a table's rows belong to. */
  scopeOf(table: string): string | undefined;
  /** It is told the page of each row that is written. A new row is in the head. */
  touch(scope: string, page: number): undefined;
}

export const IN_DOUBT = -1;
export const LAST_PAGE = Number.MAX_SAFE_INTEGER;

const SCHEMA = [
  "TABLE replica_scopes (scope TEXT PRIMARY KEY, layout TEXT NOT NULL, epoch INTEGER) WITHOUT ROWID",
  "INDEX replica_held ON replica_scopes (epoch) WHERE epoch NOT NULL",
  "TABLE replica_rows (scope TEXT, name TEXT, page INTEGER, PRIMARY KEY (scope, name)) WITHOUT ROWID",
  "INDEX replica_pages ON replica_rows (scope, page)",
];
const IS_OPEN = "status IN ('pending', 'sending', 'shown', 'stale')";
const OPEN_SENDS = `SELECT 1 FROM outbox INDEXED BY replica_open WHERE session_key IS ? AND ${IS_OPEN}`;
const WORK = `${OPEN_SENDS} UNION ALL SELECT 1 FROM sessions WHERE key = ? AND state <> 'idle'
  UNION ALL SELECT 1 FROM messages INDEXED BY messages_held WHERE waits_for NOT NULL AND session_key = ?`;

/** A database as a copy of some of a cluster's scopes. It knows the version of each, and the page of each row. */
export class Copy {
  #writer: Writer | undefined;
  readonly #tables: Map<string, Table>;

  constructor(readonly db: Database) {
    this.#tables = tablesOf(db);
    const ofAgent = this.#tables.has("outbox") ? [`INDEX replica_open ON outbox (session_key) WHERE ${IS_OPEN}`] : [];
    for (const part of [...SCHEMA, ...ofAgent]) db.run(`CREATE ${part.replace(" ", " IF NOT EXISTS ")}`);
    // The cluster has whatever a power cut takes from here.
    db.run("PRAGMA synchronous = NORMAL");
    db.define("writer", (table) => this.#writer?.scopeOf(String(table)));
    db.define("name_of", (table, ...key) => nameOfRow({ table: String(table), key }));
    db.define("touch", (scope, page) => this.#writer?.touch(String(scope), Number(page)));
    for (const { name, keyColumns } of this.#tables.values()) {
      const scope = `writer('${name}')`;
      for (const [event, row] of Object.entries({ INSERT: "NEW", UPDATE: "NEW", DELETE: "OLD" })) {
        const named = `name_of('${name}', ${keyColumns.map((column) => `${row}.${column}`).join()})`;
        db.run(`CREATE TEMP TRIGGER ${name}_${event} AFTER ${event} ON main.${name} WHEN ${scope} NOT NULL BEGIN
                INSERT INTO replica_rows VALUES (${scope}, ${named}, ${HEAD}) ON CONFLICT DO NOTHING;
                SELECT touch(scope, page) FROM replica_rows WHERE scope = ${scope} AND name = ${named}; END`);
      }
    }
  }

  writing<T>(writer: Writer, work: () => T): T {
    this.#writer = writer;
    try {
      return work();
    } finally {
      this.#writer = undefined;
    }
  }

  mark(scope: string): Mark {
    const sql = "SELECT layout, epoch FROM replica_scopes WHERE scope = ?";
    const row = this.db.get<{ layout: string; epoch: number | null }>(sql, scope);
    return row ? { ...row, layout: fromJson(row.layout) } : { layout: BLANK, epoch: IN_DOUBT };
  }

  setMark(scope: string, { layout, epoch }: Mark): void {
    this.db.run("REPLACE INTO replica_scopes VALUES (?, ?, ?)", scope, JSON.stringify(layout), epoch);
  }

  scopes(which: "all" | "unconfirmed"): string[] {
    const sql = `SELECT scope FROM replica_scopes ${which === "all" ? "" : "WHERE epoch NOT NULL"}`;
    return this.db.all<{ scope: string }>(sql).map(({ scope }) => scope);
  }

  forget(scope: string): void {
    this.write(scope, this.keysIn(scope, HEAD, LAST_PAGE));
    this.db.run("DELETE FROM replica_scopes WHERE scope = ?", scope);
  }

  /** The cluster has all that was written in this epoch. */
  confirm(epoch: number): void {
    this.db.run("UPDATE replica_scopes SET epoch = NULL WHERE epoch = ?", epoch);
  }

  /** Whether a gateway that takes the owner's rows over has anything to do. */
  isBusy(owner: string | null): boolean {
    return this.#tables.has("outbox") && this.db.get(WORK, owner, owner, owner) !== undefined;
  }

  isSending(owner: string | null): boolean {
    return this.#tables.has("outbox") && this.db.get(`${OPEN_SENDS} AND status = 'sending'`, owner) !== undefined;
  }

  /** Rows that are gone leave their page. Returns the others. */
  place(scope: string, rows: RowChange[], page?: number): RowChange[] {
    for (const change of rows) {
      if (!change.row) this.db.run("DELETE FROM replica_rows WHERE scope = ? AND name = ?", scope, nameOfRow(change));
      else if (page !== undefined)
        this.db.run("REPLACE INTO replica_rows VALUES (?, ?, ?)", scope, nameOfRow(change), page);
    }
    return rows.filter(({ row }) => row);
  }

  write(scope: string, rows: RowChange[], page?: number): void {
    for (const change of rows) this.#table(change.table).write(change);
    this.place(scope, rows, page);
  }

  read({ table, key }: RowChange): RowChange {
    return this.#table(table).read(key);
  }

  /** The rows of some pages, as changes that would delete them. */
  keysIn(scope: string, first: number, last = first): RowChange[] {
    const sql = "SELECT name FROM replica_rows INDEXED BY replica_pages WHERE scope = ? AND page BETWEEN ? AND ?";
    return this.db.all<{ name: string }>(sql, scope, first, last).map(({ name }) => {
      const [table, ...key] = fromJson<[string, ...SqlValue[]]>(name);
      return { table, key, row: null };
    });
  }

  #table(name: string): Table {
    const table = this.#tables.get(name);
    if (!table) throw new Error(`${this.db.file} has no table ${name}`);
    return table;
  }
}
