import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Database, fromJson } from "../database.ts";
import { unlessDamaged } from "../damage.ts";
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

/** What the shared database says of the copy as a whole. */
export interface Progress {
  /** The newest epoch that this gateway has been given. */
  epoch: number;
  /** Someone has asked this gateway about the whole cluster, so it keeps all that it has copied. */
  keepsAll: boolean;
}

export function readProgress(db: Database): Progress | undefined {
  const isCopy = unlessDamaged(() => db.get("SELECT 1 FROM sqlite_schema WHERE name = 'replica_progress'"));
  const row = isCopy ? db.get<{ progress: string }>("SELECT progress FROM replica_progress") : undefined;
  return row && fromJson(row.progress);
}

export function saveProgress(db: Database, progress: Progress): void {
  db.run("CREATE TABLE IF NOT EXISTS replica_progress (id INTEGER PRIMARY KEY, progress TEXT NOT NULL)");
  db.run("REPLACE INTO replica_progress VALUES (1, ?)", JSON.stringify(progress));
}
