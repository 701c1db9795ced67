import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { startModel } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createEchoInstall, createInstall, createTelegramInstall, until } from "../support/process.ts";

const ana = user(7, "Ana");
const KEY = "agent:main:telegram:direct:7";
const STACK_FRAME = /^\s+at /m;
const words = (line) => line.split(" ");

describe("init", () => {
  it("writes a private config from flags, with which the gateway answers", async () => {
    const model = await startModel(() => "pong");
    onTestFinished(() => model.close());
    const env = { HUB_API_KEY: "loopback-only-key" };
    const install = createInstall(undefined, env);
    expect(await install.run(words(`init --model hub/acme/m1 --base-url ${model.url}`))).toMatchObject({ code: 0 });
    const [config, dotEnv] = ["chartroom.json5", ".env"].map((name) => join(install.stateDir, name));
    expect(readFileSync(config, "utf8")).not.toContain(env.HUB_API_KEY);
    expect([config, dotEnv].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);

    delete env.HUB_API_KEY;
    expect(await install.run(words("config validate --strict"))).toMatchObject({ code: 0 });
    await install.gateway();
    expect((await install.run(["chat"], "ping\n")).stdout).toContain("pong");
  });

  it("tries the new config with --probe, and otherwise says how to", async () => {
    const model = await startModel(() => ({ status: 404, message: "The model m1 does not exist" }));
    onTestFinished(() => model.close());
    const install = createInstall();
    const command = words(`init --model hub/m1 --base-url ${model.url} --force`);
    expect([(await install.run(command)).stdout, model.requests]).toEqual([
      expect.stringContaining("doctor --probe"),
      [],
    ]);
    expect(await install.run([...command, "--probe"])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(
        /Wrote .*failed +hub\/m1.*The model m1 does not exist\n +Fix: Check the model's ID/s,
      ),
    });
    model.script = () => "OK";
    expect(await install.run(words("doctor --probe --json"))).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('"status": "ok"'),
    });
  });

  it("replaces a config only with --force, and keeps a copy", async () => {
    const install = createInstall("{ /* mine */ }");
    expect(await install.run(words("init --model demo"))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--force"),
    });
    expect(readFileSync(install.configFile, "utf8")).toBe("{ /* mine */ }");
    await install.run(words("init --model demo --force"));
    const copy = readdirSync(install.home).find((name) => name.endsWith(".bak"));
    expect(readFileSync(join(install.home, copy), "utf8")).toBe("{ /* mine */ }");
    expect(readFileSync(install.configFile, "utf8")).toContain("demo/demo");
  });

  it("writes nothing beside an OpenClaw config", async () => {
    const install = createInstall();
    mkdirSync(install.stateDir);
    writeFileSync(join(install.stateDir, "openclaw.json"), "{}");
    expect((await install.run(words("init --model demo --force"))).code).toBe(1);
    expect(readdirSync(install.stateDir)).toEqual(["openclaw.json"]);
  });
});

describe("status", () => {
  const statusOf = async (install) => {
    const { code, stdout } = await install.run(words("status --json"));
    return { code, ...JSON.parse(stdout) };
  };

  it("follows a gateway from before its start until it is killed", async () => {
    const install = await createEchoInstall();
    expect(await statusOf(install)).toMatchObject({ code: 3, state: "stopped", agents: [{ models: ["fake/echo"] }] });
    const gateway = await install.gateway();
    await install.holdTurn(ana, "hello");
    expect(await statusOf(install)).toMatchObject({
      code: 0,
      state: "healthy",
      url: gateway.url,
      pid: gateway.child.pid,
      channels: [{ channel: "telegram", state: "connected" }],
      busySessions: { running: 1 },
    });
    await gateway.kill();
    expect(await statusOf(install)).toMatchObject({ code: 3, state: "stopped", busySessions: { running: 1 } });
  });

  it("fails while a channel is down, and says why", async () => {
    const install = createInstall({ channels: { telegram: { botToken: "${UNSET}" } } });
    await install.gateway();
    const status = await until(async () => {
      const current = await statusOf(install);
      return current.channels[0]?.problem && current;
    });
    expect(status).toMatchObject({ code: 1, state: "degraded" });
    expect(status.channels[0].problem).toContain("botToken is empty");
  });
});

describe("config", () => {
  it("validate tells a clean file from a doubtful and a wrong one, and writes nothing", async () => {
    const install = createInstall({ mesages: {} });
    expect(await install.json(words("config validate"))).toMatchObject({
      valid: true,
      warnings: ["These keys are ignored: mesages (did you mean messages?)"],
    });
    expect((await install.run(words("config validate --strict"))).code).toBe(1);
    install.writeConfig({ gateway: { bind: "lan", auth: { mode: "none" } } });
    expect((await install.run(words("config validate"))).code).toBe(2);
    expect(readdirSync(install.home)).toEqual(["config.json5"]);
  });

  it("schema prints the whole file that is shipped", async () => {
    const { stdout } = await createInstall().run(words("config schema"));
    expect(stdout === readFileSync(new URL("../../chartroom.schema.json", import.meta.url), "utf8")).toBe(true);
  });
});

it("starts with an OpenClaw config whose fallback speaks an unknown API", async () => {
  const install = await createTelegramInstall();
  const config = JSON.parse(readFileSync(install.configFile, "utf8"));
  config.models.providers.bedrock = { api: "bedrock-converse-stream", auth: "aws-sdk", models: [{ id: "large" }] };
  config.agents.defaults = { model: { primary: "fake/echo", fallbacks: ["bedrock/large"] }, heartbeat: {} };
  install.writeConfig({ ...config, cron: { enabled: true } });
  const gateway = await install.gateway();
  install.telegram.dm(ana, "ping");
  await until(() => install.texts(7).includes("pong"));
  expect(gateway.stderr).toContain("this provider cannot be used");
});

it("prints JSON and nothing else for each command that reads", async () => {
  const install = await createTelegramInstall();
  const gateway = await install.gateway();
  install.telegram.dm(ana, "ping");
  await until(() => install.texts(7).length > 0);
  await gateway.kill("SIGTERM");
  const expected = {
    "route --channel telegram --peer direct:7": { sessionKey: KEY },
    "sessions list": [{ key: KEY }],
    [`sessions show ${KEY}`]: { key: KEY },
    "pairing list telegram": [],
    "failed list": [],
    "why ping": expect.any(Array),
    [`replay ${KEY}`]: expect.any(Object),
    doctor: expect.any(Object),
  };
  for (const [line, result] of Object.entries(expected)) {
    const { code, stdout } = await install.run(words(`${line} --json`));
    expect({ line, code, result: JSON.parse(stdout) }).toMatchObject({ line, code: 0, result });
  }
});

describe("a mistake", () => {
  it.each([
    ["statsu", 2, "Did you mean status?"],
    ["sessions list --limit many", 2, "Expected a whole number"],
    ["sessions list --state-dir notes.txt", 2, "is a file, where the state directory should be"],
    ["status --config missing.json5", 2, "does not exist"],
    ["config validate notes.txt", 2, "notes.txt:1:1"],
    ["gateway --config open.json5", 2, "allowed only on loopback"],
    ["doctor --config notes.txt", 2, "notes.txt:1:1"],
    ["init", 2, "Give --model"],
    ["init --model demo --channel matrix", 2, "must be one of"],
    ["route --channel telegrm --peer direct:1", 2, "Did you mean telegram?"],
    ["pairing list telegrm", 2, "Did you mean telegram?"],
    ["pairing approve telegram ABCD", 1, "No pairing request"],
    ["sessions show nobody", 1, "There is no session"],
    ["sessions reset nobody", 1, "There is no session"],
    ["sessions export nobody", 1, "There is no session"],
    ["replay nobody", 1, "There is no session"],
    ["why lunch", 1, "no message that matches"],
    ["failed retry 12", 1, "is not an ID"],
    ["send hello", 1, "There is no channel to send on"],
    ["backup copy", 1, "no Chartroom state"],
    ["restore notes.txt", 1, "is not a backup"],
    ["channels login telegram", 1, "There is no login"],
    ["chat", 1, "start the gateway"],
    ["inspect", 1, "start the gateway"],
  ])("in `%s` ends with %i and no stack trace", async (line, code, message) => {
    const install = createInstall();
    writeFileSync(join(install.home, "notes.txt"), "Buy milk\n");
    writeFileSync(join(install.home, "open.json5"), "{gateway: {bind: 'lan', auth: {mode: 'none'}}}");
    const result = await install.run(words(line));
    expect(result.stdout + result.stderr).toContain(message);
    expect(result.stdout + result.stderr).not.toMatch(STACK_FRAME);
    expect(result.code).toBe(code);
  });

  it.each([
    ["status", "stdout", 3],
    ...["sessions list", "why", "failed list", "pairing list telegram", "backup copy", "gateway --port 0"].map(
      (line) => [line, "stderr", 1],
    ),
  ])("that leaves text where a database should be is explained by `%s`", async (line, stream, code) => {
    const install = createInstall();
    mkdirSync(join(install.stateDir, "agents/main/agent"), { recursive: true });
    for (const file of ["chartroom.sqlite", "agents/main/agent/chartroom-agent.sqlite"])
      writeFileSync(join(install.stateDir, file), "not a database\n".repeat(100));
    const result = await install.run(words(line));
    expect(result[stream]).toContain(".sqlite");
    expect(result.stderr).not.toMatch(STACK_FRAME);
    expect(result.code).toBe(code);
  });
});
