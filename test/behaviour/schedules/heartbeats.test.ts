import { describe, expect, it } from "vitest";
import { lastPrompt, sessionsRun } from "../../support/conversation.ts";
import { OPEN } from "../../support/harness.ts";
import { createScriptedModel, failing, heard } from "../../support/scripted-model.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { HOUR, MAIN, MINUTE, startWithJobs } from "./support.ts";

const beating = (heartbeat, defaults) => ({ agents: { defaults: { heartbeat, ...defaults } } });
const start = (heartbeat, config, options) =>
  startWithJobs({ ...beating({ every: "10m", ...heartbeat }), ...config }, options);
const said = (h, level) =>
  h.logs.filter((line) => line.level === level && /heartbeat/.test(line.msg)).map(({ msg }) => msg);
const [INFO, WARN] = [30, 40];

describe("heartbeats", () => {
  it.each([undefined, {}, { target: "last" }, { every: "0m" }, { every: "soon" }, { every: "1m", to: 2 ** 60 }])(
    "are off with %j",
    async (block) => {
      const h = await startWithJobs(beating(block));
      expect([h.store().jobs.count(), said(h, INFO)]).toEqual([0, []]);
    },
  );

  it("are announced once, with their cost and the way to stop them", async () => {
    const h = await start({ every: "90" });
    await h.reload({ ...h.config, logging: { level: "debug" } });
    expect(said(h, INFO)).toEqual([
      'heartbeats are on for the agent main: a model call every 1h30m, which spends tokens. To stop them, set agents.defaults.heartbeat.every to "0m"',
    ]);
  });

  it("ask their prompt in the main session, and alert the owner, whose chat then knows of it", async () => {
    const h = await start({ prompt: "Is the oven on?" });
    h.model.queue("The oven is on.");
    await h.advance(10 * MINUTE);
    expect([heard(h.model)[0].split("\n")[1], sessionsRun(h), h.channel.texts("boss")]).toEqual([
      "Is the oven on?",
      [MAIN],
      ["The oven is on."],
    ]);
    await h.dm("since when?", { from: "boss" });
    expect(lastPrompt(h).join("\n")).toContain("The oven is on.");
  });

  it.each([
    ["NO_REPLY", []],
    ["", []],
    ["HEARTBEAT_OK", []],
    ["**HEARTBEAT_OK**.", []],
    ["All is quiet. HEARTBEAT_OK", []],
    ["All is quiet. HEARTBEAT_OK ✅", []],
    ['"HEARTBEAT_OK"', []],
    ["```\nHEARTBEAT_OK\n```", []],
    ["<b>HEARTBEAT\\_OK</b>", []],
    ["Nothing needs attention.\n\nNO_REPLY", []],
    ["NO_REPLY\n\nAll is quiet.", []],
    [`${"x".repeat(301)} NO_REPLY`, ["x".repeat(301)]],
    [`HEARTBEAT_OK - ${"x".repeat(300)}`, []],
    [`HEARTBEAT_OK\n\n${"x".repeat(301)}`, ["x".repeat(301)]],
    ["It was not HEARTBEAT_OK today", ["It was not HEARTBEAT_OK today"]],
  ])("answered with %j send %j, and show nothing before that", async (text, sent) => {
    const channels = { test: { ...OPEN, streaming: { block: { enabled: true } } } };
    const h = await start({}, { channels });
    h.model.queue({ deltas: text.match(/.{1,5}/gs) ?? [] });
    await h.advance(11 * MINUTE);
    expect([h.channel.calls.map((call) => call.text), h.fates()]).toEqual([
      sent,
      [sent.length ? "answered" : "silent"],
    ]);
  });

  it("send no all-clear with the message tool", async () => {
    const h = await start();
    h.model.queue(sending("HEARTBEAT_OK"), "HEARTBEAT_OK");
    await h.advance(10 * MINUTE);
    expect([h.channel.sent, h.fates()]).toEqual([[], ["silent"]]);
  });

  it("send no all-clear that reached the output limit", async () => {
    const h = await start();
    const { call } = h.model;
    h.model.call = async (request) => ({ ...(await call(request)), stopReason: "length" });
    h.model.queue("All is quiet. HEARTBEAT", "HEARTBEAT_OK");
    await h.advance(10 * MINUTE);
    expect([h.channel.sent, h.fates()]).toEqual([[], ["silent"]]);
  });

  it("that did and said nothing leave the transcript as it was, and one that called a tool stays", async () => {
    const h = await start({}, { session: {} }, { tools: [createTool("look")] });
    await h.dm("hello", { from: "boss" });
    const before = h.transcript();
    h.model.script = () => "HEARTBEAT_OK";
    await h.advance(30 * MINUTE);
    expect([h.transcript(), h.store().sessions.get(MAIN).windowTurns]).toEqual([before, 1]);
    expect(h.fates()).toEqual(["answered", "silent", "silent", "silent"]);
    h.model.queue(calling("look"));
    await h.advance(10 * MINUTE);
    expect(
      h
        .transcript()
        .map(({ role }) => role)
        .slice(2),
    ).toEqual(["user", "assistant", "toolResult", "assistant"]);
  });

  it("that stay silent do not put off an idle reset", async () => {
    const h = await start({}, { session: { reset: { mode: "idle", idleMinutes: 25 } } });
    await h.dm("old topic", { from: "boss" });
    h.model.script = () => "NO_REPLY";
    await h.advance(45 * MINUTE);
    await h.dm("new topic", { from: "boss" });
    expect(lastPrompt(h)).toEqual(["new topic"]);
  });

  it("that alert an idle chat are still there when it answers", async () => {
    const h = await start({ every: "1h" }, { session: { reset: { mode: "idle", idleMinutes: 25 } } });
    await h.dm("old topic", { from: "boss" });
    h.model.queue("The oven is on.");
    await h.advance(65 * MINUTE);
    await h.dm("since when?", { from: "boss" });
    expect(lastPrompt(h).slice(1)).toEqual(["The oven is on.", "since when?"]);
  });

  it("that alert a chat which has been quiet for days outlast its daily reset", async () => {
    const h = await start({ every: "6h" }, { session: { reset: { mode: "daily" } } });
    await h.dm("old topic", { from: "boss" });
    h.model.script = () => "NO_REPLY";
    await h.advance(47 * HOUR);
    h.model.queue("The oven is on.");
    await h.advance(HOUR);
    await h.dm("since when?", { from: "boss" });
    expect(lastPrompt(h).slice(1)).toEqual(["The oven is on.", "since when?"]);
  });

  it.each([
    [{ start: "13:00", end: "15:00", timezone: "UTC" }, ["13:00", "14:00"]],
    [{ start: "23:00", end: "01:00" }, ["14:00", "15:00"]],
    [{ start: "16:00", end: "24:00", timezone: "Europe/Paris" }, ["15:00", "16:00"]],
    [{ start: "14:00", end: "14:00", timezone: "UTC" }, []],
  ])("keep to the active hours %j", async (activeHours, expected) => {
    const h = await startWithJobs(beating({ every: "1h", activeHours }, { userTimezone: "Asia/Tokyo" }));
    const times = h.timesOfCalls();
    await h.advance(4 * HOUR);
    expect(times.map((time) => time.slice(-5))).toEqual(expected);
  });

  it.each([
    [{ target: "last" }, ["5"]],
    [{ target: "test", to: 7 }, ["7"]],
    [{ target: "owner", to: 7 }, ["boss"]],
    [{ target: "none" }, []],
    [{ directPolicy: "block" }, []],
  ])("with %j alert %j", async (heartbeat, chats) => {
    const h = await start(heartbeat, { session: {} });
    await h.dm("hello", { from: "5" });
    await h.advance(10 * MINUTE);
    expect([h.channel.sent.slice(1).map(({ to }) => to), h.fates()]).toEqual([chats, ["answered", "answered"]]);
  });

  it("with no owner go to a sender whom allowFrom names", async () => {
    const h = await start({}, { commands: {}, channels: { test: { dmPolicy: "allowlist", allowFrom: ["42"] } } });
    await h.advance(10 * MINUTE);
    expect(h.channel.texts("42")).toEqual(["done"]);
  });

  it("with no owner on an open bot call no model and tell no stranger, and the operator is warned", async () => {
    const h = await start({}, { commands: {}, session: {} });
    await h.dm("hello", { from: "stranger" });
    await h.advance(20 * MINUTE);
    expect([h.model.requests.length, h.store().jobs.list()[0].last.key]).toEqual([
      1,
      "agents.defaults.heartbeat.target",
    ]);
    expect(said(h, WARN)).toEqual([expect.stringContaining("its target has no chat yet")]);
  });

  it.each([
    [{ target: "telegram:123" }, "telegram:123"],
    [{ target: "pigeon", to: "1" }, '"pigeon"'],
    [{ model: "nobody/nothing" }, "nobody/nothing"],
  ])("with %j are warned of at the start", async (heartbeat, named) => {
    expect(said(await start(heartbeat), WARN)).toEqual([expect.stringContaining(named)]);
  });

  it("belong to the agents that have a block, or else to all, or to the one that is named", async () => {
    const keysWith = async (heartbeat, ops) => {
      const h = await startWithJobs({ agents: { defaults: { heartbeat }, entries: { main: {}, ops } } });
      await h.advance(10 * MINUTE);
      return sessionsRun(h).sort();
    };
    expect(await keysWith({ every: "10m" }, {})).toEqual([MAIN, "agent:ops:main"]);
    expect(await keysWith({ every: "10m" }, { heartbeat: { session: "watch" } })).toEqual(["agent:ops:watch"]);
    expect(await keysWith({ every: "10m" }, { heartbeat: { every: 0 } })).toEqual([]);
    expect(await keysWith({ every: "10m", agentId: "OPS" }, {})).toEqual(["agent:ops:main"]);
  });

  it("with isolatedSession and model have a fresh context and that model", async () => {
    const models = [createScriptedModel(), createScriptedModel({ id: "small" })];
    const h = await start({ isolatedSession: true, model: "test/small" }, { session: {} }, { models });
    await h.dm("private", { from: "boss" });
    await h.advance(20 * MINUTE);
    expect(models[1].requests.map(({ messages }) => messages.length)).toEqual([1, 1]);
  });

  it("keep their beat through a restart, and follow a reload", async () => {
    const h = await start();
    const times = h.timesOfCalls();
    await h.downFor(6 * MINUTE);
    await h.advance(6 * MINUTE);
    await h.reload({ ...h.config, ...beating({ every: "3m" }) });
    await h.advance(4 * MINUTE);
    await h.reload({ ...h.config, agents: {} });
    await h.advance(20 * MINUTE);
    expect([times, h.store().jobs.count()]).toEqual([["01-01T12:10", "01-01T12:15"], 0]);
  });

  it("that keep failing tell the owner once, and are never disabled", async () => {
    const h = await start({ every: "1h" });
    h.model.script = failing("auth");
    await h.advance(11 * HOUR);
    expect(h.channel.texts()).toEqual([expect.stringContaining("has failed 2 times in a row")]);
    expect(h.store().jobs.list()).toMatchObject([{ failures: 11, nextAt: expect.any(Number) }]);
  });
});
