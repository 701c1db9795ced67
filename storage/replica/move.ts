import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { databasesIn, inspecting } from "../backup.ts";
import { Database } from "../database.ts";

const TELLTALE_TABLES = ["sessions", "messages", "outbox", "cursors", "pairing_requests", "paired_senders"];

export function hasOwnData(stateDir: string): boolean {
  const hasRows = (db: Database): boolean =>
    db
      .all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'")
      .some(({ name }) => TELLTALE_TABLES.includes(name) && db.get(`SELECT 1 FROM ${name}`) !== undefined);
  return databasesIn(stateDir).some(({ path, schema }) => inspecting(join(stateDir, path), schema, hasRows));
}

/** Moves the databases to the same places under `to`. After a move that broke off, what is there already stays. */
export function moveDatabases(from: string, to: string): void {
  for (const { path, schema } of databasesIn(from)) {
    if (existsSync(join(to, path))) continue;
    // Closing it folds the write-ahead log into the file.
    new Database(join(from, path), schema, "write").close();
    mkdirSync(dirname(join(to, path)), { recursive: true, mode: 0o700 });
    renameSync(join(from, path), join(to, path));
  }
}
