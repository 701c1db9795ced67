import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { describe, expect, it, onTestFinished } from "vitest";
import { newText } from "../support/fake-model.ts";
import { TOKEN, user } from "../support/fake-telegram.ts";
import { createInstall, createTelegramInstall, manifest, until } from "../support/process.ts";

describe("a first start", () => {
  it("prints a link, says that the demo is no AI and how to get one, and answers", async () => {
    const install = createInstall();
    const gateway = await install.gateway();
    expect(gateway.stdout).toMatch(/not an AI[^]*ANTHROPIC_API_KEY or OPENAI_API_KEY/);
    expect((await fetch(gateway.link)).headers.get("content-type")).toContain("text/html");
    expect((await fetch(`${gateway.url}/api/sessions`)).status).toBe(401);

    const chat = await install.run(["chat"], "is anybody there\n");
    expect(chat).toMatchObject({ code: 0, stdout: expect.stringContaining("is anybody there") });
    expect(chat.stdout).toMatch(/demo/i);
  });

  it.each([
    ["ANTHROPIC", "", "/v1/messages"],
    ["OPENAI", "/v1", "/v1/chat/completions"],
  ])("uses the provider whose key is in %s_API_KEY", async (name, suffix, path) => {
    const provider = new LLMock({ port: 0 }).onMessage("capital", { content: "Lisbon." });
    await provider.start();
    onTestFinished(() => provider.stop());
    const install = createInstall(undefined, {
      [`${name}_API_KEY`]: "loopback-only-key",
      [`${name}_BASE_URL`]: provider.url + suffix,
    });

    expect((await install.gateway()).stdout).toContain(`The model is ${name.toLowerCase()}/`);
    expect((await install.run(["chat"], "the capital of Portugal?\n")).stdout).toContain("Lisbon.");
    expect(provider.getRequests().map((request) => request.path)).toEqual([path]);
  });

  it("keeps its files private", async () => {
    const install = createInstall();
    await install.gateway();
    const paths = ["", ...readdirSync(install.stateDir, { recursive: true })];
    expect(paths).toContain("agents/main/agent/chartroom-agent.sqlite");
    expect(paths.filter((path) => statSync(join(install.stateDir, path)).mode & 0o077)).toEqual([]);
  });
});

describe("on Telegram", () => {
  it("answers DMs and group mentions through the model, and never logs a secret", async () => {
    const { telegram, model, texts, ...install } = await createTelegramInstall(
      { logging: { level: "debug" } },
      () => "**pong**",
    );
    const gateway = await install.gateway();
    telegram.dm(user(7), "ping");
    telegram.group(-100, user(8, "Ana"), "lunch?");
    telegram.group(-100, user(9, "Raj"), "@rig_bot pick a place");
    await until(() => telegram.sent.length === 2);

    expect([texts(7), texts(-100)]).toEqual([["pong"], ["pong"]]);
    expect(telegram.sent[0].params.text).toBe("<b>pong</b>");
    expect(model.requests.map(({ body }) => newText(body))).toEqual(
      expect.arrayContaining(["ping", expect.stringMatching(/Ana \(8\): lunch\?[^]*Raj \(9\): @rig_bot pick a place/)]),
    );
    expect(await gateway.kill("SIGTERM")).toBe(0);
    for (const secret of [TOKEN, "loopback-only-key", gateway.token]) expect(gateway.stderr).not.toContain(secret);
  });
});

describe("the state directory", () => {
  it("takes one gateway at a time, and a killed one leaves no lock", async () => {
    const install = createInstall();
    const first = await install.gateway();
    const second = await install.run(["gateway", "--port", "0"]);
    expect(second).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`Another gateway is using ${install.stateDir}`),
    });

    await first.kill();
    expect((await install.gateway()).token).toBe(first.token);
  });
});

describe("a mistake", () => {
  it("in the config names the file, the key and what was expected, with no stack trace", async () => {
    const install = createInstall({ messages: { queue: { mode: "later" } } });
    const { code, stderr } = await install.run(["gateway", "--port", "0"]);
    expect(code).toBe(2);
    for (const part of [install.configFile, "messages.queue.mode", "followup"]) expect(stderr).toContain(part);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  it("in a flag says what is accepted", async () => {
    const { code, stderr } = await createInstall().run(["gateway", "--port", "eighty"]);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("from 0 to 65535") });
  });

  it("of a port that is taken says so", async () => {
    const { port } = new URL((await createInstall().gateway()).url);
    const { code, stderr } = await createInstall().run(["gateway", "--port", port]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(port) });
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});

it("prints its version and its commands", async () => {
  const install = createInstall();
  expect(await install.run(["--version"])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: "" });
  expect((await install.run(["--help"])).stdout).toMatch(/gateway[^]*chat[^]*route[^]*send[^]*sessions[^]*pairing/);
});
