import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { databasesIn, inspecting } from "./backup.ts";
import { unlessDamaged } from "./damage.ts";
import { Database, StateError } from "./database.ts";
import { membershipFile, readMembership } from "./replica/membership.ts";
import { tablesOf } from "./replica/tables.ts";
import { sharedDatabaseFile, sharedSchema } from "./shared/store.ts";

// For moving a state directory's data into a cluster, and out of one.

const TELLTALE_TABLES = [
  "sessions",
  "messages",
  "outbox",
  "jobs",
  "cursors",
  "pairing_requests",
  "paired_senders",
  "blocked_senders",
];

/** Where a gateway's own databases are while they are being imported. */
export const importFolder = (stateDir: string): string => join(stateDir, "importing");

function hasRows(db: Database, tables: string[]): boolean {
  return db
    .all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'")
    .some(({ name }) => tables.includes(name) && db.get(`SELECT 1 FROM ${name}`) !== undefined);
}

const hasCopiedScopes = (shared: Database): boolean =>
  unlessDamaged(() => hasRows(shared, ["replica_scopes"])) === true;

export function hasOwnData(stateDir: string): boolean {
  return databasesIn(stateDir).some(({ path, schema }) =>
    inspecting(join(stateDir, path), schema, (db) => hasRows(db, TELLTALE_TABLES)),
  );
}

/** A gateway's own data would be neither seen by the others nor kept apart from theirs. */
export function checkMayJoin(stateDir: string): void {
  if (existsSync(importFolder(stateDir)))
    throw new StateError(`An import from ${stateDir} is not finished. Run \`chartroom cluster import\` again.`);
  if (readMembership(stateDir) || !hasOwnData(stateDir)) return;
  throw new StateError(
    `${stateDir} holds the data of a gateway that ran on its own. Move it into the cluster with ` +
      "`chartroom cluster import`, or start with an empty directory.",
  );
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

/** Whether the directory is a copy of a cluster's data. Its marker may have been deleted by hand. */
export function isCopy(stateDir: string): boolean {
  const shared = sharedDatabaseFile(stateDir);
  return Boolean(readMembership(stateDir) ?? (existsSync(shared) && inspecting(shared, sharedSchema, hasCopiedScopes)));
}

/** Throws unless a gateway can go on from the state directory on its own. */
export function checkIsOwnData(stateDir: string, shared: Database): void {
  if (existsSync(importFolder(stateDir))) {
    throw new StateError(
      `An import into a cluster is not finished. Run \`chartroom cluster import\` again, or to call it off, move ` +
        `the databases in ${importFolder(stateDir)} back up into ${stateDir} and delete that folder and cluster.json.`,
    );
  }
  if (!readMembership(stateDir) && !hasCopiedScopes(shared)) return;
  throw new StateError(
    `${stateDir} holds a copy of a cluster's data, which may be only a part, but the config has no cluster. To go on ` +
      "alone, stop all gateways, put the block back and run `chartroom cluster export`.",
  );
}

function dropBookkeeping(db: Database): void {
  for (const table of ["rows", "scopes", "marks"]) db.run(`DROP TABLE IF EXISTS replica_${table}`);
}

/** Makes a copy the directory of a gateway on its own. */
export function makeOwn(stateDir: string): void {
  for (const { path, schema } of databasesIn(stateDir)) {
    const db = new Database(join(stateDir, path), schema, "write");
    try {
      dropBookkeeping(db);
    } finally {
      db.close();
    }
  }
  rmSync(membershipFile(stateDir), { force: true });
}

/** A copy of format 1 does not say which rows are whose, so none of them could be replaced or forgotten. */
export function emptyOldCopy(db: Database): void {
  // An old gateway makes the table also when it is started by mistake, but it leaves it empty.
  if (!hasRows(db, ["replica_marks"])) return;
  db.atomically(() => {
    for (const name of tablesOf(db).keys()) db.run(`DELETE FROM ${name}`);
    dropBookkeeping(db);
  });
}
