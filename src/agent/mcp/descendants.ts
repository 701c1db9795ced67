import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { promisify } from "node:util";

interface Process {
  pid: number;
  parent: number;
}

/** A slim container has no `ps`. */
async function fromProc(): Promise<Process[]> {
  const processes: Process[] = [];
  for (const name of await readdir("/proc")) {
    if (!/^\d+$/.test(name)) continue;
    const stat = await readFile(`/proc/${name}/stat`, "utf8").catch(() => "");
    // "pid (command) state parent …", where the command may hold anything.
    processes.push({ pid: Number(name), parent: Number(stat.slice(stat.lastIndexOf(")")).split(" ")[2]) });
  }
  return processes;
}

async function fromPs(): Promise<Process[]> {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=", "-o", "ppid="], { timeout: 2000 });
  return [...stdout.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

/** The processes that `root` started, and theirs. None where the system does not tell, as on Windows. */
export async function descendantsOf(root: number): Promise<number[]> {
  if (process.platform === "win32") return [];
  const processes = await (process.platform === "linux" ? fromProc() : fromPs()).catch(() => []);
  const family = new Set([root]);
  for (const member of family) for (const { pid, parent } of processes) if (parent === member) family.add(pid);
  return [...family].slice(1);
}
