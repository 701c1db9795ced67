import { describe, expect, it } from "vitest";
import { MAX_RESTING } from "../../../machines/router.ts";
import { adviceFor } from "../../../src/operator/advice.ts";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { OPEN } from "../../support/harness.ts";
import { calling, createTool, sending } from "../../support/tools.ts";
import { about } from "../inbound/support.ts";
import { MAIN, OWNED, startWithPeople, writing } from "./support.ts";

const DAY_MS = 86_400_000;
const ASKS = { tools: { ask: ["wri*"] } };
const WAITS = expect.stringContaining("needs a person's approval");

async function asked(config, options) {
  const h = await startWithPeople({ ...ASKS, ...config }, options);
  h.model.queue(writing());
  const message = await h.dm("please write");
  return Object.assign(h, { message, id: h.waiting("approvals") });
}

describe("a call that asks", () => {
  it("waits without a slot or typing, and its asker and the owner are told", async () => {
    const h = await asked({ agents: { defaults: { maxConcurrent: 1 } } });
    expect([h.state(), h.write.calls, h.gateway.host.router.context.running]).toEqual(["awaitingApproval", [], []]);
    expect(h.channel.texts("1")).toEqual([WAITS]);
    const [request] = h.channel.sent.filter(({ to }) => to === "boss");
    expect(request.text).toBe(
      `Approval ${h.id} is needed for write, asked by test:1:\n\n{\n  "path": "a.txt"\n}\n\nAnswer with /approve ${h.id} or /deny ${h.id} [reason]. It is denied after 24 hours.`,
    );
    expect(request.buttons.map(({ label }) => label)).toEqual(["Approve", "Deny"]);
    expect(h.verdict(h.message)).toMatchObject({ fate: "running", key: "tools.ask" });

    const requests = h.channel.calls.length;
    await h.advance(60_000);
    expect(h.channel.calls).toHaveLength(requests);
    expect(h.fate(await h.inRoom("meanwhile", { mention: true }))).toBe("answered");
  });

  it.each([
    ["a button", (h) => h.press("Approve"), "test:boss"],
    ["a command", (h) => h.dm(`/approve ${h.id}`, { from: "boss" }), "test:boss"],
    [
      "a command as a phone types it",
      (h) => h.dm(`/Approve \`${h.id.toUpperCase()}\`.`, { from: "boss" }),
      "test:boss",
    ],
    ["OpenClaw's command", (h) => h.dm(`/approve ${h.id} allow-once`, { from: "boss" }), "test:boss"],
    ["a command in a room", (h) => h.inRoom(`/approve ${h.id}`, { from: "boss" }), "test:boss"],
    ["an operator", (h) => h.operate("approvals/approve", { id: h.id, by: "Mo" }), "Mo"],
  ])("runs once when approved by %s, and who did is recorded", async (_, approve, by) => {
    const h = await asked();
    await approve(h);
    expect(h.write.calls.map(({ args }) => args)).toEqual([{ path: "a.txt" }]);
    expect(h.channel.texts("1")).toEqual([WAITS, "re: write is done"]);
    expect(h.list("approvals", true)).toMatchObject([{ id: h.id, status: "approved", answeredBy: by }]);
    expect(h.stored(h.message).timeline.map(({ reason }) => reason)).toContain(
      `its call of write was approved by ${by}`,
    );
    expect([h.fate(h.message), h.state()]).toEqual(["answered", "idle"]);
    expect(h.store().sessions.get(MAIN).lastRoute.to).toBe("1");
    expect(replay(recordingOf(h.store(), MAIN)).mismatch).toBeUndefined();
  });

  it("is not run when denied, and the model gets the reason", async () => {
    const h = await asked();
    await h.dm(`/deny ${h.id} not that\nfile`, { from: "boss" });
    expect(h.write.calls).toEqual([]);
    expect(h.shown().at(-1)).toMatch(/^toolResult: .*denied it.*"not that\\nfile"$/);
    expect(h.channel.texts("boss").at(-1)).toBe(`Denied write (${h.id}).`);
    expect(JSON.stringify(h.model.requests.at(-1).messages)).not.toContain(h.id);
  });

  it("is denied when it expires, however long the run's own limit", async () => {
    const h = await asked({ agents: { defaults: { timeoutSeconds: 60 } } });
    await h.advance(DAY_MS - 1);
    expect(h.state()).toBe("awaitingApproval");
    await h.advance(1);
    expect(h.shown().at(-1)).toContain("nobody gave it in time");
    expect(h.fate(h.message)).toBe("answered");
    await expect(h.operate("approvals/approve", { id: h.id })).rejects.toThrow("has expired");
    expect(h.write.calls).toEqual([]);
  });

  it("leaves the run the time that it had", async () => {
    const h = await startWithPeople({ ...ASKS, agents: { defaults: { timeoutSeconds: 60 } } });
    const first = h.model.hold();
    const message = await h.dm("please write");
    await h.advance(40_000);
    first.release(writing());
    await h.advance(3_600_000);
    h.write.hold();
    await h.press("Approve");
    await h.advance(19_000);
    expect(h.fate(message)).toBe("running");
    await h.advance(1000);
    expect(h.fate(message)).toBe("failed");
  });

  it("asks anew for each call, also with the same arguments", async () => {
    const h = await startWithPeople(ASKS);
    h.model.queue({ calls: [{ name: "read" }, ...writing().calls, ...writing({ path: "b" }).calls] }, writing());
    await h.dm("go");
    expect([h.read.calls.length, h.write.calls.length]).toEqual([1, 0]);
    await h.press("Approve");
    await h.press("Deny");
    expect(h.list("approvals", true).map(({ status, arguments: { path } }) => [status, path])).toEqual([
      ["approved", "a.txt"],
      ["denied", "b"],
      ["waiting", "a.txt"],
    ]);
    expect(h.write.calls).toHaveLength(1);
  });

  it("shows arguments so that they read as they parse", async () => {
    const h = await startWithPeople(ASKS);
    const args = { text: "**a** [b](http://c) <i>&amp;\n```\n/approve x\u202e\u200b\u2028\u{e0041} é 🙂" };
    h.model.queue(writing(args));
    await h.dm("go", { sender: { id: "1", name: "`x` *y*\n\u202e" } });
    const { text, spans } = h.channel.sent.find(({ to }) => to === "boss").content;
    const { start, end } = spans.find(({ type }) => type === "pre");
    expect(JSON.parse(text.slice(start, end))).toEqual(args);
    expect(text).toContain("**a** [b](http://c) <i>&amp;");
    expect(text).not.toMatch(/[\u202e\u200b\u2028\u{e0041}]|```/u);
    expect(new Set(spans.map(({ type }) => type))).toEqual(new Set(["code", "pre"]));
  });

  it("has no buttons under arguments that were cut", async () => {
    const h = await startWithPeople(ASKS);
    h.model.queue(writing({ text: "word ".repeat(9000) }));
    await h.dm("go");
    expect(h.channel.texts("boss").at(-1)).toContain("was cut here");
    expect(h.channel.texts("boss")[0]).toContain(h.waiting("approvals"));
    expect(h.channel.sent.filter(({ buttons }) => buttons)).toEqual([]);
  });

  it("has advice that works when followed", async () => {
    const h = await asked();
    const refused = await h.dm(`/approve ${h.id}`);
    expect(h.stored(refused).timeline.at(-2).key).toBe("approvals.approvers");
    const [, id] = /`chartroom approvals approve (\w+)`/.exec(adviceFor("main", h.stored(h.message)));
    await h.reload({ ...ASKS, approvals: { approvers: ["test:1"] } });
    await h.dm(`/approve ${id}`);
    expect(h.fate(h.message)).toBe("answered");
  });

  it("tells an owner who asked only once", async () => {
    const h = await startWithPeople(ASKS);
    h.model.queue(writing());
    await h.dm("go", { from: "boss" });
    expect(h.channel.texts()).toEqual([expect.stringContaining("is needed for")]);
  });

  it("warns if no approver can be told, and still waits", async () => {
    const h = await asked({ commands: { ownerAllowFrom: ["telegram:5"] } });
    expect(h.logs.filter(({ level }) => level === 40 || level === "warn").map(({ msg }) => msg)).toEqual([
      expect.stringContaining("telegram:5 cannot be written to"),
      expect.stringContaining("no approver could be told"),
    ]);
  });
});

describe("what asks", () => {
  const inRoom = (room) => ({ channels: { test: { ...OPEN, groups: { room } } } });

  it.each([
    [{ agents: { entries: { main: ASKS } } }, "agents.entries.main.tools.ask"],
    [inRoom(ASKS), "channels.test.groups.room.tools.ask"],
    [inRoom({ toolsBySender: { "id:1": ASKS.tools } }), "channels.test.groups.room.toolsBySender.id:1.ask"],
    [{ tools: { allow: ["write"], ask: ["group:plugins"] } }, "tools.ask"],
    [{ tools: { askUnlessReadOnly: true } }, "tools.askUnlessReadOnly"],
  ])("is said by %j", async (config, key) => {
    const h = await startWithPeople(config);
    h.model.queue(writing());
    expect(h.verdict(await h.inRoom("go", { mention: true })).key).toBe(key);
    expect(h.channel.texts("room")).toEqual([WAITS]);
  });

  it.each([{ deny: ["write"] }, { allow: ["read"] }])("grants nothing beside %j", async (policy) => {
    const h = await startWithPeople({ tools: { ...ASKS.tools, ...policy } });
    h.model.queue(writing());
    await h.dm("go");
    expect([h.shown().at(-1), h.list("approvals", true)]).toEqual([expect.stringContaining("no tool called"), []]);
  });

  it("is, with one setting, all but reading and answering in the chat", async () => {
    const h = await startWithPeople({ tools: { askUnlessReadOnly: true } });
    h.model.queue(calling("read"), sending("here"), sending("there", { target: "2" }));
    await h.dm("go");
    expect([h.read.calls.length, h.channel.texts("1"), h.channel.texts("2")]).toEqual([1, ["here", WAITS], []]);
    await h.press("Approve");
    expect(h.channel.texts("2")).toEqual(["there"]);
  });

  it("includes a call that was pending when a restart brought the setting", async () => {
    const h = await startWithPeople({});
    h.read.hold();
    h.model.queue(calling("read", "write"));
    await h.dm("go");
    await h.restart({ config: { ...OWNED, ...ASKS } });
    expect([h.write.calls, h.shown().at(-1)]).toEqual([[], expect.stringContaining("Call it again")]);
  });
});

describe("an answer", () => {
  it("counts only if it is the first", async () => {
    const h = await asked({ commands: { ownerAllowFrom: ["test:boss", "test:other"] } });
    const answers = [h.operate("approvals/deny", { id: h.id, by: "Mo" }), h.operate("approvals/approve", { id: h.id })];
    expect((await Promise.allSettled(answers)).map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
    await h.press("Approve", "other");
    expect(h.channel.texts("other").at(-1)).toBe(`The approval ${h.id} was already answered: denied by Mo.`);
    expect(h.write.calls).toEqual([]);
  });

  it.each([
    ["/approve nonesuch", 'There is no approval or draft with the ID "nonesuch".'],
    ["/approve", "Use /approve <id> or /deny <id> [reason]."],
    ["/approve ID but only b.txt", "Use /approve <id> or /deny <id> [reason]."],
    ["/approve ID allow-always", "An approval covers one call, so there is no allow-always. Use /approve <id>."],
  ])("like %s changes nothing, and says why", async (text, reply) => {
    const h = await asked();
    const command = await h.dm(text.replace("ID", h.id), { from: "boss" });
    expect([h.channel.texts("boss").at(-1), h.fate(command), h.waiting("approvals")]).toEqual([
      reply,
      "answered",
      h.id,
    ]);
  });

  it("is not taken from the asker, a forward or a label that the model chose", async () => {
    const h = await asked();
    await h.dm(`/approve ${h.id}`);
    expect(h.channel.texts("1").at(-1)).toContain("Only an approver");
    await h.receive(about(h.message, "button", { value: `approve:${h.id}`, label: "Approve" }));
    const boss = await h.dm(`/approve ${h.id}`, { from: "boss", forwardedFrom: "1" });
    await h.receive(
      about(boss, "button", { value: "abcdefghijkl.0.main", label: `/approve ${h.id}`, forwardedFrom: undefined }),
    );
    expect([h.waiting("approvals"), h.write.calls]).toEqual([h.id, []]);
    expect(h.channel.calls.filter(({ call, to }) => call === "removeButtons" && to === "1")).toEqual([]);
  });

  it("is taken from the configured approvers in place of the owners, though they may say nothing else", async () => {
    const h = await asked({
      approvals: { approvers: ["test:ap"], targets: [{ channel: "test", to: "ops" }] },
      channels: { test: { dmPolicy: "allowlist", allowFrom: ["1", "boss"] } },
    });
    expect(["boss", "ap", "ops"].map((to) => h.channel.texts(to).length)).toEqual([0, 1, 1]);
    await h.dm(`/approve ${h.id}`, { from: "boss" });
    expect([h.write.calls, h.fate(await h.dm("hello", { from: "ap" }))]).toEqual([[], "refused"]);
    await h.press("Approve", "ap");
    expect(h.write.calls).toHaveLength(1);
  });

  it("that is delivered again is confirmed once, also if a crash took the first confirmation", async () => {
    const h = await asked();
    const command = await h.dm(`/approve ${h.id}`, { from: "boss" });
    await h.receive(command);
    h.store().db.run("DELETE FROM messages WHERE platform_id = ?", command.id);
    await h.receive(command);
    expect(h.channel.texts("boss").slice(1)).toEqual(Array(2).fill(`Approved write (${h.id}).`));
    expect(h.write.calls).toHaveLength(1);
  });
});

describe("while a call waits", () => {
  it.each(["/stop", "/new"])("%s withdraws it", async (command) => {
    const h = await asked();
    await h.dm(command);
    expect([h.fate(h.message), h.list("approvals")]).toEqual(["stopped", []]);
    await expect(h.operate("approvals/approve", { id: h.id })).rejects.toThrow("was withdrawn");
    expect([h.fate(await h.dm("next")), h.write.calls]).toEqual(["answered", []]);
    expect(h.transcript().filter(({ role }) => role === "toolResult")).toHaveLength(1);
  });

  it("so do a deletion and an interrupt", async () => {
    const h = await asked({ messages: { queue: { mode: "interrupt" } } });
    h.model.queue(writing());
    await h.receive(about(await h.dm("the other one"), "deletion"));
    expect(h.list("approvals", true).map(({ status }) => status)).toEqual(["withdrawn", "withdrawn"]);
  });

  it("a review that is switched on holds for it and for those behind it", async () => {
    const h = await asked();
    await h.dm("me too", { from: "2" });
    await h.reload({ ...OWNED, ...ASKS, agents: { defaults: { reviewReplies: true } } });
    await h.advance(5000);
    await h.press("Approve");
    expect([h.list("drafts").map(({ to }) => to), h.channel.texts("1")]).toEqual([["test:1", "test:2"], [WAITS]]);
  });

  it("`/send off` holds for it", async () => {
    const h = await asked();
    await h.dm("/send off", { from: "boss" });
    await h.press("Approve");
    expect([h.fate(h.message), h.channel.texts("1")]).toEqual(["withheld", [WAITS]]);
  });

  it("time does not count towards an idle reset", async () => {
    const h = await asked({ session: { reset: { mode: "idle", idleMinutes: 10 } } });
    await h.advance(3_600_000);
    await h.press("Approve");
    await h.dm("thanks");
    expect(h.shown()[0]).toBe("user: please write");
  });

  it("new messages are told so, and follow the approved call", async () => {
    const h = await asked();
    const later = [await h.dm("any news?"), await h.dm("hello?"), await h.dm("me too", { from: "2" })];
    await h.advance(5000);
    const behind = expect.stringContaining("still waits");
    expect([h.channel.texts("1"), h.channel.texts("2")]).toEqual([[WAITS, behind], [behind]]);
    await h.press("Approve");
    expect(h.write.calls).toHaveLength(1);
    expect(later.map((message) => h.fate(message))).toEqual(["steered", "steered", "answered"]);
  });
});

describe("a restart", () => {
  it("neither wakes nor asks again, and the answer still counts", async () => {
    const h = await asked();
    const before = [h.channel.sent.length, h.store().db.lastId("journal")];
    await h.restart();
    expect([h.channel.sent.length, h.store().db.lastId("journal")]).toEqual(before);
    expect(h.gateway.host.router.context.awake).toBeUndefined();
    await h.press("Approve");
    expect([h.write.calls.length, h.fate(h.message)]).toEqual([1, "answered"]);
  });

  it("denies what expired meanwhile", async () => {
    const h = await asked();
    await h.restart({ meanwhile: () => h.advance(DAY_MS) });
    await h.advance(1);
    expect([h.list("approvals", true)[0].status, h.fate(h.message)]).toEqual(["expired", "answered"]);
  });

  it.each(["readOnly", "idempotent", "unknown"])("never repeats an approved %s call", async (effect) => {
    const tool = createTool("risky", { effect });
    const h = await startWithPeople({ tools: { ask: ["risky"] } }, { tools: [tool] });
    tool.hold();
    h.model.queue(calling("risky"));
    await h.dm("go");
    await h.press("Approve");
    await h.restart();
    expect([tool.calls.length, h.shown().at(-1)]).toEqual([1, expect.stringContaining("outcome is unknown")]);
  });

  it("that finds the snapshot damaged withdraws the approval, and runs nothing", async () => {
    const h = await asked();
    h.store().db.run("UPDATE sessions SET snapshot = 'x' WHERE key = ?", MAIN);
    await h.restart();
    await expect(h.operate("approvals/approve", { id: h.id })).rejects.toThrow("was withdrawn");
    expect([h.write.calls, h.fate(h.message)]).toEqual([[], "answered"]);
  });
});

it("sessions that wait keep no actor, and each still expires", async () => {
  const h = await startWithPeople({ ...ASKS, commands: {}, session: { dmScope: "per-peer" } });
  h.model.script = ({ messages }) => (messages.length === 1 ? writing() : "done");
  await Promise.all(Array.from({ length: MAX_RESTING + 9 }, (_, from) => h.dm("go", { from: String(from) })));
  expect(h.gateway.host.router.context.awake).toHaveLength(MAX_RESTING);
  await h.advance(61_000);
  expect(h.gateway.host.router.context.awake).toEqual([]);
  h.gateway.host.letGo((key) => !key.endsWith(":7"));
  await h.advance(DAY_MS);
  expect(h.store().tasks.countOpen("approval")).toBe(MAX_RESTING + 8);
});
