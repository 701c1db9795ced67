import { describe, expect, it } from "vitest";
import { enableJob } from "../../../src/schedules/jobs.ts";
import { OPEN } from "../../support/harness.ts";
import { failing } from "../../support/scripted-model.ts";
import { HOUR, MINUTE, startWithJobs } from "./support.ts";

describe("a job that keeps failing", () => {
  it("backs off, tells the owner once and its chat nothing, and is disabled in the end", async () => {
    const h = await startWithJobs();
    const times = h.timesOfCalls(failing("auth"));
    const { sessionKey, id } = await h.add({ every: "1m" });
    await h.advance(7 * HOUR);
    const expected = ["12:01", "12:02", "12:03", "12:08", "12:23", "13:23", "14:23", "15:23", "16:23", "17:23"];
    expect(times.map((time) => time.slice(-5))).toEqual(expected);
    expect([h.channel.texts("9"), h.channel.texts("boss")]).toEqual([
      [],
      [
        expect.stringMatching(/report.* has failed 2 times in a row.*chartroom why main\/2.*credentials/),
        expect.stringMatching(/10 times in a row, and is off until .?chartroom cron enable job1/),
      ],
    ]);
    h.model.script = () => "done";
    await h.gateway.host.writer.request(sessionKey, enableJob, { id });
    await h.advance(MINUTE);
    expect([h.channel.texts("9"), h.job().failures]).toEqual([["done"], 0]);
  });

  it("says when it works again, and nothing of a single failure", async () => {
    const h = await startWithJobs();
    await h.add({ every: "10m" });
    h.model.queue(failing("auth"), "done", failing("auth"), failing("auth"));
    await h.advance(HOUR);
    expect(h.channel.texts("boss")).toEqual([
      expect.stringContaining("2 times"),
      expect.stringContaining("works again"),
    ]);
  });

  it("is reported once though the gateway dies between the alert and the job's record", async () => {
    const h = await startWithJobs();
    h.model.queue(failing("auth"));
    const { jobs } = h.store();
    await h.add({ at: "1m" });
    const save = jobs.save.bind(jobs);
    jobs.save = (job) => job.running && save(job);
    await h.advance(MINUTE);
    await h.restart();
    expect([h.channel.texts("boss"), h.job().running]).toEqual([
      [expect.stringContaining("did not succeed")],
      undefined,
    ]);
  });

  it("is reported to the chat that cron.failureAlert names, after as many failures as it says", async () => {
    const h = await startWithJobs({ cron: { failureAlert: { after: 1, channel: "test", to: "ops" } } });
    h.model.script = failing("auth");
    await h.add({ every: "10m" });
    await h.advance(30 * MINUTE);
    expect(h.channel.sent.map(({ to }) => to)).toEqual(["ops"]);
  });

  it("is in the log if there is no owner", async () => {
    const h = await startWithJobs({ commands: {} });
    h.model.script = failing("auth");
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect(h.logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining("no owner could be told"));
  });

  it("among many brings the owner five alerts, and word of where the rest are", async () => {
    const h = await startWithJobs();
    h.model.script = failing("auth");
    for (let count = 0; count < 8; count++) await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect(h.channel.texts("boss").map((text) => text.includes("cron list"))).toEqual([
      false,
      false,
      false,
      false,
      true,
    ]);
  });
});

describe("a single job that fails", () => {
  it("is not repeated, stays for the owner to see, and can be run by hand", async () => {
    const h = await startWithJobs();
    h.model.queue(failing("auth"));
    await h.add({ at: "1m" });
    await h.advance(20 * MINUTE);
    expect([h.fates(), h.job()]).toMatchObject([
      ["failed"],
      { nextAt: null, disabled: "its last run did not succeed" },
    ]);
    await h.gateway.scheduler.runner.runNow(h.job());
    await h.settle();
    expect([h.channel.texts("9"), h.job().last.fate]).toEqual([["done"], "answered"]);
  });

  it("because its account has been disabled calls no model, and has a fate that says so", async () => {
    const h = await startWithJobs({ channels: { test: OPEN, other: OPEN } });
    await h.add({ at: "1m" }, { delivery: { channel: "other", accountId: "default", to: "9" } });
    await h.reload({ ...h.config, channels: { test: OPEN, other: { ...OPEN, enabled: false } } });
    await h.advance(MINUTE);
    expect([h.model.requests, h.fates()]).toEqual([[], ["failed"]]);
    expect(h.channel.texts("boss")).toEqual([expect.stringContaining("channels.other.enabled")]);
  });

  it("because the send policy denies its chat is reported too", async () => {
    const sendPolicy = { rules: [{ action: "deny", match: { keyPrefix: "cron:" } }] };
    const h = await startWithJobs({ session: { sendPolicy } });
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect([h.fates(), h.channel.texts()]).toEqual([["withheld"], [expect.stringContaining("session.sendPolicy")]]);
  });

  it("by never ending is stopped after an hour", async () => {
    const h = await startWithJobs();
    h.model.hold();
    await h.add({ at: "1m" });
    await h.advance(62 * MINUTE);
    expect(h.job().last).toMatchObject({ fate: "failed", reason: "the run reached its deadline of 1h" });
  });

  it("for a spent budget calls no model, and the owner hears of it", async () => {
    const h = await startWithJobs({ budgets: { agent: { tokensPerDay: 10 } } });
    await h.dm("hello");
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect([h.model.requests.length, h.job().last.key]).toEqual([1, "budgets.agent.tokensPerDay"]);
    expect(h.channel.texts("boss").at(-1)).toContain("budgets.agent.tokensPerDay");
  });
});

describe("a job whose start throws", () => {
  it.each([
    ["a heartbeat that is too long", { every: "5m", prompt: "x".repeat(200_001) }, "UTC"],
    ["a zone that this machine lacks", undefined, "Mars/Olympus"],
  ])("for %s fails, is reported, and holds up no other", async (_, heartbeat, timeZone) => {
    const h = await startWithJobs({ agents: { defaults: { heartbeat } } });
    const sessionKey = "agent:main:main";
    const first = await h.add({ cron: "5 0-12 * * *", tz: "UTC" }, { sessionKey, delivery: "none" });
    h.store().jobs.save({ ...first, schedule: { ...first.schedule, timeZone } });
    await h.add({ at: "20m" }, { sessionKey });
    await h.advance(20 * MINUTE);
    expect([h.channel.texts("9"), h.channel.texts("boss")]).toEqual([
      ["done"],
      [expect.stringContaining("it could not start")],
    ]);
  });
});
