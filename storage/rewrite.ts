import { once } from "node:events";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { Database } from "./database.ts";
import { Sqlite, sqlitePath } from "./sqlite.ts";

// A deleted row stays in the file: in free pages, in the gaps of pages that are in use, and in the write-ahead log.
// `secure_delete` would cost every turn, and reach neither what was deleted earlier nor what a page split left behind.

/** A file of this size takes about as long to rewrite as a thread does to start. */
const SMALL_BYTES = 8 * 1024 * 1024;
const READER_WAIT_MS = 3000;
const LOOK_AGAIN_MS = 100;

const REWRITE = "VACUUM; PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)";
const IN_THREAD = `
  const { path, file, sql } = require("node:worker_threads").workerData;
  const db = new (require(path))(file, { fileMustExist: true });
  try { db.exec(sql); } catch (error) { throw new Error(error.message); } finally { db.close(); }`;

/**
 * Writes a database anew from its live rows. It takes a connection of its own, since the gateway's would build the
 * copy in memory. With `inThread` the event loop goes on meanwhile, and writers are turned away as by any lock.
 */
export async function rewrite({ file }: Database, { inThread }: { inThread: boolean }): Promise<void> {
  if (inThread && statSync(file).size > SMALL_BYTES) {
    const workerData = { path: sqlitePath(), file, sql: REWRITE };
    await once(new Worker(IN_THREAD, { eval: true, execArgv: [], workerData }), "exit");
    return;
  }
  const db = new Sqlite(file, { fileMustExist: true, timeout: 0 });
  try {
    db.exec(REWRITE);
  } finally {
    db.close();
  }
}

/** Moves the write-ahead log into the file and empties it. Returns false if another process goes on reading from it. */
export async function emptyLog(db: Database, signal: AbortSignal): Promise<boolean> {
  for (let waitedMs = 0; db.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy; waitedMs += LOOK_AGAIN_MS) {
    if (waitedMs >= READER_WAIT_MS) return false;
    await sleep(LOOK_AGAIN_MS, undefined, { signal });
  }
  return true;
}
