import { fromJson, fromOptionalJson, type SqlValue } from "../database.ts";
import { Sqlite, type Statement } from "../sqlite.ts";

const TABLES = `
  CREATE TABLE rows (key TEXT NOT NULL UNIQUE, updated_at INTEGER NOT NULL, row TEXT NOT NULL);
  CREATE TABLE nodes (position INTEGER PRIMARY KEY, parent INTEGER);
  CREATE TABLE names (id TEXT PRIMARY KEY, position INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE live (position INTEGER PRIMARY KEY);
  CREATE TABLE anchors (position INTEGER PRIMARY KEY, entry_id INTEGER);
  CREATE TABLE stored (at INTEGER, role TEXT, id INTEGER, PRIMARY KEY (at, role, id)) WITHOUT ROWID;
  CREATE TABLE moves (old_id INTEGER PRIMARY KEY, new_id INTEGER NOT NULL);
`;

/** A temporary database for whatever grows with a legacy file. SQLite spills it to a file that nothing else can open. */
export class Scratch {
  readonly #db = new Sqlite("");
  readonly #statements = new Map<string, Statement<SqlValue[]>>();

  constructor() {
    this.#db.exec(`PRAGMA temp_store = FILE; ${TABLES} BEGIN`);
  }

  /** Several legacy keys can spell one session. The row that was updated last stands for it. */
  addRow(key: string, updatedAt: number, row: object): void {
    const sql = `INSERT INTO rows VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE
                 SET updated_at = excluded.updated_at, row = excluded.row WHERE excluded.updated_at > updated_at`;
    this.#run(sql, key, updatedAt, JSON.stringify(row));
  }

  rowAt<Row>(key: string): Row | undefined {
    return fromOptionalJson<Row>(this.#value<string>("SELECT row FROM rows WHERE key = ?", key) ?? null);
  }

  countRows(): number {
    return this.#value("SELECT count(*) FROM rows") ?? 0;
  }

  *rows<Row>(): Generator<Row> {
    const count = this.countRows();
    for (let id = 1; id <= count; id++)
      yield fromJson<Row>(this.#value<string>("SELECT row FROM rows WHERE rowid = ?", id) ?? "");
  }

  clearTree(): void {
    for (const table of ["nodes", "names", "live", "anchors"]) this.#run(`DELETE FROM ${table}`);
  }

  addNode(position: number, id: string | undefined, parent: number | null): void {
    this.#run("INSERT INTO nodes VALUES (?, ?)", position, parent);
    if (id !== undefined) this.#run("INSERT OR REPLACE INTO names VALUES (?, ?)", id, position);
  }

  positionOf(id: string): number | undefined {
    return this.#value("SELECT position FROM names WHERE id = ?", id);
  }

  /** Marks the chain from `leaf` to the root. A parent always has a lower position, so the chain ends. */
  markLive(leaf: number | null): void {
    this.#run(
      `WITH RECURSIVE chain (position) AS (SELECT ? UNION ALL SELECT parent FROM chain JOIN nodes USING (position))
       INSERT INTO live SELECT position FROM chain WHERE position NOT NULL`,
      leaf,
    );
  }

  isLive(position: number): boolean {
    return this.#value("SELECT 1 FROM live WHERE position = ?", position) !== undefined;
  }

  /** An anchor is an entry that a compaction or reset keeps from. */
  addAnchor(position: number): void {
    this.#run("INSERT OR IGNORE INTO anchors (position) VALUES (?)", position);
  }

  /** Notes the transcript's entry that the live anchors between these positions stand for. */
  placeAnchors(from: number, to: number, entryId: number): void {
    this.#run(
      "UPDATE anchors SET entry_id = ? WHERE position BETWEEN ? AND ? AND +position IN live",
      entryId,
      from,
      to,
    );
  }

  anchorEntry(position: number): number | undefined {
    return this.#value("SELECT entry_id FROM anchors WHERE position = ? AND entry_id NOT NULL", position);
  }

  clearStored(): void {
    for (const table of ["stored", "moves"]) this.#run(`DELETE FROM ${table}`);
  }

  addStored(id: number, at: number, role: string): void {
    this.#run("INSERT INTO stored VALUES (?, ?, ?)", at, role, id);
  }

  /** The first stored entry with this time and role that has not been asked for yet. */
  takeStored(at: number, role: string): number | undefined {
    const id = this.#value("SELECT id FROM stored WHERE at = ? AND role = ? ORDER BY id LIMIT 1", at, role);
    if (id !== undefined) this.#run("DELETE FROM stored WHERE at = ? AND role = ? AND id = ?", at, role, id);
    return id;
  }

  addMove(oldId: number, newId: number): void {
    this.#run("INSERT INTO moves VALUES (?, ?)", oldId, newId);
  }

  movedTo(oldId: number): number | undefined {
    return this.#value("SELECT new_id FROM moves WHERE old_id = ?", oldId);
  }

  firstMovedFrom(oldId: number): number | undefined {
    return this.#value("SELECT new_id FROM moves WHERE old_id >= ? ORDER BY old_id LIMIT 1", oldId);
  }

  close(): void {
    this.#db.close();
  }

  #statement(sql: string): Statement<SqlValue[]> {
    const statement = this.#statements.get(sql) ?? this.#db.prepare<SqlValue[]>(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #run(sql: string, ...values: SqlValue[]): void {
    this.#statement(sql).run(...values);
  }

  #value<T = number>(sql: string, ...values: SqlValue[]): T | undefined {
    return this.#statement(sql)
      .pluck()
      .get(...values) as T | undefined;
  }
}
