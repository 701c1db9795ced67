import { renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import type { Database } from "./database.ts";
import { syncPath } from "./sync.ts";

/** Copies a database whose file is gone, from the descriptors that are still open. Returns where the copy is. */
export function rescue(db: Database): string {
  const copy = `${db.file}.rescued-${new Date().toISOString().replace(/[-:.]/g, "")}`;
  const draft = `${copy}.partial`;
  try {
    db.copyTo(draft);
    syncPath(draft);
    renameSync(draft, copy);
    syncPath(dirname(copy));
    return copy;
  } finally {
    rmSync(draft, { force: true });
  }
}
