import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { freePort } from "../../test/support/ports.ts";
import { now } from "./figures.ts";

const MS_PER_TICK = 10;
const OFFLINE = ["NO_RESPAWN", "NO_AUTO_UPDATE", "DISABLE_BONJOUR", "OFFLINE"].map((name) => [`OPENCLAW_${name}`, "1"]);

const builtIn =
  (folder) =>
  ({ configFile, stateDir, port }) => ({
    args: [resolve(folder, "cli.js"), "gateway", "--config", configFile, "--state-dir", stateDir, "--port", port],
  });

const relayIn =
  (name) =>
  ({ configFile, stateDir }) => ({
    args: [resolve(`bench/rig/${name}.mjs`), "--config", configFile, "--state-dir", stateDir],
  });

const LAUNCHERS = {
  chartroom: builtIn("dist"),
  unmetered: builtIn("dist/unmetered"),
  ...Object.fromEntries(["relay", "durable-relay", "agent-relay"].map((name) => [name, relayIn(name)])),
  openclaw: ({ configFile, stateDir, port }) => ({
    node: process.env.OPENCLAW_NODE,
    args: [process.env.OPENCLAW_BIN, "gateway", "--port", port],
    env: {
      ...Object.fromEntries(OFFLINE),
      OPENCLAW_STATE_DIR: stateDir,
      OPENCLAW_CONFIG_PATH: configFile,
      OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
      OPENCLAW_TRAJECTORY: "0",
    },
  }),
};

/** CPU time and resident memory of a process and those under it. */
export function usageOf(pid) {
  const read = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
  const ticks = read("stat")
    .replace(/^.*\) /, "")
    .split(" ")
    .slice(11, 15)
    .map(Number);
  const own = {
    cpuMs: ticks.reduce((sum, count) => sum + count) * MS_PER_TICK,
    rssMb: Number(/VmRSS:\s+(\d+)/.exec(read("status"))?.[1] ?? 0) / 1024,
  };
  const children = read(`task/${pid}/children`).split(" ").filter(Boolean).map(usageOf);
  return children.reduce((sum, child) => ({ cpuMs: sum.cpuMs + child.cpuMs, rssMb: sum.rssMb + child.rssMb }), own);
}

/** One gateway as a child process. With `probed` it can be asked about its heap and its event loop. */
export function createTarget(name, { home, configFile, stateDir, probed, heapMb }) {
  // It outlives the run, so that a compile cache stays warm.
  const scratch = join(tmpdir(), `chartroom-bench-${name}`);
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const flags = [
    ...(heapMb ? [`--max-old-space-size=${heapMb}`] : []),
    ...(probed ? ["--expose-gc", "--require", resolve("bench/rig/probe.cjs")] : []),
    ...(process.env.BENCH_PROFILE && name === "chartroom"
      ? ["--cpu-prof", "--cpu-prof-dir", resolve(process.env.BENCH_PROFILE)]
      : []),
  ];
  let child, ended, port;
  return {
    /** Returns when it was spawned. */
    async start() {
      port = String(await freePort());
      const { node = process.execPath, args, env } = LAUNCHERS[name]({ configFile, stateDir, port });
      const variables = { PATH: process.env.PATH, HOME: home, TMPDIR: scratch, TZ: "UTC", DO_NOT_TRACK: "1", ...env };
      const stderr = process.env.BENCH_LOG ? "inherit" : "ignore";
      const spawnedAt = now();
      child = spawn(node, [...flags, ...args], {
        env: variables,
        stdio: ["ignore", "ignore", stderr, ...(probed ? ["ipc"] : [])],
      });
      ended = once(child, "exit");
      return spawnedAt;
    },
    url: () => `http://127.0.0.1:${port}`,
    hasEnded: () => child.exitCode !== null || child.signalCode !== null,
    signal: (signal) => child.kill(signal),
    usage: () => usageOf(child.pid),
    peakRssMb: () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) / 1024,
    async probe({ collect = true } = {}) {
      child.send({ collect });
      return (await once(child, "message"))[0];
    },
    async stop(signal = "SIGTERM") {
      child?.kill(signal);
      await ended;
    },
  };
}
