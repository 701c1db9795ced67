import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Database, fromJson } from "../database.ts";
import { databasesIn, inspecting } from "../backup.ts";

/** Says that a state directory holds a copy of a cluster's data. */
export interface Membership {
  clusterId: string;
}

export const membershipFile = (stateDir: string): string => join(stateDir, "cluster.json");

/** Where a gateway's own databases are while they are being imported. */
export const importFolder = (stateDir: string): string => join(stateDir, "importing");

export function readMembership(stateDir: string): Membership | undefined {
  const file = membershipFile(stateDir);
  return existsSync(file) ? fromJson(readFileSync(file, "utf8")) : undefined;
}

export function saveMembership(stateDir: string, membership: Membership): void {
  writeFileSync(membershipFile(stateDir), JSON.stringify(membership), { mode: 0o600, flush: true });
}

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
