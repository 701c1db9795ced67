import { statSync } from "node:fs";
import { join } from "node:path";
import { type Connection, Sqlite } from "../sqlite.ts";
import { copyTo, makeCopyFolder, removeCopyFolder } from "./copy-folder.ts";
import { LATEST_RELEASE } from "./versions.ts";

const LOG = "-wal";

/** One of OpenClaw's databases, as far as its layout is known. */
export interface Layout {
  versions: readonly number[];
  /** The columns that are read, by table. */
  tables: (version: number) => Record<string, readonly string[]>;
}

export class UnknownSchemaError extends Error {
  override readonly name = "UnknownSchemaError";

  constructor(
    readonly version: number,
    problem: string,
  ) {
    super(`its schema is version ${version}, ${problem}`);
  }
}

/** Changes whenever the database or its write-ahead log does. */
export function databaseFingerprint(file: string): string {
  return [file, file + LOG]
    .map((part) => statSync(part, { throwIfNoEntry: false }))
    .map((stats) => (stats?.size ? `${stats.size}:${stats.mtimeMs}` : ""))
    .join("+");
}

export const versionOf = (db: Connection): number => db.pragma("user_version", { simple: true }) as number;

/** None, if there is no such table. */
export const columnsOf = (db: Connection, table: string): string[] =>
  db.prepare<[string], string>("SELECT name FROM pragma_table_xinfo(?)").pluck().all(table);

function checkLayout(db: Connection, { versions, tables }: Layout): void {
  const version = versionOf(db);
  const repair = `Update OpenClaw to ${LATEST_RELEASE} and run openclaw doctor --fix`;
  if (!versions.includes(version)) {
    const isLater = version > Math.max(...versions);
    const advice = isLater ? "Update Chartroom, since a later OpenClaw wrote it" : `${repair}, which converts it`;
    throw new UnknownSchemaError(version, `and Chartroom knows ${versions.join(", ")}. ${advice}`);
  }
  for (const [table, needed] of Object.entries(tables(version))) {
    const columns = columnsOf(db, table);
    const missing = columns.length === 0 ? table : needed.find((name) => !columns.includes(name));
    if (missing === undefined) continue;
    const part = missing === table ? `table ${table}` : `column ${table}.${missing}`;
    throw new UnknownSchemaError(version, `but it has no ${part}. ${repair}, or restore it from a backup`);
  }
}

/**
 * Reads a copy of the database, made under `dir`. Even a read-only connection to the original would write to its
 * `-shm` file, and one that skips that file would miss what is in the write-ahead log.
 */
export async function readCopy<T>(
  { file, layout, dir }: { file: string; layout: Layout; dir: string },
  read: (db: Connection, fingerprint: string) => T | Promise<T>,
): Promise<T> {
  const folder = makeCopyFolder(dir);
  const copy = join(folder, "copy.sqlite");
  let db: Connection | undefined;
  try {
    const fingerprint = databaseFingerprint(file);
    await copyTo(file, copy);
    if (statSync(file + LOG, { throwIfNoEntry: false })) await copyTo(file + LOG, copy + LOG);
    if (databaseFingerprint(file) !== fingerprint) throw new Error("it changed while it was read. Stop OpenClaw first");
    db = new Sqlite(copy, { readonly: true });
    db.exec("BEGIN");
    checkLayout(db, layout);
    // Its files are open now, so a process that is killed need leave nothing behind. Windows cannot do that.
    if (process.platform !== "win32") removeCopyFolder(folder);
    return await read(db, fingerprint);
  } finally {
    db?.close();
    removeCopyFolder(folder);
  }
}
