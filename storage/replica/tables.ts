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

/**
 * For each table, the rows that belong to the session `owner`. Those of no session belong to `NULL`. A session comes
 * to life with its row in `sessions`, so an import takes that last.
 */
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
  cursors: "owner IS NULL",
  pairing_requests: "owner IS NULL",
  paired_senders: "owner IS NULL",
  owners: "owner IS NULL",
};

/** These have no rows in a cluster: a file travels inside its entry's row, and each copy takes it out again. */
export const FILE_TABLES = ["files", "entry_files"];

/** A gateway on its own never looks rows up this way, so it does not pay for these. */
const INDEXES: Record<string, string> = { outbox: "session_key", pending_history: "message_id" };

const PAGE_ROWS = 200;

/** Reads and writes one table's rows whole, whatever its columns are. */
export class Table {
  readonly keyColumns: string[];
  readonly #columns: string[];

  constructor(
    private readonly db: Database,
    readonly name: string,
  ) {
    const columns = db.all<{ name: string; pk: number }>("SELECT name, pk FROM pragma_table_info(?) ORDER BY pk", name);
    this.#columns = columns.map((column) => column.name);
    this.keyColumns = columns.filter(({ pk }) => pk > 0).map((column) => column.name);
    if (name in INDEXES) db.run(`CREATE INDEX IF NOT EXISTS replica_${name} ON ${name} (${INDEXES[name]})`);
  }

  /** The row as this database has it. */
  stored(key: SqlValue[]): Row | null {
    return this.db.get<Row>(`SELECT * FROM ${this.name} WHERE ${this.#keyIs("=")}`, ...key) ?? null;
  }

  /** The row as a cluster has it. */
  read(key: SqlValue[]): RowChange {
    return { table: this.name, key, row: this.stored(key) };
  }

  write({ key, row }: RowChange): void {
    if (!row) return void this.db.run(`DELETE FROM ${this.name} WHERE ${this.#keyIs("=")}`, ...key);
    const sql = `INSERT OR REPLACE INTO ${this.name} (${this.#columns.join()}) VALUES (${marks(this.#columns)})`;
    this.db.run(sql, ...this.#columns.map((column) => row[column] ?? null));
  }

  /** In the order of their keys, and one at a time, since any of them may hold a file. */
  *ownedBy(owner: string | null): Generator<RowChange> {
    for (const key of this.keysOf(owner)) yield this.read(key);
  }

  *keysOf(owner: string | null): Generator<SqlValue[]> {
    const test = OWNED_ROWS[this.name] ?? "FALSE";
    const keys = this.keyColumns.join();
    for (let after: SqlValue[] = []; ;) {
      const rest = after.length > 0 ? `AND ${this.#keyIs(">")}` : "";
      const sql = `SELECT ${keys} FROM ${this.name} WHERE ${test.replace("owner", "?")} ${rest} ORDER BY ${keys} LIMIT ?`;
      const rows = this.db.all<Row>(sql, owner, ...after, PAGE_ROWS);
      for (const row of rows) {
        after = this.keyColumns.map((column) => row[column] ?? null);
        yield after;
      }
      if (rows.length < PAGE_ROWS) return;
    }
  }

  #keyIs(comparison: string): string {
    return `(${this.keyColumns.join()}) ${comparison} (${marks(this.keyColumns)})`;
  }
}

/** A cluster has an entry and its files in one row, so they are stored together or not at all. */
class TranscriptTable extends Table {
  readonly #files: Files;

  constructor(db: Database) {
    super(db, "transcript");
    this.#files = new Files(db);
  }

  override read(key: SqlValue[]): RowChange {
    const { row, ...change } = super.read(key);
    return { ...change, row: row && { ...row, entry: this.#files.inlined(String(row.entry)) } };
  }

  override write({ row, ...change }: RowChange): void {
    const id = Number(change.key[0]);
    this.#files.release(id);
    super.write({ ...change, row: row && { ...row, entry: this.#files.moveOut(id, String(row.entry)) } });
  }
}

const marks = (columns: string[]): string => columns.map(() => "?").join();

/** The database's tables that a cluster shares, by name. */
export function tablesOf(db: Database): Map<string, Table> {
  const present = db.all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  const names = Object.keys(OWNED_ROWS).filter((name) => present.some((table) => table.name === name));
  return new Map(names.map((name) => [name, name === "transcript" ? new TranscriptTable(db) : new Table(db, name)]));
}

/** Every session that has a row in an agent's database. A refused message has a key, but no session. */
export function ownersIn(db: Database): string[] {
  const sql = `SELECT key FROM sessions UNION SELECT session_key FROM messages
               UNION SELECT session_key FROM outbox WHERE session_key NOT NULL`;
  return db.all<{ key: string }>(sql).map(({ key }) => key);
}
