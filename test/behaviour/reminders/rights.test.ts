import { describe, expect, it } from "vitest";
import { Gateway } from "../../../src/gateway.ts";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { addJob } from "../../../src/schedules/jobs.ts";
import { OPEN } from "../../support/harness.ts";
import { failing } from "../../support/scripted-model.ts";
import { calling, sending } from "../../support/tools.ts";
import { adding, HOUR, MINUTE, offered, startWithReminders } from "./support.ts";

const NAMED = { channels: { test: { ...OPEN, allowFrom: ["*", "1"] } } };
const forMaker = (policy) => ({ tools: { toolsBySender: { "id:1": policy } } });

describe("a reminder's turn", () => {
  it("has the tools and the approvals that its maker has by then", async () => {
    const h = await startWithReminders();
    await h.add({ at: "1h" });
    await h.change(forMaker({ deny: ["read"], ask: ["write"] }));
    h.model.queue(calling("write"));
    await h.advance(HOUR);
    expect([offered(h), h.write.calls]).toEqual([["message", "write", "cron"], []]);
    await h.dm(`/approve ${h.waiting("approvals")}`, { from: "boss" });
    expect(h.write.calls).toMatchObject([{ origin: "schedule", sender: { id: "1" } }]);
  });

  it("is a guest's once its maker has become one", async () => {
    const h = await startWithReminders(NAMED);
    await h.add({ every: "1h" });
    const sendElsewhere = (text) => h.call(sending(text, { target: "9" }), () => h.advance(HOUR));
    await sendElsewhere("as a member");
    await h.change({ channels: { test: OPEN } });
    await sendElsewhere("as a guest");
    expect([h.model.requests.length, h.channel.texts("9")]).toEqual([6, ["as a member"]]);
  });

  it("counts against its maker's budget, and is refused with a notice once that is spent", async () => {
    const h = await startWithReminders();
    await h.add({ every: "1h" });
    await h.change({ budgets: { sender: { tokensPerDay: 40 } } });
    await h.advance(2 * HOUR);
    expect(h.model.requests).toHaveLength(3);
    expect(h.jobs()[0].last).toMatchObject({ fate: "refused", key: "budgets.sender.tokensPerDay" });
    expect(h.channel.texts("1").at(-1)).toContain("I could not carry out a reminder of yours");
  });

  it.each([
    ["tools.toolsBySender.id:1.deny", forMaker({ deny: ["automations"] })],
    ["guests.cron", { guests: {} }],
    ["channels.test.dmPolicy", { channels: { test: { dmPolicy: "disabled" } } }],
    ["session.dmScope", { session: { dmScope: "per-peer" } }],
  ])("does not start once %s has taken the right away", async (key, changes) => {
    const h = await startWithReminders({ session: {} });
    await h.add({ every: "1h" });
    await h.change(changes);
    await h.advance(3 * HOUR);
    expect([h.model.requests.length, h.fates()]).toEqual([2, ["answered", "refused"]]);
    expect(h.jobs()).toMatchObject([{ nextAt: null, last: { key } }]);
    // Only someone who may still write there is told.
    const notices = h.channel.texts("1").filter((text) => text.includes("no longer run reminders"));
    expect(notices).toHaveLength(key.startsWith("channels.") ? 0 : 1);
  });

  it("tells its maker of the first failure and of the last, with its words as text", async () => {
    const h = await startWithReminders();
    const byAda = () => h.inRoom("go", { from: { id: "1", name: "*Ada*" }, mention: true });
    await h.add({ every: "2h", message: "Call **Bo**." }, byAda);
    h.model.script = failing("auth");
    await h.advance(30 * HOUR);
    const start = "*Ada*: I could not carry out a reminder of yours.";
    expect(h.channel.texts("room").slice(1)).toEqual([
      `${start} I will try again at its next time. It said: Call **Bo**.`,
      `${start} It keeps failing, so it has ended. It said: Call **Bo**.`,
    ]);
  });
});

describe("a ban", () => {
  const target = { channel: "test", senderId: "1" };
  const denied = { channels: { test: { ...OPEN, denyFrom: ["1"] } } };
  const makers = (h) => h.jobs().map(({ maker }) => maker?.sender.id);

  it.each([
    ["block", (h) => h.operate("block", target), (h) => h.operate("unblock", target)],
    ["denyFrom", (h) => h.change(denied), (h) => h.change({})],
  ])("by %s stops a reminder's run and removes all of theirs for good", async (_, ban, unban) => {
    const h = await startWithReminders();
    await h.add({ every: "1h" });
    await h.add({ at: "2h" }, () => h.inRoom("go", { mention: true }));
    await h.add({ at: "9h" }, () => h.inRoom("go", { from: "2", mention: true }));
    await h.addJob("report", { at: "10h" }, { delivery: { channel: "test", accountId: "default", to: "1" } });
    const held = h.model.hold();
    await h.advance(HOUR);
    await ban(h);
    expect([h.fates().at(-1), makers(h)]).toEqual(["stopped", ["2", undefined]]);
    held.release("too late");
    await unban(h);
    await h.advance(3 * HOUR);
    expect(h.channel.texts()).toEqual(["done", "done", "done"]);
  });

  it("reaches more reminders than one slice has, at a start", async () => {
    const h = await startWithReminders();
    await h.add({ at: "1h" });
    const [job] = h.jobs();
    const copies = Array.from({ length: 500 }, (_, id) => ({
      ...job,
      id: String(id),
      maker: { ...job.maker, sender: { id: id < 250 ? "0" : "1" } },
    }));
    await Promise.all(copies.map((copy) => h.gateway.host.writer.request(job.sessionKey, addJob, copy)));
    await h.restart({ config: { ...h.config, ...denied } });
    await expect.poll(() => makers(h)).toEqual(Array(250).fill("0"));
  });

  it("removes them while no gateway runs, before it can be lifted", async () => {
    const h = await startWithReminders();
    await h.add({ at: "1h" });
    const { config } = h.gateway;
    await h.restart({
      async meanwhile() {
        const { stateDir, clock } = h;
        const idle = new Gateway({ config, stateDir, clock, env: {}, channels: [h.channel.definition] });
        for (const name of ["block", "unblock"]) await OPERATIONS[name].run(idle.operator, target);
        await idle.close();
      },
    });
    expect(h.jobs()).toEqual([]);
  });

  it("keeps a run that goes on for others from adding one", async () => {
    const h = await startWithReminders();
    const writing = h.write.hold();
    h.model.queue(calling("write"));
    for (const from of ["2", "1"]) await h.inRoom("go", { from, mention: true });
    const held = h.model.hold();
    await h.advance(MINUTE);
    writing.release();
    await h.settle();
    await h.operate("block", target);
    held.release(adding({ at: "1h" }));
    await h.advance(MINUTE);
    expect([h.lastResult(), h.jobs()]).toEqual([expect.stringContaining("cannot have reminders"), []]);
  });
});
