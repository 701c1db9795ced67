import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** Too slow for `npm test`. Their clocks are virtual, so other work can run beside them. */
const LONG = [
  "test/model/session.test.ts",
  "test/simulation/*.test.ts",
  "test/behaviour/{queue/backlog,durability/damage}.test.ts",
];
/** They start dozens of MCP servers and document readers as processes. */
const WITH_PROCESSES = "test/{src/agent/mcp/servers,behaviour/runs/documents}.test.ts";
/** Each drives a real client library over sockets or stdio, on the real clock. */
const CONTRACTS = "test/channels/contract/*.test.ts";
/** It moves 56 MB within a request's 30 s, which needs both cores, so it runs after the other cluster tests. */
const LARGE_ROWS = "test/cluster/large-rows.test.ts";

const IN_SHARED_WORKERS = {
  // A worker loads the source once for all its files, so a test has to undo what it does to the process.
  isolate: false,
  setupFiles: "test/support/after-file.ts",
  // The tests make much short-lived garbage.
  execArgv: ["--min-semi-space-size=64", "--max-semi-space-size=64"],
};

/** In a fresh clone Vitest starts the largest files first. These are small and slow, and would end alone on one core. */
const SLOW = [
  /test\/system\/(?:kills|memory|released)\./,
  /test\/cluster\/behaviour\./,
  /test\/simulation\//,
  /test\/(?:hosts|channels\/contract)\//,
];
const isSlow = ({ moduleId }) => SLOW.some((pattern) => pattern.test(moduleId));

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => Number(isSlow(b)) - Number(isSlow(a)));
  }
}

const ON_RESTATE = { ...IN_SHARED_WORKERS, testTimeout: 300_000, hookTimeout: 120_000 };

const project = (name, test) => ({ extends: true, test: { name, ...test } });

export default defineConfig({
  // The examples import the package by name.
  resolve: { tsconfigPaths: true },
  test: {
    expect: { requireAssertions: true, poll: { timeout: 10_000, interval: 10 } },
    // Many tests wait for a child process or a socket, which leaves room for one more.
    maxWorkers: availableParallelism() + 1,
    // A sequencer that is named here would also replace the one that shuffles.
    sequence: process.argv.some((word) => word.startsWith("--sequence.shuffle")) ? {} : { sequencer: SlowFirst },
    globalSetup: "test/support/memory-tmpdir.ts",
    projects: [
      project("unit", {
        ...IN_SHARED_WORKERS,
        include: ["{test,examples}/**/*.test.ts"],
        exclude: ["test/{system,package,cluster,openclaw}/**", ...LONG, WITH_PROCESSES, CONTRACTS],
        testTimeout: 30_000,
      }),
      project("long", { ...IN_SHARED_WORKERS, include: LONG, testTimeout: 300_000 }),
      project("system", {
        ...IN_SHARED_WORKERS,
        include: ["test/system/**/*.test.ts", WITH_PROCESSES, CONTRACTS],
        testTimeout: 120_000,
      }),
      project("package", { include: ["test/package/*.test.ts"], testTimeout: 300_000 }),
      project("cluster", { ...ON_RESTATE, include: ["test/cluster/*.test.ts"], exclude: [LARGE_ROWS] }),
      project("cluster-alone", { ...ON_RESTATE, include: [LARGE_ROWS], sequence: { groupOrder: 1 } }),
      project("openclaw", {
        include: ["test/openclaw/*.test.ts"],
        globalSetup: "test/openclaw/record.ts",
        testTimeout: 60_000,
        hookTimeout: 60_000,
      }),
    ],
  },
});
