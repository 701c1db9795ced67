import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { entriesOf } from "../agent/workspace/disk.ts";

const lockSchema = z.object({ pid: z.int().positive(), startTime: z.number().optional() });

/** On Linux the lock also has the process's start, which tells it from a later one with the same ID. */
function isAlive({ pid, startTime }: z.output<typeof lockSchema>): boolean {
  process.kill(pid, 0);
  if (process.platform !== "linux" || startTime === undefined) return true;
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19]) === startTime;
}

/** The process ID of an OpenClaw gateway that is using the state directory, going by its lock. */
export function runningOpenClaw(stateDir: string): number | undefined {
  const dir = join(stateDir, "tmp");
  for (const { name } of entriesOf(dir)) {
    try {
      const lock = lockSchema.parse(JSON.parse(readFileSync(join(dir, name, "gateway.state.lock"), "utf8")));
      if (isAlive(lock)) return lock.pid;
    } catch {
      // There is no lock, or its process has ended.
    }
  }
  return undefined;
}

export const stillRunning = (pid: number): string =>
  `OpenClaw is still running, as process ${pid}, and the two would compete for each bot's messages. Stop it, and keep it from starting again: openclaw gateway stop`;
