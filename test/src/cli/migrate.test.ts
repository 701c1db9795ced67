import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { migrate } from "../../../src/cli/commands/migrate.ts";
import { findOpenClaw } from "../../../src/cli/migrate/find.ts";
import { progressBar } from "../../../src/cli/progress.ts";
import { loadInstallation } from "../../../src/installation.ts";
import { takeStep } from "../../../src/legacy/move.ts";
import { runningOpenClaw } from "../../../src/legacy/running.ts";
import { tryLockState } from "../../../storage/lock.ts";
import { directoryWith } from "../config/support.ts";
import { CONFIG, job, writeShared } from "../legacy/shared/support.ts";
import { MAIN, withDatabase } from "../legacy/support.ts";

it("looks where OpenClaw would, unless a directory is named", () => {
  const config = { "openclaw.json": {} };
  const HOME = directoryWith({
    ".openclaw/openclaw.json": {},
    ".openclaw-work/openclaw.json": {},
    "a b/openclaw.json": {},
  });
  const flags = (options, env) => findOpenClaw(options, { HOME, ...env }).flags.replaceAll(HOME, "~");
  expect(flags({}, {})).toBe(" --state-dir ~/.openclaw");
  expect(flags({}, { OPENCLAW_PROFILE: "work" })).toBe(" --state-dir ~/.openclaw-work");
  expect(flags({}, { OPENCLAW_STATE_DIR: "~/a b", OPENCLAW_CONFIG_PATH: "~/c" })).toBe(
    " --state-dir '~/a b' --config ~/c",
  );
  expect(flags({}, { CHARTROOM_STATE_DIR: directoryWith(config), OPENCLAW_CONFIG_PATH: "~/c" })).toBe("");
  expect(() => flags({ stateDir: HOME }, {})).toThrow(`${HOME} holds nothing of OpenClaw's`);
});

it("does not move while either gateway runs, and is not misled by a lock that a kill left", async () => {
  const { stateDir } = withDatabase();
  const lock = tryLockState(stateDir);
  await expect(migrate({ stateDir })).rejects.toThrow("A gateway is using");
  lock.release();

  const isLinux = process.platform === "linux";
  const startTime = isLinux ? Number(readFileSync("/proc/self/stat", "utf8").split(") ").at(-1).split(" ")[19]) : 1;
  mkdirSync(join(stateDir, "tmp/openclaw-1000"), { recursive: true });
  const hold = (holder) =>
    writeFileSync(join(stateDir, "tmp/openclaw-1000/gateway.state.lock"), JSON.stringify(holder));
  hold({ pid: process.pid, startTime });
  await expect(migrate({ stateDir })).rejects.toThrow(`OpenClaw is still running, as process ${process.pid}`);
  hold({ pid: isLinux ? process.pid : 2 ** 30, startTime: startTime - 1 });
  expect(runningOpenClaw(stateDir)).toBeUndefined();
});

it("names a schema that it does not know once, and fails", async () => {
  const { stateDir, openclaw } = withDatabase();
  openclaw.db.pragma("user_version = 99");
  let printed = "";
  const stdout = vi.spyOn(process.stdout, "write").mockImplementation((text) => Boolean((printed += text)));
  onTestFinished(() => {
    stdout.mockRestore();
    process.exitCode = undefined;
  });
  await migrate({ stateDir, dryRun: true });
  expect(printed).toMatch(/What cannot be imported:\n {2}- \S+openclaw-agent.sqlite: its schema is version 99/);
  expect([printed.match(/version 99/g).length, process.exitCode]).toEqual([1, 1]);
});

it.each([
  [{ keys: true }, "Keys that carry over:"],
  [{ keys: true, dryRun: true }, "Keys that carry over:"],
  [{ keys: false }, "Keys that --no-keys leaves behind:"],
  [{ dryRun: true }, "What carries over if you agree, or with --keys:"],
])("with %j lists the keys under %j", async (flags, heading) => {
  const profiles = { "groq:default": { type: "api_key", provider: "groq", key: "made-up-key" } };
  const stateDir = directoryWith({
    "openclaw.json": {},
    "agents/main/agent/auth-profiles.json": JSON.stringify({ version: 1, profiles }),
  });
  let printed = "";
  const stdout = vi.spyOn(process.stdout, "write").mockImplementation((text) => Boolean((printed += text)));
  onTestFinished(() => stdout.mockRestore());
  await migrate({ stateDir, ...flags });
  expect(/^(.*)\n {2}- .*CHARTROOM_KEY_GROQ/m.exec(printed)?.[1]).toBe(heading);
});

it("predicts a job whose chat only a session that is still to be imported knows", async () => {
  const { stateDir, openclaw } = withDatabase();
  writeFileSync(join(stateDir, "openclaw.json"), JSON.stringify(CONFIG));
  openclaw.write(MAIN, [], { row: { delivery: { context: { channel: "telegram", to: "1" } } } });
  writeShared(stateDir, { jobs: [job("tea", { delivery: { mode: "announce", accountId: "default" } })] });
  const options = { ...(await loadInstallation({ stateDirFlag: stateDir, env: {} })), now: 1, onProgress() {} };
  const { jobLines } = (await takeStep("dry-run", options)).shared;
  expect(jobLines).toEqual([expect.stringContaining('to telegram "1"')]);
  expect((await takeStep("import", options)).shared.jobLines).toEqual(jobLines);
});

it("draws a bar that fits the terminal", () => {
  expect(progressBar("/a/long/path: session 3 of 9", 0.5, 46)).toBe(
    `${"█".repeat(12)}${"░".repeat(12)}  50%  session 3 of 9`,
  );
});
