import { fromJson } from "../database.ts";
import { Sqlite } from "../sqlite.ts";
import { nameOfRow } from "./copy.ts";
import type { RowChange } from "./tables.ts";

/** A session's rows while they arrive. They hold its files, so SQLite spills them to a file that nothing else can open. */
export class GatheredRows {
  readonly #db = new Sqlite("").exec(
    "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; CREATE TABLE rows (name TEXT PRIMARY KEY, change TEXT)",
  );
  readonly #add = this.#db.prepare("INSERT OR REPLACE INTO rows VALUES (?, ?)");
  readonly #has = this.#db.prepare("SELECT 1 FROM rows WHERE name = ?");

  /** Replaces an earlier change to the same row. */
  add(change: RowChange): void {
    this.#add.run(nameOfRow(change), JSON.stringify(change));
  }

  has(name: string): boolean {
    return this.#has.get(name) !== undefined;
  }

  *values(): Generator<RowChange> {
    for (const { change } of this.#db.prepare<[], { change: string }>("SELECT change FROM rows").iterate())
      yield fromJson<RowChange>(change);
  }

  close(): void {
    this.#db.close();
  }
}
