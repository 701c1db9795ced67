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

export const nameOfRow = ({ table, key }: Omit<RowChange, "row">): string => JSON.stringify([table, ...key]);

/** For each table, the rows of `owner`: a session's key, an account's key, or `NULL` for those of neither. */
export const OWNED_ROWS: Record<string, string> = {
  pending_history: "message_id IN (SELECT id FROM messages WHERE session_key = owner)",
  messages: "session_key = owner",
  journal: "session_key = owner",
  transcript: "session_key = owner",
  outbox: "session_key IS owner",
  legacy_sessions: "key = owner",
  legacy_entries: "session_key = owner",
  sessions: "key = owner",
  legacy_stores: "owner IS NULL",
  cursors: "channel || '/' || account_id = owner",
  pairing_requests: "owner IS NULL",
  paired_senders: "owner IS NULL",
  owners: "owner IS NULL",
};

/** A gateway on its own never looks rows up this way, so it does not pay for these. */
const INDEXES: Record<string, string> = { outbox: "session_key", pending_history: "message_id" };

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
    if (name in INDEXES) db.run(`CREATE INDEX IF NOT EXISTS replica_${name} ON ${name} (${INDEXES[name]})`);
  }

  read(key: SqlValue[]): RowChange {
    const row = this.db.get<Row>(`SELECT * FROM ${this.name} WHERE ${this.#isKey}`, ...key) ?? null;
    if (row && this.#files) row.entry = this.#files.inlined(String(row.entry));
    return { table: this.name, key, row };
  }

  write({ key, row }: RowChange): void {
    if (!row) return void this.db.run(`DELETE FROM ${this.name} WHERE ${this.#isKey}`, ...key);
    this.#files?.release(Number(key[0]));
    const stored = this.#files ? { ...row, entry: this.#files.moveOut(Number(key[0]), String(row.entry)) } : row;
    const marks = this.#columns.map(() => "?").join();
    const sql = `INSERT OR REPLACE INTO ${this.name} (${this.#columns.join()}) VALUES (${marks})`;
    this.db.run(sql, ...this.#columns.map((column) => stored[column] ?? null));
  }

  keysOf(owner: string | null): SqlValue[][] {
    const [keys, test] = [this.keyColumns.join(), OWNED_ROWS[this.name]?.replace("owner", "?")];
    return this.db
      .all<Row>(`SELECT ${keys} FROM ${this.name} WHERE ${test} ORDER BY ${keys}`, owner)
      .map((row) => Object.values(row));
  }
}

/** The database's tables that a cluster shares, by name. */
export function tablesOf(db: Database): Map<string, Table> {
  const present = db.all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  const names = Object.keys(OWNED_ROWS).filter((name) => present.some((table) => table.name === name));
  return new Map(names.map((name) => [name, new Table(db, name)]));
}
