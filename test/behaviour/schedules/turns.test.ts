import { describe, expect, it } from "vitest";
import { lastPrompt, sessionsRun } from "../../support/conversation.ts";
import { OPEN } from "../../support/harness.ts";
import { createHold, heard } from "../../support/scripted-model.ts";
import { createLocatingChannel } from "../../support/test-channel.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { chat, MAIN, MINUTE, startWithJobs } from "./support.ts";

const SHARED = { session: {} };
const inMain = { sessionKey: MAIN, delivery: chat("1") };
const inMode = (mode) => ({ ...SHARED, messages: { queue: { mode } } });
const withRooms = () => ({ channels: [createLocatingChannel(({ to }) => ({ peer: { kind: "group", id: to } }))] });

describe("a job's turn", () => {
  it("has a fresh context each time, and what it delivers is in the context of its chat", async () => {
    const h = await startWithJobs();
    h.model.queue("Sales are up.", "Sales are down.");
    await h.add({ every: "10m" });
    await h.advance(20 * MINUTE);
    expect(h.model.requests.map(({ messages }) => messages.length)).toEqual([1, 1]);
    await h.dm("why?", { from: "9" });
    expect(lastPrompt(h).join("\n")).toMatch(/Sales are up\.[^]*Sales are down\.[^]*why\?/);
  });

  it("is held for review if its chat could be a reviewed room, and nothing says which chat it is", async () => {
    const h = await startWithJobs({ channels: { test: { ...OPEN, groups: { room: { reviewReplies: true } } } } });
    await h.add({ at: "1m" }, { delivery: chat("room") });
    await h.advance(MINUTE);
    expect([h.channel.texts("room"), h.channel.texts("boss")]).toEqual([[], [expect.stringContaining("done")]]);
  });

  it("in a named session remembers its earlier runs", async () => {
    const h = await startWithJobs();
    await h.add({ every: "10m" }, { sessionKey: "agent:main:standup" });
    await h.advance(20 * MINUTE);
    expect(h.model.requests.map(({ messages }) => messages.length)).toEqual([1, 3]);
  });

  it("goes to the last route as it is then, or stays in its session", async () => {
    const h = await startWithJobs(SHARED);
    await h.add({ every: "10m" }, { delivery: "last" });
    await h.advance(10 * MINUTE);
    expect([h.channel.sent, h.fates()]).toEqual([[], ["answered"]]);
    await h.dm("hello", { from: "5" });
    await h.advance(10 * MINUTE);
    expect(h.channel.texts("5")).toEqual(["done", "done"]);
  });

  it("reaches a room whose replies need the message tool, under that room's tool policy", async () => {
    const channels = { test: { ...OPEN, groups: { 9: { tools: { deny: ["look"] } } } } };
    const messages = { groupChat: { visibleReplies: "message_tool" } };
    const h = await startWithJobs({ channels, messages }, { ...withRooms(), tools: [createTool("look")] });
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect(h.channel.texts("9")).toEqual(["done"]);
    expect(h.model.requests[0].tools.map(({ name }) => name)).not.toContain("look");
  });

  it("that fell due during downtime waits for its channel to say which room it is for", async () => {
    const channels = { test: { ...OPEN, groups: { 9: { systemPrompt: "Speak of sales." } } } };
    const h = await startWithJobs({ channels }, withRooms());
    await h.add({ at: "1m" });
    h.channel.reachable = false;
    await h.downFor(5 * MINUTE);
    h.channel.connect();
    await h.advance(1000);
    expect(h.model.requests.map(({ system }) => system.includes("Speak of sales."))).toEqual([true]);
  });

  it("that has sent its news with the message tool does not say so as well", async () => {
    const h = await startWithJobs();
    h.model.queue(sending("Sales are up."), "I have sent it.");
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect([h.channel.texts(), h.fates()]).toEqual([["Sales are up."], ["answered"]]);
  });

  it("that has only said a word with the message tool still delivers its report", async () => {
    const h = await startWithJobs();
    const report = "Sales are up by a tenth in the north, where two shops opened. They are down in the south. "
      .repeat(2)
      .trim();
    h.model.queue(sending("One moment."), report);
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect(h.channel.texts()).toEqual(["One moment.", report]);
  });

  it("that has said a word with the message tool still delivers its files", async () => {
    const media = [{ kind: "image", mimeType: "image/png", data: "aGk=" }];
    const chart = { ...createTool("chart"), execute: async () => ({ content: [], media }) };
    const h = await startWithJobs({}, { tools: [chart] });
    h.model.queue(sending("One moment."), calling("chart"), "Here it is.");
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect(h.channel.sent.filter((sent) => sent.media)).toHaveLength(1);
  });

  it.each(["new", "old", "summarize"])("is not dropped for other jobs' turns, with drop: %s", async (drop) => {
    const h = await startWithJobs({ ...SHARED, messages: { queue: { mode: "followup", cap: 1, drop } } });
    const hold = h.model.hold();
    await h.dm("a");
    for (const id of ["job1", "job2", "job3"]) {
      await h.add({ every: "1d" }, inMain);
      await h.gateway.scheduler.runner.runNow(h.job(id));
    }
    hold.release("done");
    await h.advance(MINUTE);
    expect(h.fates()).toEqual(Array(4).fill("answered"));
  });

  it("cannot hand off a chat, whose own session would go on answering", async () => {
    const h = await startWithJobs({ tools: { alsoAllow: ["handoff"] } });
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    const offered = h.model.requests[0].tools.map(({ name }) => name);
    expect(offered).toEqual(["message", "read", "write", "edit", "memory_search", "memory_get"]);
  });

  it("waits for an approval through a restart, and asks nobody but the approver", async () => {
    const tool = createTool("pay");
    const h = await startWithJobs({ tools: { ask: ["pay"] } }, { tools: [tool] });
    h.model.queue(calling("pay"));
    await h.add({ every: "1m" });
    await h.advance(3 * MINUTE);
    await h.restart();
    const [task, another] = h.store().tasks.open("approval", h.clock.now(), 5);
    expect([another, h.channel.texts("9"), h.channel.texts("boss").length]).toEqual([undefined, [], 1]);
    await h.dm(`/approve ${task.code}`, { from: "boss" });
    expect(h.channel.texts("9")[0]).toBe("done");
  });

  it.each([
    [undefined, true, ["silent"]],
    ["disallow", false, ["failed"]],
  ])("with silentReply.internal %s is told of NO_REPLY: %s", async (internal, isTold, fates) => {
    const h = await startWithJobs({ agents: { defaults: { silentReply: { internal } } } });
    h.model.script = () => "";
    await h.add({ at: "1m" });
    await h.advance(MINUTE);
    expect([h.model.requests[0].system.includes("NO_REPLY"), h.fates(), h.channel.texts("9")]).toEqual([
      isTold,
      fates,
      [],
    ]);
  });

  it("loses a stray HEARTBEAT_OK and nothing else", async () => {
    const h = await startWithJobs();
    h.model.queue("HEARTBEAT_OK", "Sales are up. HEARTBEAT_OK");
    await h.add({ every: "1m" });
    await h.advance(2 * MINUTE);
    expect([h.channel.texts(), h.fates()]).toEqual([["Sales are up."], ["silent", "answered"]]);
  });
});

describe("beside a person", () => {
  it.each(["steer", "collect", "interrupt"])("in %s mode a job waits for their run, and has its own", async (mode) => {
    const h = await startWithJobs(inMode(mode));
    await h.add({ at: "1m" }, inMain);
    const hold = h.model.hold();
    await h.dm("question");
    await h.advance(5 * MINUTE);
    hold.release("answer");
    await h.advance(1000);
    expect([h.fates(), h.channel.texts()]).toEqual([
      ["answered", "answered"],
      ["answer", "done"],
    ]);
    expect(heard(h.model)[1]).toContain("is 4 minutes late");
  });

  it.each(["steer", "collect", "interrupt"])("in %s mode their message waits for the job's run", async (mode) => {
    const h = await startWithJobs(inMode(mode));
    await h.add({ at: "1m" }, inMain);
    const hold = h.model.hold();
    await h.advance(MINUTE);
    await h.dm("question");
    await h.advance(1000);
    hold.release("report");
    await h.advance(1000);
    expect([h.channel.texts(), heard(h.model)[1]]).toEqual([["report", "done"], "question"]);
  });

  it.each(["never mind", "/stop", "/new"])("a job that waits outlasts their %j", async (text) => {
    const h = await startWithJobs(inMode("interrupt"));
    await h.add({ at: "1m" }, inMain);
    h.model.hold();
    await h.dm("question");
    await h.advance(MINUTE);
    await h.dm(text);
    await h.advance(5000);
    expect(h.fates()).toEqual(["stopped", "answered", "answered"]);
  });

  it("a job that waits for a run slot outlasts their /new", async () => {
    const h = await startWithJobs({ ...SHARED, agents: { defaults: { maxConcurrent: 1 } } });
    await h.add({ at: "1m" }, inMain);
    const hold = h.model.hold();
    await h.inRoom("question", { mention: true });
    await h.advance(MINUTE);
    await h.dm("/new");
    hold.release("answer");
    await h.advance(1000);
    expect(h.fates()).toEqual(["answered", "answered", "answered"]);
  });

  it("their /stop ends a job's run", async () => {
    const h = await startWithJobs(SHARED);
    await h.add({ every: "10m" }, inMain);
    h.model.hold();
    await h.advance(10 * MINUTE);
    await h.dm("/stop");
    expect(h.job()).toMatchObject({ last: { fate: "stopped" }, failures: 0 });
  });

  it("many jobs of their session go one at a time, so none is dropped and they wait for one", async () => {
    const h = await startWithJobs(SHARED);
    for (let count = 0; count < 25; count++) await h.add({ at: "1m" }, inMain);
    const hold = h.model.hold();
    await h.advance(MINUTE);
    await h.dm("question");
    await h.advance(1000);
    hold.release("done");
    await h.advance(1000);
    expect([heard(h.model).indexOf("question"), h.fates()]).toEqual([1, Array(26).fill("answered")]);
  });

  it("many jobs leave them a run slot", async () => {
    const h = await startWithJobs({ agents: { defaults: { maxConcurrent: 4 } } });
    for (let count = 0; count < 10; count++) await h.add({ at: "1m" });
    const hold = createHold();
    h.model.script = ({ cacheKey }) => (cacheKey.includes(":cron:") ? hold.promise : "answer");
    await h.advance(MINUTE);
    await h.dm("question");
    expect([sessionsRun(h).length, h.channel.texts()]).toEqual([4, ["answer"]]);
    hold.release("done");
    await h.settle();
    expect([h.channel.texts("9").length, h.store().jobs.count()]).toEqual([10, 0]);
  });
});
