import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes an executable that runs `source` under this Node. `runs()` gives each run's arguments and process ID. */
export function writeProgram(dir, name, source) {
  const [path, log] = [join(dir, name), join(dir, `${name}.runs`)];
  const record = `require("fs").appendFileSync(${JSON.stringify(log)}, JSON.stringify({ args, pid: process.pid }) + "\\n");`;
  writeFileSync(path, `#!${process.execPath}\nconst args = process.argv.slice(2);\n${record}\n${source}`, {
    mode: 0o755,
  });
  const runs = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").filter(Boolean) : []);
  return { path, runs: () => runs().map((line) => JSON.parse(line)) };
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
  } catch {
    return false;
  }
  // In a container without an init, nobody reaps an orphan.
  const stat = `/proc/${pid}/stat`;
  return !existsSync(stat) || !/\) Z /.test(readFileSync(stat, "utf8"));
}
