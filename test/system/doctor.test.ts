import { cpSync } from "node:fs";
import { expect, it } from "vitest";
import { directoryWith } from "../src/config/support.ts";
import { agentFiles, assistant, user } from "../support/openclaw.ts";
import { createInstall } from "../support/process.ts";

function movedFromOpenClaw(files) {
  const install = createInstall();
  cpSync(directoryWith(files), install.stateDir, { recursive: true });
  return install;
}

it("imports at start-up, once", async () => {
  const install = movedFromOpenClaw(agentFiles("main", [user("I am Zoë"), assistant("Hello")]));
  const first = await install.gateway();
  expect((await install.run(["sessions", "show", "agent:main:main"])).stdout).toContain("I am Zoë");
  expect(await install.run(["doctor", "--session-sqlite", "import"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Stop it"),
  });
  await first.kill("SIGTERM");
  const second = await install.gateway();
  await second.kill("SIGTERM");
  expect([first, second].map(({ stderr }) => stderr.includes("Imported"))).toEqual([true, false]);
});

it("gives evidence of the import, step by step", async () => {
  const install = movedFromOpenClaw({ ...agentFiles("main"), ...agentFiles("old") });
  const step = async (name, ...scope) => {
    const { code, stdout } = await install.run(["doctor", "--session-sqlite", name, ...scope, "--json"]);
    return { code, ...JSON.parse(stdout) };
  };
  const all = "--session-sqlite-all-agents";
  expect(await step("inspect", all)).toMatchObject({
    code: 0,
    stores: [{ agentId: "main", sessions: 1 }, { agentId: "old" }],
  });
  expect(await step("import")).toMatchObject({ code: 0, stores: [{ imported: 1 }], otherAgents: ["old"] });
  expect(await step("validate", all)).toMatchObject({
    code: 1,
    ok: false,
    stores: [{ validated: 1 }, { validated: 0 }],
  });
  await step("import", "--session-sqlite-agent", "old");
  expect(await step("validate", all)).toMatchObject({ code: 0, ok: true });
});

it.each([
  [{}, [], 0],
  [{ gateway: { bind: "lan" } }, ["--strict"], 1],
  [{ channels: { telegram: {} } }, [], 1],
  [{ gateway: { port: "x" } }, ["--fix"], 2],
])("for %j and %j, exits with %i", async (config, flags, code) => {
  const result = await createInstall(config).run(["doctor", "--json", ...flags]);
  expect([result.code, JSON.parse(result.stdout).ok, result.stderr]).toEqual([code, code === 0, ""]);
});

it.each([
  [["--session-sqlite", "all"], /inspect, dry-run, import, validate/],
  [["--session-sqlite-all-agents"], /Say which step/],
  [["--session-sqlite", "import", "--fix"], /cannot be used with/],
  [["--session-sqlite", "inspect", "--session-sqlite-store", "none.json"], /none\.json does not exist/],
])("explains the mistake in %j, without a stack trace", async (flags, message) => {
  const { code, stderr } = await createInstall().run(["doctor", ...flags]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});
