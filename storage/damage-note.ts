import { existsSync, rmSync, writeFileSync } from "node:fs";
import type { Database } from "./database.ts";

// Damage shows only when its page is read. An empty file beside the database carries the news over a restart.
const noteOf = (file: string): string => `${file}.damaged`;

export function noteDamage(file: string): void {
  try {
    writeFileSync(noteOf(file), "", { mode: 0o600 });
  } catch {
    // The damage is then reported when it is next met.
  }
}

/** Reads the whole database, but only if it has a note: the operator may have put a sound one in its place. */
export function isStillDamaged(db: Database): boolean {
  return existsSync(noteOf(db.file)) && db.damage().length > 0;
}

export function clearDamageNote(file: string): void {
  rmSync(noteOf(file), { force: true });
}
