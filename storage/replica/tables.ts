import { Files } from "../agent/files.ts";
import type { Database, SqlValue } from "../database.ts";

export type Row = Record<string, SqlValue>;

/** A row as it is after a change. `null` if it is gone. */
export interface RowChange {
  table: string;
  /** Its primary key. */
  key: SqlValue[];
  row: Row | null;
}

const SHARED =
  /^(?:sessions|messages|journal|transcript|outbox|tasks|jobs|told|cursors|owners|deletions|deletion_marks|(?:pending|legacy|pairing|paired|blocked|usage)_\w+)$/;

export const nameOfRow = ({ table, key }: Omit<RowChange, "row">): string => JSON.stringify([table, ...key]);

/** Reads and writes one table's rows whole. A cluster has an entry's files in its row, so both are stored or neither. */
export class Table {
  readonly keyColumns: string[];
  readonly #columns: string[];
  readonly #isKey: string;
  readonly #files: Files | undefined;

  constructor(
    private readonly db: Database,
    readonly name: string,
  ) {
    const columns = db.all<{ name: string; pk: number }>("SELECT name, pk FROM pragma_table_info(?) ORDER BY pk", name);
    this.#columns = columns.map((column) => column.name);
    this.keyColumns = columns.filter(({ pk }) => pk > 0).map((column) => column.name);
    this.#isKey = this.keyColumns.map((column) => `${column} = ?`).join(" AND ");
    this.#files = name === "transcript" ? new Files(db) : undefined;
  }

  read(key: SqlValue[]): RowChange {
    const row = this.db.get<Row>(`SELECT * FROM ${this.name} WHERE ${this.#isKey}`, ...key) ?? null;
    if (row && this.#files) row.entry = this.#files.inlined(String(row.entry));
    return { table: this.name, key, row };
  }

  write({ key, row }: RowChange): void {
    this.db.invalidations++;
    if (!row) return void this.db.run(`DELETE FROM ${this.name} WHERE ${this.#isKey}`, ...key);
    this.#files?.release(Number(key[0]));
    const stored = this.#files ? { ...row, entry: this.#files.moveOut(Number(key[0]), String(row.entry)) } : row;
    const marks = this.#columns.map(() => "?").join();
    const sql = `INSERT OR REPLACE INTO ${this.name} (${this.#columns.join()}) VALUES (${marks})`;
    this.db.run(sql, ...this.#columns.map((column) => stored[column] ?? null));
  }
}

/** The database's tables that a cluster shares, by name. */
export function tablesOf(db: Database): Map<string, Table> {
  const present = db.all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  return new Map(present.flatMap(({ name }) => (SHARED.test(name) ? [[name, new Table(db, name)]] : [])));
}
