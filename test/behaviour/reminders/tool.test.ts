import { describe, expect, it } from "vitest";
import { shapeTools } from "../../../src/agent/models/shape/tools.ts";
import { CRON_SPEC } from "../../../src/agent/tools/cron-spec.ts";
import { abort } from "../../../src/inbound/session-control.ts";
import { startTurn } from "../../../src/inbound/start-turn.ts";
import { disableJob } from "../../../src/schedules/jobs.ts";
import { addReminder } from "../../../src/schedules/reminders.ts";
import { OPEN } from "../../support/harness.ts";
import { heard } from "../../support/scripted-model.ts";
import { createTestChannel } from "../../support/test-channel.ts";
import { calling, createTool } from "../../support/tools.ts";
import { adding, cron, DAY, HOUR, MINUTE, offered, startWithReminders } from "./support.ts";

const OWN = "agent:main:test:direct:1";
const LIST = cron({ action: "list" });
const inRoom = (h, from, more) => () => h.inRoom("go", { from, mention: true, ...more });

describe("the cron tool", () => {
  it("sets a reminder in the user's zone, which outlives /new and answers in its chat", async () => {
    const h = await startWithReminders();
    const quoting = { threadId: "7", ReplyToBody: "a quote", sender: { id: "1", name: "Ada" } };
    const result = await h.add({ at: "2026-01-02T09:00", every: "", tz: null }, () => h.dm("go", quoting));
    const [job] = h.jobs();
    expect(result).toBe(
      `The reminder ${job.id} is set. Its first run: Friday 2 January 2026, 09:00 Europe/Paris, once.`,
    );
    expect(job).toMatchObject({ kind: "reminder", nextAt: Date.parse("2026-01-02T08:00Z") });
    const chat = { channel: "test", accountId: "default", peer: { kind: "direct", id: "1" }, threadId: "7" };
    expect(job.maker).toEqual({ ...chat, sender: quoting.sender });

    await h.dm("/new", { threadId: "7" });
    h.model.queue("Time to stretch.");
    await h.advance(DAY);
    expect(heard(h.model).at(-1)).toMatch(/a reminder that Ada \(1\) set earlier.*\nStretch\.$/);
    expect(h.channel.sent.at(-1)).toMatchObject({ to: "1", threadId: "7", text: "Time to stretch." });
    expect(h.jobs()).toEqual([]);
  });

  it.each([
    [true, 0],
    [false, 1],
  ])("from another thread, where replies open threads is %s, leaves %i to run", async (repliesOpenThreads, left) => {
    const channels = [createTestChannel("test", { traits: { repliesOpenThreads, threads: "thread" } })];
    const h = await startWithReminders({}, { channels });
    const inThread = (threadId) => () => h.inRoom("go", { threadId, mention: true });
    await h.add({ at: "1h" }, inThread("1"));
    await h.call(cron({ action: "remove", id: h.jobs()[0].id }), inThread("2"));
    expect(h.jobs()).toHaveLength(left);
  });

  it("works from WebChat", async () => {
    const h = await startWithReminders({ guests: {} });
    const replies = [];
    h.gateway.feed.on("reply", ({ text }) => replies.push(text));
    const message = { channel: "webchat", accountId: "default", peer: { kind: "direct", id: "agent:main:main" } };
    await h.add({ at: "1m" }, async () => {
      await h.gateway.intake.receive([{ ...message, id: "1", sender: { id: "operator" }, Body: "go" }], message);
      await h.settle();
    });
    h.model.queue("Time to stretch.");
    await h.advance(MINUTE);
    expect(replies).toEqual(["done", "Time to stretch."]);
  });

  it("names the field that is wrong, and stores nothing", async () => {
    const h = await startWithReminders();
    for (const [args, error] of [
      [{ action: "snooze" }, "action: expected add, list or remove"],
      [{ action: "remove" }, "id: is missing"],
      [{}, "at: give exactly one"],
      [{ at: "1h", message: " " }, "message: is missing"],
      [{ at: "1h", message: "x".repeat(2001) }, "message: may have at most 2000"],
      [{ at: "1h", name: "x".repeat(81) }, "name: may have at most 80"],
      [{ at: 5 }, "at: expected a string"],
      [{ at: "2026-01-01T12:59" }, "at: 2026-01-01T11:59:00.000Z has passed"],
      [{ at: "2026-01-02T12:59", tz: "Mars" }, "tz: expected a time zone"],
      [{ cron: "at nine" }, "cron: "],
      [{ every: "299s" }, "every: runs must be at least 5m apart"],
      [{ cron: "*/7 * * * *" }, "cron: runs must be at least 5m apart, and this has some 4m apart"],
      [{ cron: "0,58 3,9,10 * * *" }, "some 2m apart"],
      [{ cron: "* 0 9 1 7 *" }, "some 1s apart"],
      [{ cron: "0,59 0,23 1,31 7,8 *" }, "some 1m apart"],
    ])
      expect(await h.add(args)).toContain(error);
    expect(h.jobs()).toEqual([]);
    expect(await h.add({ cron: "*/5 * * * *" })).toContain("13:05 Europe/Paris, repeating cron */5 * * * *");
  });

  it("takes a daily expression as a day apart, whatever the clocks do, but sees the turn of a month", async () => {
    const h = await startWithReminders({ cron: { minIntervalSeconds: 86_400 } });
    expect(await h.add({ cron: "0 9 * * *" })).toContain("is set");
    await h.change({ cron: { minIntervalSeconds: 3 * 86_400 } });
    expect(await h.add({ cron: "0 9 1,27 * *" })).toContain("some 2d apart");
  });

  it("limits a sender over all their chats, and lets a disabled reminder give up its place", async () => {
    const h = await startWithReminders({ cron: { maxPerSender: 2 } });
    await h.add({ at: "1h" });
    await h.add({ at: "2h" }, inRoom(h, "1"));
    expect(await h.add({ at: "3h" })).toContain("may have 2 reminders");
    expect(await h.add({ at: "4h" }, inRoom(h, "2"))).toContain("is set");
    await h.gateway.host.writer.request(OWN, disableJob, h.jobs()[0]);
    expect(await h.call(LIST)).toContain("switched off");
    expect(await h.add({ at: "5h" })).toContain("is set");
    expect(h.jobs().map(({ nextAt }) => (nextAt - h.clock.now()) / HOUR)).toEqual([2, 4, 5]);
  });

  it("shows and removes only the sender's own reminders of this chat, in a session that all share", async () => {
    const h = await startWithReminders({ session: { groupScope: "main" } });
    await h.add({ at: "1h", name: "mine" }, inRoom(h, "1"));
    await h.add({ at: "2h" }, inRoom(h, "2"));
    await h.add({ at: "3h" });
    await h.addJob("report", { at: "4h" }, { sessionKey: "agent:main:main" });
    const [mine, ...others] = h.jobs();
    expect(new Set(h.jobs().map(({ sessionKey }) => sessionKey)).size).toBe(1);
    expect(await h.call(LIST, inRoom(h, "1"))).toBe(
      `${mine.id} "mine" (Thursday 1 January 2026, 14:00 Europe/Paris, once): "Stretch."`,
    );
    const remove = ({ id }) => h.call(cron({ action: "remove", id }), inRoom(h, "1"));
    for (const job of others) expect(await remove(job)).toContain("id: the sender has no such reminder");
    expect(await remove(mine)).toContain("is removed");
    expect(h.jobs()).toEqual(others);
  });

  it("gives a reminder to whoever wrote last in a run", async () => {
    const h = await startWithReminders();
    const held = h.write.hold();
    h.model.queue(calling("write"), adding({ at: "1h" }));
    await inRoom(h, "1")();
    await inRoom(h, "2")();
    await h.advance(MINUTE);
    held.release();
    await h.settle();
    expect(h.jobs()).toMatchObject([{ maker: { sender: { id: "2" } } }]);
  });

  /** Lets the test stand between the tool and its decision. */
  function aroundAdding(h, around) {
    const { writer } = h.gateway.host;
    const { request } = writer;
    writer.request = (key, decide, input) =>
      decide === addReminder ? around(() => request(key, decide, input)) : request(key, decide, input);
  }

  it("adds one reminder if a crash repeats the call, even after its time", async () => {
    const h = await startWithReminders();
    aroundAdding(h, (add) => add().then(() => new Promise(() => {})));
    await h.add({ at: "2026-01-01T13:01" });
    const [{ id }] = h.jobs();
    await h.restart({ meanwhile: () => h.advance(2 * MINUTE) });
    await h.advance(MINUTE);
    expect(heard(h.model).slice(1)).toEqual([
      expect.stringContaining(`The reminder ${id} is set`),
      expect.stringContaining("has fallen due"),
    ]);
    expect(h.jobs()).toEqual([]);
  });

  it("adds none once its run has been stopped", async () => {
    const h = await startWithReminders();
    aroundAdding(h, (add) => h.gateway.host.writer.request(OWN, abort, {}).then(add));
    await h.add({ at: "1h" });
    await h.advance(MINUTE);
    expect([h.fates(), h.jobs()]).toEqual([["stopped"], []]);
  });

  it("lets a reminder list and remove, but neither it nor a bot add", async () => {
    const h = await startWithReminders({ channels: { test: { ...OPEN, allowBots: true } } });
    const byBot = () => h.dm("go", { from: "2", sender: { id: "2", isBot: true } });
    expect(await h.add({ at: "1h" }, byBot)).toContain("only a person's own message");
    await h.add({ every: "1h" });
    const [{ id }] = h.jobs();
    const inRun = (reply) => h.call(reply, () => h.advance(HOUR));
    expect(await inRun(adding({ at: "1m" }))).toContain("only a person's own message");
    expect(await inRun(LIST)).toContain(id);
    expect(await inRun(cron({ action: "remove", id }))).toContain("is removed");
    expect(h.jobs()).toEqual([]);
  });

  it("is not offered to an operator's job or a webhook, even one that names a sender", async () => {
    const h = await startWithReminders();
    await h.addJob("report", { at: "1m" });
    await h.advance(MINUTE);
    const message = { channel: "test", accountId: "default", peer: { kind: "direct", id: "1" }, sender: { id: "1" } };
    for (const kind of ["webhook", "wake"]) {
      const request = { origin: "webhook", message: { ...message, Body: "go" }, trigger: { kind } };
      await h.gateway.host.writer.request(OWN, startTurn, request);
      await h.settle();
    }
    expect(h.model.requests.map(({ tools }) => tools.some(({ name }) => name === "cron"))).toEqual([
      false,
      false,
      false,
    ]);
  });

  it("is offered as the config says", async () => {
    const h = await startWithReminders();
    const has = async (changes, from = "1") => {
      await h.change(changes);
      await h.dm("hello", { from });
      return offered(h).includes("cron");
    };
    const names = ["cron", "Automations", "group:automation", "group:openclaw"];
    for (const tools of [
      { profile: "coding" },
      ...names.flatMap((name) => [{ allow: [name] }, { profile: "minimal", alsoAllow: [name] }]),
    ])
      expect([tools, await has({ tools })]).toEqual([tools, true]);
    for (const tools of [
      { profile: "messaging" },
      { allow: ["group:messaging"] },
      ...names.map((name) => ({ deny: [name] })),
    ])
      expect([tools, await has({ tools })]).toEqual([tools, false]);
    expect([
      await has({ cron: { enabled: false } }),
      await has({ guests: {} }),
      await has({ guests: {} }, "boss"),
    ]).toEqual([false, false, true]);
  });

  it("asks before it adds under askUnlessReadOnly, and not before it lists", async () => {
    const h = await startWithReminders({ tools: { askUnlessReadOnly: true } });
    expect(await h.call(LIST)).toContain("no reminders");
    await h.add({ at: "1h" });
    expect(h.jobs()).toEqual([]);
    await h.dm(`/approve ${h.waiting("approvals")}`, { from: "boss" });
    expect(h.jobs()).toMatchObject([{ maker: { sender: { id: "1" } } }]);
  });

  it("leaves its name to a plugin's tool, which its other names do not hold back", async () => {
    const plugin = createTool("cron");
    const h = await startWithReminders({}, { tools: [plugin] });
    expect(await h.add({ at: "1h" })).toBe("cron is done");
    expect(offered(h).filter((name) => name === "cron")).toHaveLength(1);
    await h.change({ tools: { deny: ["automations", "group:automation"] } });
    expect(await h.add({ at: "1h" })).toBe("cron is done");
  });

  it.each([true, false])("has a schema that needs no shaping, with simpleSchemas %s", (simpleSchemas) => {
    const facts = { tools: true, refusedTools: [], mostTools: 9, simpleSchemas, argumentName: /^[a-z]+$/ };
    expect(shapeTools([CRON_SPEC], facts, expect.unreachable)[0].inputSchema).toEqual(CRON_SPEC.inputSchema);
  });
});
