import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** It is there from a gateway's start to its stop, so one that is found at a start tells of a process that died. */
export const RUNNING_MARK = ".gateway.running";

/** Returns whether the last gateway left its mark behind. */
export function markRunning(stateDir: string): boolean {
  const file = join(stateDir, RUNNING_MARK);
  if (existsSync(file)) return true;
  writeFileSync(file, "", { mode: 0o600 });
  return false;
}

export function markStopped(stateDir: string): void {
  rmSync(join(stateDir, RUNNING_MARK), { force: true });
}
