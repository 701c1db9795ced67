import { join } from "node:path";
import { isBusy, openPrivate } from "./database.ts";

export const LOCK_FILE = "gateway.lock";
/** People delete a lock file that they take for stale. This second one then still keeps another gateway out. */
export const SPARE_LOCK_FILE = ".gateway.held";

export interface StateLock {
  release(): void;
}

function tryLock(file: string): StateLock | undefined {
  const db = openPrivate(file, 0);
  try {
    db.pragma("journal_mode = MEMORY");
    db.exec("BEGIN EXCLUSIVE");
    return { release: () => void db.close() };
  } catch (error) {
    db.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
}

/**
 * Claims a state directory, or returns nothing if another process has it. The claim is an open SQLite transaction,
 * which the operating system ends with the process, so a killed gateway leaves no lock behind.
 */
export function tryLockState(stateDir: string): StateLock | undefined {
  const spare = tryLock(join(stateDir, SPARE_LOCK_FILE));
  if (!spare) return undefined;
  let lock: StateLock | undefined;
  try {
    lock = tryLock(join(stateDir, LOCK_FILE));
  } finally {
    if (!lock) spare.release();
  }
  return lock && { release: () => [lock, spare].forEach((held) => held.release()) };
}

export function isStateInUse(stateDir: string): boolean {
  const lock = tryLockState(stateDir);
  lock?.release();
  return !lock;
}
