import { type Database, fromJson, fromOptionalJson, type SqlValue, toOptionalJson } from "../database.ts";
import { type Row, type RowChange, type Table, tablesOf } from "./tables.ts";

/** A change, with the row that it replaced. Neither has the columns that can hold a file. */
export interface Difference extends RowChange {
  before: Row | null;
}

/** How far the copy of a scope has got. `run` is the host's own note. */
export interface Mark<Run> {
  version: number;
  run?: Run;
}

/** Rows by their `nameOfRow`. */
export interface NamedRows {
  has(name: string): boolean;
  values(): Iterable<RowChange>;
}

const UNDO = Symbol("undo");

function withoutFiles(row: Row | null): Row | null {
  if (!row) return null;
  const { entry: _entry, letter: _letter, ...rest } = row;
  return rest;
}

export const nameOfRow = ({ table, key }: Pick<RowChange, "table" | "key">): string => JSON.stringify([table, ...key]);

/** A database as a copy of what a cluster holds. It takes changes made elsewhere, and says what a transaction changed. */
export class Copy<Run> {
  readonly #tables: Map<string, Table>;
  #touched: Set<string> | undefined;

  constructor(readonly db: Database) {
    db.run("CREATE TABLE IF NOT EXISTS replica_marks (scope TEXT PRIMARY KEY, version INTEGER NOT NULL, run TEXT)");
    db.define("touched", (name) => void this.#touched?.add(String(name)));
    this.#tables = tablesOf(db);
    for (const { name, keyColumns } of this.#tables.values()) {
      for (const [event, row] of Object.entries({ INSERT: "NEW", UPDATE: "NEW", DELETE: "OLD" })) {
        const key = keyColumns.map((column) => `${row}.${column}`).join();
        db.run(`CREATE TEMP TRIGGER ${name}_${event} AFTER ${event} ON main.${name}
                BEGIN SELECT touched(json_array('${name}', ${key})); END`);
      }
    }
  }

  mark(scope: string): Mark<Run> {
    const sql = "SELECT version, run FROM replica_marks WHERE scope = ?";
    const { version = 0, run = null } = this.db.get<{ version: number; run: string | null }>(sql, scope) ?? {};
    return { version, run: fromOptionalJson(run) };
  }

  setMark(scope: string, { version, run }: Mark<Run>): void {
    this.db.run("INSERT OR REPLACE INTO replica_marks VALUES (?, ?, ?)", scope, version, toOptionalJson(run));
  }

  /** Runs `work` and undoes it. Returns the rows that it wrote, as they were when it ended. */
  wouldChange(work: () => void): RowChange[] {
    const touched = (this.#touched = new Set());
    let rows: RowChange[] = [];
    try {
      this.db.atomically(() => {
        work();
        rows = [...touched].map((name) => {
          const [table, ...key] = fromJson<[string, ...SqlValue[]]>(name);
          return this.#table(table).read(key);
        });
        throw UNDO;
      });
    } catch (error) {
      if (error !== UNDO) throw error;
    } finally {
      this.#touched = undefined;
    }
    return rows;
  }

  write(changes: Iterable<RowChange>): Difference[] {
    return Array.from(changes, (change) => {
      const table = this.#table(change.table);
      const before = withoutFiles(table.stored(change.key));
      table.write(change);
      return { ...change, row: withoutFiles(change.row), before };
    });
  }

  addMissing(changes: readonly RowChange[]): void {
    this.write(changes.filter(({ table, key }) => this.#table(table).stored(key) === null));
  }

  /** Leaves an owner with these rows and no others. */
  replace(owner: string | null, rows: NamedRows): Difference[] {
    const present = [...this.#tables.values()].flatMap((table) =>
      Array.from(table.keysOf(owner), (key) => ({ table: table.name, key, row: null })),
    );
    const gone = present.filter((change) => !rows.has(nameOfRow(change)));
    return [...this.write(gone), ...this.write(rows.values())];
  }

  #table(name: string): Table {
    const table = this.#tables.get(name);
    if (!table) throw new Error(`${this.db.file} has no table ${name}`);
    return table;
  }
}
