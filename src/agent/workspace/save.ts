import { randomUUID } from "node:crypto";
import { chmodSync, chownSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { syncPath } from "../../../storage/sync.ts";
import { UserError } from "../../errors.ts";
import { statsOf, versionOf } from "./disk.ts";
import { MOST_TEXT_MB } from "./text.ts";
import type { Located } from "./workspace.ts";

/**
 * After a crash the file has the old bytes or the new. It is synchronous, so nothing in this process comes between
 * reading a file and saving it. Another process's change since the file was located is refused.
 */
export function save({ real, stats }: Located, bytes: Buffer): void {
  if (bytes.length > MOST_TEXT_MB * 2 ** 20) throw new UserError(`it would be larger than ${MOST_TEXT_MB} MB`);
  // Renaming would get past the file's own mode.
  if (stats && (stats.mode & 0o222) === 0) throw new UserError("it is read-only");
  const folder = dirname(real);
  const firstMade = mkdirSync(folder, { recursive: true, mode: 0o700 });
  // It begins with the file's name, so what a crash leaves of a private file is private too.
  const draft = join(folder, `.${basename(real).slice(0, 40)}.${randomUUID()}.tmp`);
  try {
    writeFileSync(draft, bytes, { flag: "wx", mode: 0o600, flush: true });
    if (stats && process.getuid?.() === 0) chownSync(draft, stats.uid, stats.gid);
    else if (stats && process.getgroups?.().includes(stats.gid)) chownSync(draft, -1, stats.gid);
    if (stats) chmodSync(draft, stats.mode & 0o777);
    if (versionOf(statsOf(real)) !== versionOf(stats))
      throw new UserError("another program has just changed it. Read it, and try again");
    renameSync(draft, real);
  } finally {
    rmSync(draft, { force: true });
  }
  syncPath(folder);
  for (let made = folder; firstMade && made.length >= firstMade.length; made = dirname(made)) syncPath(dirname(made));
}
