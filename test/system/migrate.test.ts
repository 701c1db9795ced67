import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { AgentStore } from "../../storage/agent/store.ts";
import { job, writeShared } from "../src/legacy/shared/support.ts";
import { DATABASE, MAIN, usingStore } from "../src/legacy/support.ts";
import { agentDatabase, said } from "../support/openclaw-database.ts";
import { assistant } from "../support/openclaw.ts";
import { createInstall, until } from "../support/process.ts";

const KEY = "sk-made-up-key";

/** A home in which only OpenClaw has run, and no variable of Chartroom's is set. */
function openClawHome() {
  const install = createInstall(undefined, { CHARTROOM_STATE_DIR: "" });
  const dir = join(install.home, ".openclaw");
  const openclaw = agentDatabase(join(dir, DATABASE));
  openclaw.write(MAIN, [said("hello", "1", "Olga"), assistant("hi")]);
  const profiles = { "anthropic:default": { type: "api_key", provider: "anthropic", key: KEY } };
  const rows = { config_machine_state: [["authProfiles.store", JSON.stringify({ version: 1, profiles })]] };
  writeShared(dir, { paired: [["telegram", "1"]], jobs: [job("brief")], rows });
  const config = {
    channels: { telegram: { botToken: "70:secret" } },
    commands: { ownerAllowFrom: ["telegram:1"] },
    agents: { defaults: { model: "anthropic/claude-sonnet-4-6" } },
    tools: { alsoAllow: ["exec"] },
  };
  writeFileSync(join(dir, "openclaw.json"), JSON.stringify(config));
  const files = () =>
    readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => `${name} ${hash("sha256", readFileSync(join(parentPath, name)))}`);
  return { ...install, dir, openclaw, files };
}

it("finds OpenClaw, says what carries over and what is lost, and copies keys only when told to", async () => {
  const { run, json, dir, files } = openClawHome();
  const before = files();
  const preview = await run(["migrate", "--dry-run"]);
  expect(preview).toMatchObject({ code: 0, stderr: "" });
  expect(preview.stdout).toMatch(
    /1 session of main[^]*1 paired sender and 1 job[^]*anthropic:default[^]*lost:\n {2}- tools.alsoAllow/,
  );
  expect(files()).toEqual(before);

  const moved = await run(["migrate"]);
  expect(moved.stdout).toMatch(
    /Imported:\n {2}- 1 session\n {2}- 1 paired sender and 1 job\n[^]*left to do[^]*No key was copied/,
  );
  expect(moved.stdout).toContain(`chartroom gateway --state-dir ${dir}\n`);
  expect(existsSync(join(dir, "chartroom.env"))).toBe(false);

  const again = await json(["migrate", "--keys"]);
  expect(again).toMatchObject({ ok: true, stores: [{ imported: 0 }], shared: { jobs: { here: 1 } }, toDo: [] });
  expect(readFileSync(join(dir, "chartroom.env"), "utf8")).toContain(KEY);
  expect(preview.stdout + moved.stdout + JSON.stringify(again)).not.toContain(KEY);
  expect(files()).toEqual(expect.arrayContaining(before));
});

it("is finished by a second run after a kill, and doctor says so until then", async () => {
  const { run, json, launch, dir, openclaw } = openClawHome();
  const turns = Array.from({ length: 20 }, () => [said("x".repeat(2000), "1"), assistant("y")]).flat();
  openclaw.db.transaction(() => {
    for (let id = 0; id < 150; id++) openclaw.write(`agent:main:telegram:direct:${id}`, turns);
  })();
  const count = () =>
    usingStore(
      new AgentStore(dir, "main", "read"),
      ({ db }) => db.get("SELECT count(*) AS count FROM transcript").count,
    );
  const first = launch(["migrate"]);
  await until(() => existsSync(join(dir, "agents/main/agent/chartroom-agent.sqlite-wal")) && attempt(count));
  await first.kill();
  const validate = ["doctor", "--state-dir", dir, "--session-sqlite", "validate"];
  expect((await run(validate)).code).toBe(1);
  const { findings } = await json(["doctor", "--state-dir", dir]);
  expect(findings.flatMap(({ check, problem }) => (check === "import" ? problem : [])).join()).toMatch(
    /anthropic:default.*not wholly imported yet.*1 paired sender and 1 job/,
  );

  expect((await run(["migrate"])).code).toBe(0);
  expect([(await run(validate)).code, count()]).toEqual([0, 2 + 150 * turns.length]);
  expect(readdirSync(dir).filter((name) => name.startsWith("chartroom-import-"))).toEqual([]);
});

/** The database may be half made. */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}
