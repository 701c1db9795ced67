import { accessSync, chmodSync, constants, mkdtempSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MEMORY = "/dev/shm";
const MIN_FREE_BYTES = 2 ** 30;

/** A container's is often small and may forbid running programs, which some tests write there. */
function isUsable(dir) {
  const { bavail, bsize } = statfsSync(dir);
  writeFileSync(join(dir, "program"), "", { mode: 0o700 });
  accessSync(join(dir, "program"), constants.X_OK);
  return bavail * bsize >= MIN_FREE_BYTES;
}

/** Vitest's global set-up. Keeps the tests' temporary files in memory where it can, so that no commit waits for a disk. */
export default function setup() {
  let dir;
  try {
    dir = mkdtempSync(join(MEMORY, "chartroom-"));
    // Open like /tmp, since the doctor asks whether other users can reach a file.
    chmodSync(dir, 0o755);
    if (isUsable(dir)) process.env.TMPDIR = dir;
  } catch {
    // The usual folder works too, only more slowly.
  }
  return () => dir && rmSync(dir, { recursive: true, force: true });
}
