import { join } from "node:path";
import { isBusy, openPrivate } from "./database.ts";

export const LOCK_FILE = "gateway.lock";

export interface StateLock {
  release(): void;
}

/**
 * Claims a state directory, or returns nothing if another process has it. The claim is an open SQLite transaction,
 * which the operating system ends with the process, so a killed gateway leaves no lock behind.
 */
export function tryLockState(stateDir: string): StateLock | undefined {
  const db = openPrivate(join(stateDir, LOCK_FILE), 0);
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
