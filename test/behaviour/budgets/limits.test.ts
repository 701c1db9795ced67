import { describe, expect, it } from "vitest";
import { changeFor } from "../../../src/operator/advice.ts";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { failing, heard } from "../../support/scripted-model.ts";
import { HOUR, inShop, pricedModel, startWithBudgets, TWO_AGENTS } from "./support.ts";

const YOURS = "You have reached your limit for today. You can write again in 12 hours.";
const MINE = "I have reached my limit for today. You can write again in 12 hours.";
const SHARED = "I had to stop, because somebody else in this turn has reached their limit. Please ask again.";
const named = (name) => `${name}: ${YOURS}`;
const KEY = "agent:main:test:direct:1";
const echo = {
  name: "echo",
  description: "",
  inputSchema: { type: "object" },
  origin: "plugin",
  effect: "readOnly",
  execute: async () => ({ content: [{ type: "text", text: "ok" }], isError: false }),
};

describe.each([
  ["sender", "tokensPerDay", 30, YOURS],
  ["sender", "costPerDay", 0.04, YOURS],
  ["agent", "tokensPerDay", 30, MINE],
  ["total", "costPerDay", 0.04, MINE],
  ["total", "costPerMonth", 0.04, "I have reached my limit for this month. You can write again in 31 days."],
])("budgets.%s.%s", (holder, kind, limit, notice) => {
  it("refuses what comes after it is spent, names its key, and tells the person once", async () => {
    const h = await startWithBudgets({ [holder]: { [kind]: limit } });
    for (const text of ["one", "two", "three"]) await h.dm(text);
    const last = await h.dm("four");
    expect(h.channel.texts("1")).toEqual(["re: one", "re: two", notice]);
    expect(h.verdict(last)).toMatchObject({ fate: "refused", key: `budgets.${holder}.${kind}` });
    expect(changeFor(h.stored(last))).toContain(`raise budgets.${holder}.${kind}`);
    expect(h.model.requests).toHaveLength(2);
  });
});

describe("a spent budget", () => {
  it("holds through /new and a restart, without a second notice", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 } });
    await h.dm("one");
    await h.dm("two");
    await h.dm("/new");
    await h.dm("three");
    await h.restart();
    expect(h.fate(await h.dm("four"))).toBe("refused");
    expect(h.channel.texts("1")).toEqual(["re: one", YOURS, "New session started."]);
  });

  it("ends at the time that was named, and what it refused never reaches the model", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 } });
    await h.dm("one");
    await h.advance(12 * HOUR - 1);
    await h.dm("too early");
    await h.advance(1);
    await h.dm("next day");
    await h.dm("again");
    expect(heard(h.model)).toEqual(["one", "next day"]);
    expect(h.channel.texts("1").filter((text) => text.includes("limit"))).toEqual([
      YOURS.replace("12 hours", "1 minute"),
      YOURS.replace("12 hours", "24 hours"),
    ]);
  });

  it("ends at midnight in userTimezone", async () => {
    const h = await startWithBudgets(
      { total: { tokensPerDay: 15 } },
      { agents: { defaults: { userTimezone: "Asia/Kolkata" } } },
    );
    await h.dm("one");
    await h.dm("two");
    expect(h.channel.texts("1").at(-1)).toContain("in 6 hours and 30 minutes");
  });

  it("names the month if that is spent as well as the day", async () => {
    const h = await startWithBudgets({ sender: { costPerDay: 0.01, costPerMonth: 0.02 } });
    await h.dm("one");
    expect(h.verdict(await h.dm("two")).key).toBe("budgets.sender.costPerMonth");
    await h.advance(24 * HOUR);
    expect(h.fate(await h.dm("three"))).toBe("refused");
  });

  it("ends when the limit is raised, and a refused message can then be retried", async () => {
    const h = await startWithBudgets({ total: { tokensPerDay: 15 } });
    await h.dm("one");
    const refused = h.stored(await h.dm("two"));
    await expect(h.gateway.intake.retry(refused)).rejects.toThrow("refused again: the total budget for today is spent");
    await h.reload({ ...h.config, budgets: { total: { tokensPerDay: 100 } } });
    await h.gateway.intake.retry(refused);
    await h.settle();
    expect(h.channel.texts("1").at(-1)).toBe("re: two");
  });

  it("is told of again when a raised limit is spent too", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 } });
    for (const text of ["one", "two"]) await h.dm(text);
    await h.reload({ ...h.config, budgets: { sender: { tokensPerDay: 30 } } });
    for (const text of ["three", "four", "five"]) await h.dm(text);
    expect(h.channel.texts("1")).toEqual(["re: one", YOURS, "re: three", YOURS]);
  });

  it("ends a run between two steps, with every call closed, and its journal replays", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 40 } }, {}, { tools: [echo] });
    h.model.script = () => ({ calls: [{ name: "echo" }] });
    const message = await h.dm("loop");
    expect(h.model.requests).toHaveLength(3);
    expect(h.verdict(message)).toMatchObject({ fate: "refused", key: "budgets.sender.tokensPerDay" });
    expect(h.transcript(KEY).filter(({ role }) => role === "toolResult")).toHaveLength(3);
    expect(h.channel.texts("1")).toEqual([YOURS]);
    expect(replay(recordingOf(h.store(), KEY))).toEqual({ steps: expect.arrayContaining([expect.anything()]) });
  });

  it("leaves the answer that spent it as answered, and refuses what waited behind it", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 } });
    const held = h.model.hold();
    const [first, second] = [await h.dm("one"), await h.dm("two")];
    await h.advance(5000);
    held.release("done");
    await h.advance(5000);
    expect([h.fate(first), h.fate(second)]).toEqual(["answered", "refused"]);
    expect(h.channel.texts("1")).toEqual(["done", YOURS]);
  });

  it("leaves an answer that went through the message tool as answered", async () => {
    const h = await startWithBudgets(
      { sender: { tokensPerDay: 15 } },
      { messages: { visibleReplies: "message_tool" } },
    );
    h.model.queue({ calls: [{ name: "message", args: { action: "send", message: "Here it is." } }] });
    const message = await h.dm("one");
    expect([h.fate(message), h.model.requests.length]).toEqual(["answered", 1]);
    expect(h.channel.texts("1")).toEqual(["Here it is.", YOURS]);
  });

  it("stops retries and fallbacks", async () => {
    const [first, second] = [pricedModel(), pricedModel({ id: "second" })];
    first.script = (request) => {
      request.onBilled({ input: 100, output: 0 });
      return failing("transient")();
    };
    const h = await startWithBudgets({ total: { tokensPerDay: 100 } }, {}, { models: [first, second] });
    const message = await h.dm("one");
    await h.advance(HOUR);
    expect([first.requests.length, second.requests.length, h.fate(message)]).toEqual([1, 0, "refused"]);
  });

  it("lets the first part of a long answer go out, without asking for the rest", async () => {
    const h = await startWithBudgets({ total: { tokensPerDay: 15 } });
    const { call } = h.model;
    h.model.call = async (request) => ({ ...(await call(request)), stopReason: "length" });
    const message = await h.dm("a story");
    expect(h.model.requests).toHaveLength(1);
    expect([h.fate(message), h.channel.texts("1")]).toEqual(["answered", [expect.stringContaining("re: a story")]]);
  });

  it("keeps no plugin from answering, and no command", async () => {
    const owners = [{ id: "faq", claims: ({ Body }) => Body === "hours?", reply: () => "9 to 5" }];
    const h = await startWithBudgets({ total: { tokensPerDay: 15 } }, {}, { owners });
    for (const text of ["one", "hours?", "/stop"]) await h.dm(text);
    expect(h.channel.texts("1")).toEqual(["re: one", "9 to 5", "Stopped."]);
  });
});

describe("summaries", () => {
  it("count, and /compact is refused once the budget is spent", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 45 } });
    for (const text of ["one", "two", "/compact"]) await h.dm(text);
    expect(h.verdict(await h.dm("/compact"))).toMatchObject({ fate: "refused", key: "budgets.sender.tokensPerDay" });
    expect(h.model.requests).toHaveLength(3);
  });

  it("stop between two pieces, and keep the turns that they have not covered", async () => {
    const model = pricedModel();
    const h = await startWithBudgets({ total: { tokensPerDay: 7 * 15 } }, {}, { models: [model] });
    model.script = () => "ok";
    for (let turn = 0; turn < 6; turn++) await h.dm(`turn${turn} ${"word ".repeat(150)}`);
    model.contextTokens = 1000;
    await h.dm("/compact");
    expect(model.requests).toHaveLength(7);
    const summarised = JSON.stringify(model.requests[6].messages).match(/turn\d/g);

    model.contextTokens = 200_000;
    await h.advance(12 * HOUR);
    await h.dm("go on");
    const kept = JSON.stringify(model.requests.at(-1).messages).match(/turn\d/g);
    expect(kept).not.toContain("turn0");
    expect([...new Set([...summarised, ...kept])]).toEqual([0, 1, 2, 3, 4, 5].map((turn) => `turn${turn}`));
  });

  it("lose nothing if they stop in a window that begins with a reply", async () => {
    const model = pricedModel();
    const config = { agents: { defaults: { compaction: { keepRecentTokens: 1500 } } } };
    const h = await startWithBudgets({ total: { tokensPerDay: 5 * 15 } }, config, { models: [model] });
    model.script = () => "ok";
    model.queue(`${"word ".repeat(600)}the end of the answer`);
    for (const text of ["word ".repeat(1500), "/compact", "second", "third"]) await h.dm(text);
    model.contextTokens = 1000;
    await h.dm("/compact");
    expect(model.requests).toHaveLength(5);

    model.contextTokens = 200_000;
    await h.advance(12 * HOUR);
    await h.dm("go on");
    expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/the end of the answer.*second.*third/);
  });
});

describe("whose budget it is", () => {
  it("is a sender's in every chat and with every agent, and nobody else's", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 } }, TWO_AGENTS);
    await h.dm("one");
    expect(h.fate(await h.inRoom("two", inShop), "sales")).toBe("refused");
    expect(h.fate(await h.inRoom("three", { ...inShop, from: "2" }), "sales")).toBe("answered");
  });

  it("is each agent's for budgets.agent, and all agents' for budgets.total", async () => {
    const h = await startWithBudgets({ agent: { tokensPerDay: 15 }, total: { tokensPerDay: 30 } }, TWO_AGENTS);
    await h.dm("one");
    expect(h.verdict(await h.dm("two", { from: "2" })).key).toBe("budgets.agent.tokensPerDay");
    expect(h.fate(await h.inRoom("three", inShop), "sales")).toBe("answered");
    expect(h.verdict(await h.inRoom("four", inShop), "sales").key).toBe("budgets.total.tokensPerDay");
  });

  it("is not the sender's if they are exempt, but the total still is", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 }, total: { tokensPerDay: 30 }, exempt: ["test:1"] });
    for (const text of ["one", "two", "three"]) await h.dm(text);
    expect(h.channel.texts("1")).toEqual(["re: one", "re: two", MINE]);
  });

  it("keeps a sender with none left from joining or interrupting another's run", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 } }, { messages: { queue: { mode: "interrupt" } } });
    await h.dm("one");
    const held = h.model.hold();
    const theirs = await h.inRoom("mine", { from: "2", mention: true });
    await h.inRoom("and mine", { mention: true });
    held.release("for two");
    await h.advance(5000);
    expect([h.fate(theirs), h.channel.texts("room")]).toEqual(["answered", [named("1"), "for two"]]);
  });

  it("is that of whoever steered a run, from then on", async () => {
    const h = await startWithBudgets({});
    const held = h.model.hold();
    await h.inRoom("one", { mention: true });
    await h.inRoom("two", { from: "2", mention: true });
    await h.advance(5000);
    held.release("ok");
    await h.advance(5000);
    expect(h.store().usage.sums("sender", { from: "2026-01-01", to: "2026-01-01" })).toMatchObject([
      { name: "test:1", calls: 1 },
      { name: "test:2", calls: 1 },
    ]);
  });

  it("does not keep a room's chatter out of its history", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 15 } });
    await h.dm("one");
    expect([h.fate(await h.inRoom("just talk")), h.channel.texts("room")]).toEqual(["history", []]);
  });
});

describe("in a turn that people share", () => {
  const ROOM = "agent:main:test:group:room";
  const say = (h, from, text) => h.inRoom(text, { from, mention: true });
  const spend = (h, id, input) => {
    const none = { failed: 0, estimated: 0, unpriced: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };
    h.store().usage.add({ ...none, day: "2026-01-01", model: "test/other", sender: `test:${id}`, calls: 1, input });
  };

  it.each([
    ["collect", "2", "3"],
    ["collect", "3", "2"],
    ["steer", "2", "3"],
    ["steer", "3", "2"],
  ])(
    "only the one whose budget ran out while they waited is refused: %s, %s of 2 and 3",
    async (mode, spent, other) => {
      const h = await startWithBudgets({ sender: { tokensPerDay: 100 } }, { messages: { queue: { mode } } });
      const held = h.model.hold();
      await say(h, "1", "from 1");
      const sent = { 2: await say(h, "2", "from 2"), 3: await say(h, "3", "from 3") };
      await h.advance(5000);
      spend(h, spent, 100);
      held.release("for one");
      await h.advance(10_000);
      expect(h.verdict(sent[spent])).toMatchObject({ fate: "refused", key: "budgets.sender.tokensPerDay" });
      expect(h.channel.texts("room").toSorted()).toEqual([
        named(spent),
        "for one",
        expect.stringContaining(`from ${other}`),
      ]);
      expect(JSON.stringify(h.model.requests.map(({ messages }) => messages))).not.toContain(`from ${spent}`);
      expect(replay(recordingOf(h.store(), ROOM))).toEqual({ steps: expect.arrayContaining([expect.anything()]) });
    },
  );

  it("whoever has a budget left is told to ask again if another's ends the run", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 100 } }, {}, { tools: [echo] });
    spend(h, "2", 90);
    h.model.script = () => ({ calls: [{ name: "echo" }] });
    const held = h.model.hold();
    const first = await say(h, "1", "one");
    await say(h, "2", "two");
    await h.advance(5000);
    held.release({ calls: [{ name: "echo" }] });
    await h.advance(5000);
    expect(h.verdict(first)).toMatchObject({
      fate: "stopped",
      reason: "it shared a turn with somebody whose budget for today is spent",
      key: "budgets.sender.tokensPerDay",
    });
    expect(h.channel.texts("room")).toEqual([named("2"), SHARED]);
  });

  it("one notice serves all whom the total refuses, also if the last of them has had it", async () => {
    const h = await startWithBudgets({ total: { tokensPerDay: 100 } }, { messages: { queue: { mode: "collect" } } });
    const held = h.model.hold();
    for (const from of "1234") await say(h, from, "hello");
    spend(h, "9", 100);
    await say(h, "4", "again");
    held.release("for one");
    await h.advance(10_000);
    for (const from of "234") await say(h, from, "once more");
    expect(h.channel.texts("room")).toEqual([MINE, "for one", MINE]);
  });
});
