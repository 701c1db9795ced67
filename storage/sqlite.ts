import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";

export type Connection = BetterSqlite.Database;
export type Statement<Values extends unknown[]> = BetterSqlite.Statement<Values>;

// Major 13 carries its binaries, so it needs no install script, but it crashes on Node 20. Major 12 can abort on
// Node 24.19 and later. Both are optional dependencies, and npm leaves 13 out where it cannot run.
const PACKAGE = Number.parseInt(process.versions.node) >= 22 ? "better-sqlite3-13" : "better-sqlite3";

class SqliteMissingError extends Error {
  override readonly name = "SqliteMissingError";

  constructor(cause: unknown) {
    super(
      `SQLite (the package ${PACKAGE}) is not installed for Node ${process.versions.node}. Install Chartroom again ` +
        "with this Node, without --omit=optional. On Node 20 that also takes install scripts, Python, make and a C++ " +
        "compiler; --foreground-scripts shows why a build fails.",
      { cause },
    );
  }
}

function load(): typeof BetterSqlite {
  try {
    const Loaded = createRequire(import.meta.url)(PACKAGE) as typeof BetterSqlite;
    // The binary is only looked for by the first database.
    new Loaded(":memory:").close();
    return Loaded;
  } catch (error) {
    throw new SqliteMissingError(error);
  }
}

export const Sqlite: typeof BetterSqlite = load();

/** For a thread that has to load the same copy: two in one process would drop each other's locks. */
export const sqlitePath = (): string => createRequire(import.meta.url).resolve(PACKAGE);
