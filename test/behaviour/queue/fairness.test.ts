import { describe, expect, it } from "vitest";
import { sleep } from "../../../src/clock.ts";
import { failuresIn } from "../../../src/operator/failures.ts";
import { retryFailure } from "../../../src/operator/retry.ts";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { heard, newTexts } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index);
const failures = (h) => failuresIn([h.store()], 100).map(({ kind, text }) => `${kind} ${text}`);
const ask = (h, from, text, room = "room") => h.inRoom(text, { from, room, mention: true });
const FULL = expect.stringContaining("Too many messages");

/** Its model takes a second for each answer. */
async function startSlow(config, options) {
  const h = await startGateway(config, options);
  const { script } = h.model;
  h.model.script = (request) => sleep(h.clock, 1000, request.signal).then(() => script(request));
  return h;
}

/** Calls `write` every 300 ms until `text` has been answered, and returns how long that took. */
async function msBeside(h, write, text) {
  const start = h.clock.now();
  while (!h.channel.texts().some((sent) => sent.includes(text)) && h.clock.now() - start < 60_000) {
    await write();
    await h.advance(300);
  }
  return h.clock.now() - start;
}

async function midRun(queue) {
  const h = await startGateway({ messages: { queue: { mode: "followup", ...queue } } });
  const hold = h.model.hold();
  await ask(h, "first", "first");
  h.finish = () => (hold.release("done"), h.advance(5000));
  return h;
}

describe("beside a sender who never stops", () => {
  it.each(["steer", "followup", "collect"].flatMap((mode) => [2, 20].map((cap) => [mode, cap])))(
    "a question in the same room is answered within four seconds in %s mode, with a cap of %i",
    async (mode, cap) => {
      const h = await startSlow({ messages: { queue: { mode, cap } } });
      const flood = () => ask(h, "fast", "noise");
      for (const _ of range(40)) await flood().then(() => h.advance(300));
      await ask(h, "polite", "question");
      expect(await msBeside(h, flood, "question")).toBeLessThanOrEqual(4000);
    },
  );

  it("so is a direct message to the session that they keep steering", async () => {
    const h = await startSlow({ messages: { queue: { debounceMsByChannel: { test: 0 } } } });
    const flood = () => h.dm("noise", { from: "fast" });
    for (const _ of range(10)) await flood().then(() => h.advance(300));
    await h.dm("question", { from: "polite" });
    expect(await msBeside(h, flood, "question")).toBeLessThanOrEqual(2100);
  });

  it("so is one that needs a slot, while they steer a run in each and have more rooms waiting", async () => {
    const messages = { queue: { debounceMsByChannel: { test: 0 } } };
    const h = await startSlow({ messages, agents: { defaults: { maxConcurrent: 2 } } });
    const flood = () => Promise.all(range(8).map((room) => ask(h, "fast", "noise", `room${room}`)));
    for (const _ of range(10)) await flood().then(() => h.advance(300));
    await h.dm("question", { from: "polite" });
    expect(await msBeside(h, flood, "question")).toBeLessThanOrEqual(2100);
  });
});

describe("run slots", () => {
  it("go to agents in turn, however many people wait for one of them", async () => {
    const h = await startSlow({
      agents: { defaults: { maxConcurrent: 1 }, entries: { main: { default: true }, quiet: {} } },
      bindings: [{ agentId: "quiet", match: { channel: "test", peer: { kind: "direct", id: "last" } } }],
      session: { dmScope: "per-peer" },
    });
    for (const from of ["a", "b", "c", "d", "last"]) await h.dm(from, { from });
    await h.advance(5000);
    expect(heard(h.model)).toEqual(["a", "b", "last", "c", "d"]);
  });

  it("are given up by a long run every five replies, if someone waits, and its work goes on", async () => {
    const tool = createTool("look");
    const config = { agents: { defaults: { maxConcurrent: 1 } }, session: { dmScope: "per-peer" } };
    const h = await startGateway(config, { tools: [tool] });
    const hold = h.model.hold();
    const long = await h.dm("long");
    await h.dm("short", { from: "2" });
    h.model.script = (request) =>
      newTexts(request)[0] === "short" || tool.calls.length === 7 ? "done" : calling("look");
    hold.release(calling("look"));
    await expect.poll(() => h.fate(long)).toBe("answered");
    expect([heard(h.model).indexOf("short"), tool.calls.length]).toEqual([5, 7]);
  });
});

describe("waiting messages", () => {
  it("go to senders in turn, and each sender's in order", async () => {
    const h = await midRun();
    for (const text of ["a1", "a2", "a3", "b1", "b2", "c1"]) await ask(h, text[0], text);
    await h.finish();
    expect(
      heard(h.model)
        .map((text) => text.slice(-2))
        .slice(1),
    ).toEqual(["a1", "b1", "c1", "a2", "b2", "a3"]);
  });

  it("of thirty people who wrote to one session at once are all answered", async () => {
    const h = await startSlow();
    await h.channel.link().receive(range(30).map((from) => dm(`p${from}`, "hello", { channel: "test" })));
    await h.advance(60_000);
    expect(h.fates()).toEqual(range(30).map(() => "answered"));
  });
});

describe("overflow", () => {
  it.each([
    ["new", "a3"],
    ["old", "a1"],
  ])("under %s falls on the sender with the most, who can have it tried again", async (drop, lost) => {
    const h = await midRun({ cap: 4, drop });
    for (const text of ["b1", "a1", "a2", "a3", "c1"]) await ask(h, text[0], text);
    await h.finish();
    expect([failures(h), h.channel.texts().length]).toEqual([[`dropped ${lost}`], 5]);
    await retryFailure(h.gateway.operator, failuresIn([h.store()], 1)[0].id);
    await h.settle();
    expect([failures(h), h.channel.texts().at(-1)]).toEqual([[], expect.stringContaining(lost)]);
  });

  it.each(["new", "old"])("under %s tells someone who loses their only message", async (drop) => {
    const h = await midRun({ cap: 1, drop });
    for (const from of ["a", "b"]) await ask(h, from, from);
    expect(h.channel.texts()).toEqual([FULL]);
  });

  it("in a crowded room is mentioned once a minute", async () => {
    const h = await midRun({ cap: 1, drop: "new" });
    for (const from of range(70)) await ask(h, `p${from}`, "me too").then(() => h.advance(1000));
    expect([h.channel.texts(), failures(h).length]).toEqual([[FULL, FULL], 69]);
  });

  it("is no failure once the model has a line about it, and is one if the line is pushed out", async () => {
    const h = await midRun({ cap: 1 });
    for (const from of ["a", "b"]) await ask(h, from, `from ${from}`);
    expect(h.channel.texts()).toEqual([]);
    await ask(h, "c", "from c");
    expect(h.channel.texts()).toEqual([FULL]);
    await h.finish();
    expect([failures(h), heard(h.model)[1]]).toEqual([["dropped from a"], expect.stringContaining("> from b")]);
  });

  it("takes chatter before a request, and does not list it", async () => {
    const h = await startGateway({
      channels: { telegram: { groupPolicy: "open", groups: { "*": { requireMention: false } } } },
      messages: { queue: { mode: "followup", cap: 2, drop: "old" }, groupChat: { unmentionedInbound: "room_event" } },
    });
    h.model.hold();
    await ask(h, "first", "first");
    await ask(h, "a", "question");
    for (const from of ["b", "c"]) await h.inRoom("chatter", { from });
    expect([h.fates(), failures(h)]).toEqual([["running", "queued", "dropped", "queued"], []]);
  });
});

it.each([
  ["a stop", {}, "/stop"],
  ["an interrupt", { byChannel: { test: "followup" } }, "/queue interrupt now"],
])("whoever loses a message to %s from another chat is told", async (_, queue, text) => {
  const h = await startGateway({ messages: { queue } });
  h.model.hold();
  for (const from of ["running", "waiting", "waiting", "stopper"]) await h.dm("hello", { from });
  await h.dm(text, { from: "stopper" });
  const told = h.channel.sent.filter((sent) => sent.text.includes("stopped from another")).map(({ to }) => to);
  expect(told).toEqual(["waiting", "running"]);
});
