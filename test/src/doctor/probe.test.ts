import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { examine } from "../../../src/doctor/examine.ts";
import { started } from "../../channels/account.ts";
import { startModel } from "../../support/fake-model.ts";
import { startTelegram } from "../../support/fake-telegram.ts";
import { freePort } from "../../support/ports.ts";
import { startDiscord } from "../../support/peers/discord.ts";
import { startGoogleChat } from "../../support/peers/googlechat.ts";
import { startImsg } from "../../support/peers/imsg.ts";
import { startIrc } from "../../support/peers/irc.ts";
import { startLine } from "../../support/peers/line.ts";
import { startQq } from "../../support/peers/qqbot.ts";
import { startSignal } from "../../support/peers/signal.ts";
import { startSlack } from "../../support/peers/slack.ts";
import { startWhatsApp } from "../../support/peers/whatsapp.ts";
import { scratchDir } from "../../support/scratch.ts";

const KEY = "loopback-only-key";
const scripted = { command: process.execPath, args: [join(process.cwd(), "test/src/agent/mcp/scripted-server.mjs")] };

async function doctor(raw, { probe = true, env = {} } = {}) {
  const source = { raw, env, stateDirFlag: scratchDir() };
  const diagnosis = await examine(source, { fix: false, probe, onProgress() {} });
  return { ...diagnosis, probed: diagnosis.findings.filter(({ check }) => check === "probe") };
}

const hosting = (baseUrl, rest = {}) => ({
  models: { providers: { hub: { baseUrl, apiKey: KEY } } },
  agents: { defaults: { model: "hub/a" } },
  ...rest,
});

describe("models", () => {
  it("are asked only with probe", async () => {
    const server = await started(startModel());
    expect([(await doctor(hosting(server.url), { probe: false })).probes, server.requests]).toEqual([undefined, []]);
  });

  it("are each asked once for each list of tools that an agent gives them", async () => {
    const server = await started(startModel());
    const agents = {
      defaults: { model: { primary: "hub/a", fallbacks: ["hub/b"] }, compaction: { model: "hub/c" } },
      entries: { main: {}, twin: {}, plain: { model: "hub/a", tools: { deny: ["s__*"] } } },
    };
    const mcp = { servers: { s: { ...scripted, toolFilter: { include: ["hang"] } } } };
    const { probes, probed } = await doctor(hosting(server.url, { agents, mcp }));
    expect(server.requests.map(({ body }) => [body.model, body.tools?.map((tool) => tool.function.name)])).toEqual([
      ["a", ["message", "s__hang"]],
      ["b", ["message", "s__hang"]],
      ["a", ["message"]],
      ["c", undefined],
    ]);
    expect(probes.map(({ status, name, detail }) => `${status} ${name} ${detail.split(":")[0]}`)).toEqual([
      "ok hub/a for main, twin",
      "ok hub/b for main (fallback), twin (fallback)",
      "ok hub/a for plain",
      "ok hub/c for compaction",
    ]);
    expect(probed).toEqual([]);
  });

  it.each([
    [400, `Invalid value for ${KEY}`, "Invalid value for [redacted]", "models.providers.hub"],
    [401, "Bad key", "models.providers.hub.apiKey", "Check the key"],
    [402, "Your balance is empty", "Your balance is empty", "Add credit"],
    [404, "No such model", "No such model", "model's ID"],
    [429, "Slow down", "Slow down", "Wait"],
  ])("that answer %i have their words and a fix shown", async (status, message, problem, fix) => {
    const server = await started(startModel(({ model }) => (model === "b" ? { status, message } : "OK")));
    const agents = { defaults: { model: { primary: "hub/a", fallbacks: ["hub/b"] } } };
    const { probes, probed } = await doctor(hosting(server.url, { agents }));
    expect(probes.map((each) => each.status)).toEqual(["ok", "failed"]);
    expect(probed).toMatchObject([
      { severity: "error", problem: expect.stringContaining(problem), fix: expect.stringContaining(fix) },
    ]);
  });

  it("are asked at the thinking level of a real turn", async () => {
    const server = await started(startModel());
    const models = { providers: { hub: { baseUrl: server.url, models: [{ id: "a", reasoning: true }] } } };
    await doctor({ models, agents: { defaults: { model: "hub/a", thinkingDefault: "low" } } });
    expect(server.requests.map(({ body }) => body.reasoning_effort)).toEqual(["low"]);
  });

  it("that cannot be reached have the cause named", async () => {
    const { probed } = await doctor(hosting(`http://127.0.0.1:${await freePort()}/v1`));
    expect(probed).toMatchObject([{ problem: expect.stringContaining("ECONNREFUSED") }]);
  });

  it("that answer only without tools pass with a warning", async () => {
    const refusal = { status: 400, message: "a does not support tools" };
    const server = await started(startModel(({ tools }) => (tools ? refusal : "OK")));
    const { probes, probed } = await doctor(hosting(server.url));
    expect([probes[0].status, probed]).toMatchObject([
      "ok",
      [{ severity: "warning", problem: expect.stringContaining("tools") }],
    ]);
  });

  it("are asked although an MCP server does not start, which is an error", async () => {
    const server = await started(startModel());
    const mcp = { servers: { gone: { command: join(scratchDir(), "missing") } } };
    const { probes, probed } = await doctor(hosting(server.url, { mcp }));
    expect([probes[0].status, probed]).toMatchObject([
      "ok",
      [{ severity: "error", problem: expect.stringContaining("ENOENT"), fix: expect.stringContaining("servers.gone") }],
    ]);
  });
});

const telegram = () => startTelegram().then((api) => ({ ...api, settings: { botToken: api.token, apiRoot: api.url } }));
const withPassword = () =>
  startIrc({ password: "right" }).then((api) => ({ ...api, settings: { ...api.settings, password: "right" } }));

/** Each with who the account is, settings that spoil it, and what is then said. */
const ACCOUNTS = [
  ["telegram", telegram, /^@\w+bot$/i, { botToken: "1:not-the-token" }, "@BotFather"],
  ["discord", startDiscord, /^\w+$/, { token: "not.the.token" }, "Developer Portal"],
  ["slack", startSlack, /^U\w+ in T1$/, { botToken: "xoxb-not-the-token" }, "Check botToken"],
  ["slack", startSlack, /^U\w+ in T1$/, { appToken: "xapp-not-the-token" }, "Check appToken"],
  ["line", startLine, /^Bot$/, { channelAccessToken: "not-the-token" }, "Check the channel access token"],
  [
    "googlechat",
    startGoogleChat,
    /@/,
    async () => ({ authRoot: `http://127.0.0.1:${await freePort()}` }),
    "ECONNREFUSED",
  ],
  ["qqbot", startQq, /^QQ Bot$/, { clientSecret: "not-the-token" }, "Check appId and clientSecret"],
  ["irc", withPassword, /^bot on 127/, { password: "not-the-token" }, "Check password"],
  ["signal", startSignal, /^\+1555/, { account: "+15550009999" }, "does not exist"],
  ["signal", () => startSignal("container"), /^\+1555/, { account: "+15550009999" }, "register or link it"],
  ["imessage", startImsg, /reads/, () => ({ cliPath: join(scratchDir(), "missing") }), "Install it"],
  ["whatsapp", startWhatsApp, /^\+\d+, .*not asked/, () => ({ authDir: scratchDir() }), "channels login whatsapp"],
] as const;

it.each(ACCOUNTS)("says who an account of %s is, and why another fails", async (id, start, who, spoil, words) => {
  const { settings } = await started(start());
  const bad = { ...settings, ...(typeof spoil === "function" ? await spoil() : spoil) };
  const { probes, probed } = await doctor({ channels: { [id]: { accounts: { good: settings, bad } } } });
  expect(probes).toMatchObject([
    { kind: "model", name: "demo/demo", status: "skipped" },
    { kind: "account", name: `${id}/bad`, status: "failed" },
    { kind: "account", name: `${id}/good`, status: "ok", detail: expect.stringMatching(who) },
  ]);
  const said = probed.map(({ severity, problem, fix }) => `${severity} ${problem} ${fix}`);
  expect(said).toEqual([expect.stringMatching(new RegExp(`^error channels.${id}.accounts.bad: .*${words}`))]);
  expect(said[0]).not.toContain("not-the-token");
});

it("starts no signal-cli of its own, and says that it did not ask", async () => {
  const { probes, probed } = await doctor({ channels: { signal: { account: "+15550000000" } } });
  expect([probes.at(-1).status, probed]).toEqual(["skipped", []]);
});

it("names a proxy variable that cannot be read, also without probe", async () => {
  const { findings } = await doctor({}, { probe: false, env: { https_proxy: "http://ana:pass/word@proxy.test" } });
  expect(findings).toMatchObject([{ check: "config", problem: expect.stringMatching(/^https_proxy is not a proxy/) }]);
  expect(JSON.stringify(findings)).not.toContain("pass/word");
});
