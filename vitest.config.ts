import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** They run the simulation dozens of times, or with floods, which is too slow for `npm test`. */
const LONG_SIMULATIONS = "test/simulation/{planted,load,guests}.test.ts";
/** They start dozens of MCP servers and document readers as processes. */
const WITH_PROCESSES = "test/{src/agent/mcp/servers,behaviour/runs/documents}.test.ts";
/** It moves 56 MB within a request's 30 s, which needs both cores, so it runs after the other cluster tests. */
const LARGE_ROWS = "test/cluster/large-rows.test.ts";
const ON_RESTATE = { testTimeout: 300_000, hookTimeout: 120_000 };

export default defineConfig({
  // The examples import the package by name.
  resolve: { tsconfigPaths: true },
  test: {
    expect: { requireAssertions: true, poll: { timeout: 10_000, interval: 10 } },
    // Many tests wait for a child process or a socket, which leaves room for one more.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["{test,examples}/**/*.test.ts"],
          exclude: ["test/{system,package,cluster}/**", LONG_SIMULATIONS, WITH_PROCESSES],
          testTimeout: 30_000,
          // A worker loads the source once for all its files, so a test has to undo what it does to the process.
          isolate: false,
          // The tests make much short-lived garbage.
          execArgv: ["--min-semi-space-size=64", "--max-semi-space-size=64"],
          setupFiles: "test/support/after-file.ts",
          globalSetup: "test/support/memory-tmpdir.ts",
        },
      },
      {
        extends: true,
        test: {
          name: "system",
          include: ["test/system/**/*.test.ts", LONG_SIMULATIONS, WITH_PROCESSES],
          testTimeout: 120_000,
        },
      },
      { extends: true, test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 300_000 } },
      {
        extends: true,
        test: { ...ON_RESTATE, name: "cluster", include: ["test/cluster/*.test.ts"], exclude: [LARGE_ROWS] },
      },
      {
        extends: true,
        test: { ...ON_RESTATE, name: "cluster-alone", include: [LARGE_ROWS], sequence: { groupOrder: 1 } },
      },
    ],
  },
});
