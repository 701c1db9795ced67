import { describe, expect, it } from "vitest";
import { checkSchedules } from "../../../src/doctor/schedules.ts";
import { statusOf } from "../../../src/library/status.ts";
import { failuresIn } from "../../../src/operator/failures.ts";
import { jobNamed, jobPage, jobQuery } from "../../../src/operator/jobs/reading.ts";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { backlogIn } from "../../../src/operator/status.ts";
import { unansweredPage } from "../../../src/operator/unanswered.ts";
import { explain } from "../../../src/operator/why.ts";
import { toChatEntry } from "../../../src/server/webchat/view.ts";
import { failing } from "../../support/scripted-model.ts";
import { chat, DAY, HOUR, MAIN, MINUTE, startWithJobs } from "../schedules/support.ts";

const JOB = { name: "report", message: "Write the report.", every: "1h" };
const TWO_AGENTS = { agents: { entries: { main: { default: true }, ops: {} } } };
const maker = {
  channel: "test",
  accountId: "default",
  peer: { kind: "direct", id: "1" },
  sender: { id: "1", name: "Ann" },
};
const REMINDER = { kind: "reminder", maker, sessionKey: "agent:main:test:direct:1" };

async function start(config) {
  const h = await startWithJobs(config);
  async function operate(name, input = {}) {
    const running = OPERATIONS[name].run(h.gateway.operator, OPERATIONS[name].input.parse(input));
    running.catch(() => {});
    await h.settle();
    return running;
  }
  return Object.assign(h, { operate, cron: (name, input) => operate(`cron/${name}`, input) });
}

describe("adding a job", () => {
  it("runs it when it said, where it said, with its settings", async () => {
    const h = await start();
    const when = { every: undefined, at: "2026-01-01T14:00", tz: "Europe/Paris", keepAfterRun: true };
    const added = await h.cron("add", {
      ...JOB,
      ...when,
      to: "test:9",
      threadId: 4,
      thinking: "low",
      timeoutSeconds: 9,
    });
    const delivery = { ...chat("9"), threadId: "4" };
    expect(added).toMatchObject({ nextAt: h.clock.now() + HOUR, timeZone: "Europe/Paris", delivery, warnings: [] });
    expect(h.job(added.id)).toMatchObject({ isFresh: true, thinking: "low", timeoutMs: 9000 });
    await h.advance(HOUR);
    expect(h.channel.texts()).toEqual(["done"]);
    const shown = { last: { fate: "answered", turn: "main/1" }, answer: "done", disabled: "it has had its last run" };
    expect(await h.cron("show", { id: added.id.toUpperCase() })).toMatchObject(shown);
    expect((await statusOf(h.gateway)).jobs).toEqual({ total: 1, failing: 0, givenUp: 0 });
  });

  it("names the field that is wrong, and stores nothing", async () => {
    const h = await start(TWO_AGENTS);
    for (const [field, wrong] of [
      ["name", { name: " " }],
      ["name", { name: "x".repeat(201) }],
      ["message", { message: "\n" }],
      ["message", { message: "x".repeat(200_001) }],
      ["every", { every: "often" }],
      ["cron", { every: undefined, cron: "61 * * * *" }],
      ["tz", { every: undefined, cron: "0 9 * * *", tz: "Mars/Olympus" }],
      ["at", { every: undefined, at: "2020-01-01" }],
      ["channel", { channel: "nope", to: "9" }],
      ["accountId", { channel: "test", to: "9", accountId: "other" }],
      ["to", { channel: "test" }],
      ["to", { channel: "test", to: "telegram:9" }],
      ["to", { to: " " }],
      ["to", { to: "test:9", deliver: false }],
      ["session", { session: "current" }],
      ["session", { session: "session:" }],
      ["session", { session: "session:a\nb" }],
      ["session", { session: "agent:nobody:x" }],
      ["agentId", { agentId: "nobody" }],
      ["agentId", { agentId: "main", session: "agent:ops:x" }],
      ["model", { model: "no/such" }],
      ["thinking", { thinking: "hard" }],
      ["timeoutSeconds", { timeoutSeconds: -1 }],
      ["evry", { evry: "1h" }],
    ]) {
      const error = await h.cron("add", { ...JOB, ...wrong }).catch((thrown) => thrown);
      expect([error.field ?? error.issues?.[0].path[0] ?? error.issues?.[0].keys[0], wrong]).toEqual([field, wrong]);
    }
    expect((await h.cron("list")).total).toBe(0);
  });

  it("reads each form of a session", async () => {
    const h = await start(TWO_AGENTS);
    const keys = [];
    for (const session of ["main", "session:main", "session:work", "agent:OPS:test:dm:1", "session:agent:ops:x"])
      keys.push((await h.cron("add", { ...JOB, session })).sessionKey);
    expect(keys).toEqual([MAIN, MAIN, "agent:main:work", "agent:ops:test:direct:1", "agent:ops:x"]);
  });

  it("follows the last route unless a channel pins it, and warns of what would keep it from a chat", async () => {
    const h = await start({ session: { dmScope: "main" }, cron: { enabled: false } });
    const { warnings } = await h.cron("add", JOB);
    expect(warnings).toEqual([expect.stringContaining("cron.enabled"), expect.stringContaining("no last route")]);
    await h.dm("hello", { from: "boss" });
    expect(await h.cron("add", JOB)).toMatchObject({ delivery: "last", route: chat("boss"), warnings: [warnings[0]] });
    expect((await h.cron("add", { ...JOB, channel: "test" })).delivery).toEqual(chat("boss"));
    expect((await h.cron("add", { ...JOB, deliver: false })).delivery).toBe("none");
  });
});

describe("the list of jobs", () => {
  it("pages across agents, the next to run first and the disabled last", async () => {
    const h = await start(TWO_AGENTS);
    for (const [index, agentId] of ["ops", "main", "main", "main", "ops", "main", "main"].entries())
      await h.cron("add", {
        ...JOB,
        name: `${index}`,
        every: `${Math.max(2, index)}h`,
        agentId,
        disabled: index === 1,
      });
    for (const limit of [1, 2, 3, 7]) {
      const names = [];
      for (let page = { next: 0 }; page.next !== undefined; names.push(...page.jobs.map(({ name }) => name)))
        page = await h.cron("list", { limit, offset: page.next });
      expect(names.join("")).toBe("2034561");
    }
    expect((await h.cron("list", { agentId: "ops" })).total).toBe(2);
    expect(await h.cron("list", { offset: 99 })).toMatchObject({ jobs: [], total: 7 });
    await expect(h.cron("list", { agentId: "nobody" })).rejects.toThrow("agentId: There is no agent");
  });

  it("takes a name only if one job has it", async () => {
    const h = await start();
    await h.add({ every: "1h" });
    await h.add({ every: "1h" });
    await expect(h.cron("remove", { id: "report" })).rejects.toThrow("Give one's ID: job1, job2");
    await h.cron("remove", { id: "job1" });
    expect(await h.cron("disable", { id: "report" })).toMatchObject({ id: "job2", nextAt: null });
    await expect(h.cron("run", { id: "job1" })).rejects.toThrow('No job has the ID or name "job1"');
  });

  it("runs a heartbeat but leaves its changes to the config, and says who set a reminder", async () => {
    const h = await start({ agents: { defaults: { heartbeat: { every: "30m", prompt: "Look." } } } });
    await h.add({ every: "1h" }, REMINDER);
    expect((await h.cron("list")).jobs).toMatchObject([
      { kind: "heartbeat", message: "Look.", configKey: "agents.defaults.heartbeat" },
      { kind: "reminder", maker: { channel: "test", id: "1", name: "Ann" }, delivery: { to: "1" } },
    ]);
    for (const name of ["enable", "disable", "remove"])
      await expect(h.cron(name, { id: "heartbeat" })).rejects.toThrow("agents.defaults.heartbeat.every");
    expect([(await h.cron("run", { id: "heartbeat" })).turn, h.channel.texts()]).toEqual(["main/1", ["done"]]);
    await h.cron("remove", { id: "job1" });
    expect(await statusOf(h.gateway)).toMatchObject({ jobs: { total: 1 }, heartbeats: [{ every: "30m" }] });
  });

  it("counts what fails and what the gateway has disabled, but not what an operator has", async () => {
    const h = await start();
    const found = () =>
      checkSchedules({ config: h.gateway.config, stateDir: h.stateDir }, true).map((one) => one.problem);
    await h.cron("add", { ...JOB, name: "added off", disabled: true });
    await h.cron("add", { ...JOB, name: "turned off" });
    await h.cron("disable", { id: "turned off" });
    await h.add({ every: "1h" }, { message: '"failures":0' });
    h.model.script = failing("invalid");
    await h.advance(HOUR + MINUTE);
    expect(found()).toEqual(["The agent main has 1 job whose last run failed."]);
    await h.advance(DAY);
    expect(found()).toEqual(["The agent main has 1 job that the gateway has disabled."]);
    expect((await h.cron("list", { failing: true })).jobs).toMatchObject([{ id: "job1", failures: 10 }]);
    await h.cron("enable", { id: "job1" });
    expect(found()).toEqual([]);
  });

  it("is empty in a database that has no table for it yet", async () => {
    const h = await start();
    h.store().db.run("DROP TABLE jobs");
    const stores = [h.store()];
    expect(jobPage(stores, h.gateway.config, jobQuery.parse({}))).toEqual({ jobs: [], total: 0, warnings: [] });
    expect(backlogIn(stores, (_, count) => count()).jobs.total).toBe(0);
    expect(() => jobNamed(stores, "x")).toThrow("No job has");
  });
});

describe("a turn that nobody typed", () => {
  it("says what started it wherever it is shown, and a retry reaches its chat", async () => {
    const h = await start();
    await h.add({ every: "1h" });
    h.model.queue(failing("invalid"));
    await h.advance(HOUR);
    const [startedBy, stores] = ['the job "report"', [h.store()]];
    expect(explain(stores, { limit: 1 })[0].trigger).toMatchObject({ startedBy, jobId: "job1", address: chat("9") });
    expect(failuresIn(stores, 9)).toMatchObject([{ startedBy, channel: "test", to: "9" }]);
    const { messages } = unansweredPage(h.gateway.operator, { limit: 9 }, h.clock.now());
    expect(messages).toMatchObject([{ startedBy, sender: undefined, obstacle: undefined }]);
    const key = "agent:main:cron:job1";
    expect(toChatEntry(h.store(), key, h.store().transcript.from(key, 0)[0]).said).toMatchObject([{ startedBy }]);
    await h.operate("failed/retry", { id: "main/1" });
    expect(h.channel.texts()).toEqual(["done"]);
  });

  it("is not retried if it never began, least of all as its maker's own message", async () => {
    const h = await start({ channels: { test: { dmPolicy: "allowlist", allowFrom: ["2"] } } });
    await h.add({ every: "1h" }, { ...REMINDER, message: "/new" });
    await h.add({ every: "1h" }, { model: "no/such" });
    expect((await h.cron("run", { id: "job1" })).problem).toContain("allowFrom");
    expect((await h.cron("run", { id: "job2" })).problem).toContain("it could not start");
    await h.reload({ ...h.config, channels: { test: { dmPolicy: "allowlist", allowFrom: ["1"] } } });
    await expect(h.operate("failed/retry", { id: "main/1" })).rejects.toThrow("chartroom cron run job1");
    await expect(h.operate("failed/retry", { id: "main/2" })).rejects.toThrow("chartroom cron run job2");
  });
});
