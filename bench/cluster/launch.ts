import { spawnSync } from "node:child_process";

const underRestate = (name) => (options) => {
  const command = [process.execPath, "scripts/run.mjs", "bench/cluster/main.ts", name, JSON.stringify(options)];
  const { status, error } = spawnSync("scripts/with-restate", command, { stdio: "inherit" });
  if (status !== 0) throw new Error(`The benchmark "${name}" failed.`, { cause: error });
};

/** Each runs in a process of its own, in the network namespace where Restate may be started. */
export const ON_RESTATE = Object.fromEntries(
  ["cluster", "shapes", "join", "failover"].map((name) => [name, underRestate(name)]),
);
