import { describe, expect, it } from "vitest";
import { disableJob, enableJob } from "../../../src/schedules/jobs.ts";
import { failCommits } from "../../support/conversation.ts";
import { heard } from "../../support/scripted-model.ts";
import { DAY, HOUR, MINUTE, startWithJobs } from "./support.ts";

const jumpTo = (h, time) => h.downFor(Date.parse(time) - h.clock.now());

describe("a job", () => {
  it("runs once at its time and is then gone, with a fate that names it", async () => {
    const h = await startWithJobs();
    await h.add({ at: "20m" });
    await h.advance(20 * MINUTE - 1);
    expect(h.model.requests).toEqual([]);
    await h.advance(HOUR);
    expect([h.channel.texts("9"), h.job()]).toEqual([["done"], undefined]);
    expect(h.store().messages.get(1)).toMatchObject({
      fate: "answered",
      timeline: { 0: { reason: "the job job1 fell due" } },
    });
    expect(heard(h.model)).toEqual([
      expect.stringMatching(/^\[Scheduled turn - the job "report" has fallen due\. Nobody.*\]\nWrite the report\.$/),
    ]);
  });

  it("keeps its beat however long a run takes, and through restarts", async () => {
    const h = await startWithJobs();
    const times = h.timesOfCalls(
      () => new Promise((done) => h.clock.at(h.clock.now() + 2 * MINUTE, () => done("done"))),
    );
    await h.add({ every: "10m" });
    await h.advance(15 * MINUTE);
    await h.restart();
    await h.advance(18 * MINUTE);
    expect(times).toEqual(["01-01T12:10", "01-01T12:20", "01-01T12:30"]);
  });

  it.each([
    ["the hour that is skipped", "30 2 * * *", "2026-03-28T12:00Z", ["03-29T01:00", "03-30T00:30"]],
    ["the hour that comes twice", "30 2 * * *", "2026-10-24T12:00Z", ["10-25T00:30", "10-26T01:30"]],
  ])("in %s runs once that day", async (_, cron, from, expected) => {
    const h = await startWithJobs();
    await jumpTo(h, from);
    const times = h.timesOfCalls();
    await h.add({ cron, tz: "Europe/Berlin" });
    await h.advance(40 * HOUR);
    expect(times).toEqual(expected);
  });

  it("is not started again while it runs, and passes over what fell due meanwhile", async () => {
    const h = await startWithJobs();
    const times = h.timesOfCalls();
    const hold = h.model.hold();
    await h.add({ every: "10m" });
    await h.advance(35 * MINUTE);
    expect(h.fates()).toEqual(["running"]);
    await expect(h.gateway.scheduler.runner.runNow(h.job())).rejects.toThrow("still running");
    hold.release("done");
    await h.advance(6 * MINUTE);
    expect([times, h.fates()]).toEqual([["01-01T12:40"], ["answered", "answered"]]);
  });

  it("makes up for nothing that it missed while it was disabled", async () => {
    const h = await startWithJobs();
    const times = h.timesOfCalls();
    const { sessionKey, id } = await h.add({ every: "10m" });
    await h.gateway.host.writer.request(sessionKey, disableJob, { id });
    await h.advance(25 * MINUTE);
    await h.gateway.host.writer.request(sessionKey, enableJob, { id });
    await h.advance(6 * MINUTE);
    expect(times).toEqual(["01-01T12:30"]);
  });

  it("waits while cron.enabled is false, and then runs once", async () => {
    const h = await startWithJobs({ cron: { enabled: false } });
    await h.add({ every: "10m" });
    await h.advance(35 * MINUTE);
    expect(h.fates()).toEqual([]);
    await h.reload({ ...h.config, cron: {} });
    expect(h.fates()).toEqual(["answered"]);
  });

  it("starts once when storage is back", async () => {
    const h = await startWithJobs();
    await h.add({ at: "1m" });
    failCommits(h.store());
    await h.advance(MINUTE + 31_000);
    expect(h.fates()).toEqual([]);
    delete h.store().db.run;
    await h.advance(MINUTE);
    expect([h.fates(), h.channel.texts()]).toEqual([["answered"], ["done"]]);
  });
});

describe("after downtime", () => {
  it("a job runs once for all that it missed, and the model is told how late", async () => {
    const h = await startWithJobs({ agents: { defaults: { userTimezone: "UTC" } } });
    await h.add({ every: "1h" });
    await h.downFor(3.5 * HOUR);
    expect(heard(h.model)).toEqual([
      expect.stringContaining(
        "It was due on Thursday 1 January 2026, 13:00 UTC, and is 2 hours and 30 minutes late. This one turn also stands for the repeats",
      ),
    ]);
    expect(h.job().nextAt).toBe(Date.parse("2026-01-01T16:00Z"));
  });

  it("cron.skipMissedJobs skips a repeat, and still runs a single job", async () => {
    const h = await startWithJobs({ cron: { skipMissedJobs: true } });
    await h.add({ every: "1h" });
    await h.add({ at: "1h" });
    await h.downFor(3.5 * HOUR);
    expect([h.fates(), h.job().last]).toMatchObject([["answered"], { fate: "skipped", key: "cron.skipMissedJobs" }]);
  });

  it("a run that was cut off goes on, and is not started afresh", async () => {
    const h = await startWithJobs();
    h.model.hold();
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    await h.downFor(MINUTE);
    expect([h.fates(), h.channel.texts(), h.job()]).toEqual([["answered"], ["done"], undefined]);
  });

  it("what fell due behind a run that was cut off is not lost", async () => {
    const h = await startWithJobs();
    h.model.hold();
    await h.add({ every: "1h" });
    await h.advance(HOUR);
    await h.downFor(2.5 * HOUR);
    expect(h.fates()).toEqual(["answered", "answered"]);
  });

  it("the end of a run is recorded though the gateway died just before that", async () => {
    const h = await startWithJobs();
    await h.add({ at: "1m" });
    const hold = h.model.hold();
    await h.advance(MINUTE);
    h.gateway.scheduler.runner.settle = async () => {};
    hold.release("done");
    await h.settle();
    expect(h.job().running).toBeDefined();
    await h.restart();
    expect([h.job(), h.fates()]).toEqual([undefined, ["answered"]]);
  });
});

describe("when the clock is set", () => {
  const HOURLY = { cron: "0 * * * *", tz: "UTC" };

  it("forward, a job runs once within a minute", async () => {
    const h = await startWithJobs();
    const times = h.timesOfCalls();
    await h.add(HOURLY);
    h.step(5.5 * HOUR);
    await h.advance(31 * MINUTE);
    expect(times).toEqual(["01-01T17:31", "01-01T18:00"]);
  });

  it("back, no occurrence runs early or twice", async () => {
    const h = await startWithJobs();
    const times = h.timesOfCalls();
    await h.add(HOURLY);
    await h.advance(1.5 * HOUR);
    h.step(-HOUR);
    await h.advance(1.6 * HOUR);
    expect(times).toEqual(["01-01T13:00", "01-01T14:00"]);
  });

  it.each([5 * HOUR, 400 * DAY])("%i ms ahead by mistake and then right again, the job goes on", async (ms) => {
    const h = await startWithJobs();
    const times = h.timesOfCalls();
    await h.add(HOURLY);
    h.step(ms);
    await h.advance(2 * MINUTE);
    h.step(-ms);
    await h.advance(2 * HOUR);
    expect(times.slice(1)).toEqual(["01-01T14:00"]);
  });

  it("right again after the job has run for a while in another year, it goes on", async () => {
    const h = await startWithJobs();
    const times = h.timesOfCalls();
    await h.add({ every: "10m" });
    h.step(365 * DAY);
    await h.advance(25 * MINUTE);
    await h.restart({ meanwhile: () => h.step(-365 * DAY) });
    await h.advance(6 * MINUTE);
    expect(times).toEqual(["01-01T12:01", "01-01T12:10", "01-01T12:20", "01-01T12:30"]);
  });
});
