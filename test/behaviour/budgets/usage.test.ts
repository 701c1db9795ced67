import { describe, expect, it } from "vitest";
import { sumOf } from "../../../machines/usage.ts";
import { Table } from "../../../storage/replica/tables.ts";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { createMetrics } from "../../../src/server/metrics.ts";
import { createScriptedModel, failing } from "../../support/scripted-model.ts";
import { HOUR, inShop, pricedModel, startWithBudgets, TWO_AGENTS } from "./support.ts";

const usageOf = async (h, query = {}) => OPERATIONS.usage.run(h.gateway.operator, OPERATIONS.usage.input.parse(query));
const callsIn = (rows) => Object.fromEntries(rows.map(({ name, calls }) => [name, calls]));

/** Sender 1 makes one call to each agent, and sender 2 one on the first day and two on the second. */
async function twoDays(budgets) {
  const h = await startWithBudgets(budgets, TWO_AGENTS);
  await h.dm("a");
  await h.dm("b", { from: "2" });
  await h.advance(24 * HOUR);
  await h.inRoom("c", inShop);
  for (const text of "de") await h.inRoom(text, { ...inShop, from: "2" });
  return h;
}

function replying(usage) {
  const model = pricedModel();
  const { call } = model;
  return Object.assign(model, { call: async (request) => ({ ...(await call(request)), usage }) });
}

describe("a report", () => {
  it("sums by day, agent, model and sender, across agents", async () => {
    const { by, total, from, to } = await usageOf(await twoDays());
    expect([from, to]).toEqual(["2025-12-04", "2026-01-02"]);
    expect(total).toMatchObject({ calls: 5, input: 50, output: 25, cost: expect.closeTo(0.1) });
    expect(Object.values(by).map((rows) => Object.entries(callsIn(rows)).join(" "))).toEqual([
      "2026-01-01,2 2026-01-02,3",
      "sales,3 main,2",
      "test/scripted,5",
      "test:2,3 test:1,2",
    ]);
  });

  it("narrows to days, an agent, a model or a sender, and says when it leaves senders out", async () => {
    const h = await twoDays();
    const queries = [
      { days: 1 },
      { to: "2026-01-01" },
      { agentId: "Main" },
      { model: "test/other" },
      { sender: "TEST:1" },
    ];
    const reports = await Promise.all(queries.map((query) => usageOf(h, query)));
    expect(reports.map(({ total }) => total.calls)).toEqual([3, 2, 2, 0, 2]);
    for (const agentId of [undefined, "sales"])
      expect(await usageOf(h, { by: ["sender"], limit: 1, agentId })).toMatchObject({
        by: { sender: [{ name: "test:2" }] },
        hasMoreSenders: true,
      });
  });

  it("says how the budgets stand, and a sender's if it is about them", async () => {
    const h = await twoDays({
      sender: { tokensPerDay: 100 },
      agent: { tokensPerDay: 100 },
      total: { costPerMonth: 1 },
    });
    const { budgets } = await usageOf(h, { sender: "test:2" });
    expect(budgets.map(({ key, name, used }) => [key, name, used])).toEqual([
      ["budgets.total.costPerMonth", undefined, expect.closeTo(0.1)],
      ["budgets.agent.tokensPerDay", "main", 0],
      ["budgets.sender.tokensPerDay", "test:2", 30],
      ["budgets.agent.tokensPerDay", "sales", 45],
    ]);
  });

  it.each([
    [{ from: "2026-02-30" }, "expected a day"],
    [{ from: "2026-02-01" }, "is after the last"],
    [{ from: "2026-01-01", days: 3 }, "not both"],
    [{ from: "1990-01-01" }, "at most 3660 days"],
    [{ agentId: "nobody" }, 'no agent "nobody"'],
    [{ sender: "123" }, "<channel>:<id>"],
    [{ senders: "test:1" }, "senders"],
  ])("refuses %j", async (query, cause) => {
    await expect(usageOf(await startWithBudgets(), query)).rejects.toThrow(cause);
  });
});

describe("what is counted", () => {
  it("has each failed attempt, and the fallback under its own name", async () => {
    const [first, second] = [pricedModel(), pricedModel({ id: "second" })];
    first.script = failing("auth");
    const h = await startWithBudgets(undefined, {}, { models: [first, second] });
    await h.dm("hello");
    expect((await usageOf(h)).by.model).toMatchObject([
      { name: "test/second", calls: 1, failed: 0, input: 10 },
      { name: "test/scripted", calls: 1, failed: 1, input: 0, cost: 0 },
    ]);
  });

  it("has a call whose run was stopped", async () => {
    const h = await startWithBudgets();
    const held = h.model.hold();
    await h.dm("hello");
    await h.dm("/stop");
    held.release("too late");
    await h.settle();
    expect((await usageOf(h)).total).toMatchObject({ calls: 1, input: 10, output: 5 });
  });

  it("is an estimate if the provider reports nothing, so that a budget still holds", async () => {
    const models = [replying({ input: 0, output: 0, cost: 0 })];
    const h = await startWithBudgets({ total: { costPerDay: 0.01 } }, {}, { models });
    await h.dm("hello");
    expect((await usageOf(h)).total).toMatchObject({
      calls: 1,
      estimated: 1,
      input: h.model.requests[0].estimatedTokens,
    });
    expect(h.fate(await h.dm("again"))).toBe("refused");
  });

  it("says which calls have no price", async () => {
    const h = await startWithBudgets(undefined, {}, { models: [createScriptedModel()] });
    await h.dm("hello");
    expect((await usageOf(h)).total).toMatchObject({ calls: 1, unpriced: 1, cost: 0 });
  });

  it("is not spoilt by a model that reports nonsense", async () => {
    const models = [replying({ input: 8, output: 1, cacheRead: -3, cost: Number.NaN })];
    const h = await startWithBudgets(undefined, {}, { models });
    await h.dm("hello");
    expect((await usageOf(h)).total).toMatchObject({ calls: 1, input: 8, cacheRead: 0, cost: 0 });
  });
});

it("gives metrics of the calls since the start, and of the budgets", async () => {
  const models = [replying({ input: 100, output: 5, cacheRead: 60, cacheWrite: 30, cost: 0.5 })];
  const h = await startWithBudgets({ agent: { costPerDay: 4 } }, {}, { models });
  for (const text of "ab") await h.dm(text);
  const labels = 'agent="main",model="test/scripted"';
  expect((await createMetrics(h.gateway).metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      `chartroom_model_calls_total{${labels},outcome="answered"} 2`,
      `chartroom_model_tokens_total{${labels},kind="input"} 20`,
      `chartroom_model_tokens_total{${labels},kind="cache_read"} 120`,
      `chartroom_model_cost_dollars_total{${labels}} 1`,
      'chartroom_budget_used_ratio{key="budgets.agent.costPerDay",agent="main"} 0.25',
    ]),
  );
});

describe("/usage", () => {
  const budgets = { sender: { tokensPerDay: 100, costPerMonth: 0.1 }, total: { costPerDay: 1 } };
  const lines = (h, to) =>
    h.channel
      .texts(to)
      .at(-1)
      .split("\n")
      .filter(Boolean)
      .slice(1)
      .map((line) => line.slice(2));

  it("shows a guest their own tokens and limits, and no dollars", async () => {
    const h = await startWithBudgets(budgets);
    await h.dm("yesterday");
    await h.advance(24 * HOUR);
    await h.dm("not theirs", { from: "2" });
    for (const text of ["today", "/usage"]) await h.dm(text);
    expect(lines(h, "1")).toEqual([
      "Today: 15 tokens",
      "This month: 30 tokens",
      "Your limit for the day: 15% used (15 of 100 tokens). It starts afresh in 12 hours.",
      "Your limit for the month: 40% used. It starts afresh in 30 days.",
    ]);
  });

  it("shows an owner the cost, and the shared budgets only in a direct chat", async () => {
    const h = await startWithBudgets(budgets);
    for (const text of ["hello", "/usage cost"]) await h.dm(text, { from: "boss" });
    await h.inRoom("/usage", { from: "boss", mention: true });
    expect(lines(h, "boss")[0]).toBe("Today: 15 tokens, about $0.0200");
    expect(lines(h, "boss").at(-1)).toContain("budgets.total.costPerDay: 2% used ($0.0200 of $1.00)");
    expect(lines(h, "room").join()).not.toContain("budgets.total");
  });
});

it("keeps every sum when the shards of a cluster are joined", async () => {
  const h = await twoDays();
  const { usage, db } = h.store();
  const [{ name: _, ...counts }] = usage.sums("day", { from: "2026-01-01", to: "2026-01-01" });
  for (const [shard, sender] of [
    [3, "test:1"],
    [5, "test:1"],
    [5, "test:9"],
  ])
    usage.add({ ...counts, day: "2026-01-01", model: "test/scripted", sender, shard, cost: 0.25 });
  const before = await usageOf(h);
  usage.joinShards();
  expect((await usageOf(h)).by.sender.map(({ name, input }) => [name, input])).toEqual(
    before.by.sender.map(({ name, input }) => [name, input]),
  );
  expect((await usageOf(h)).total).toEqual({ ...before.total, cost: expect.closeTo(0.85) });
  expect(db.all("SELECT shard FROM usage_totals UNION SELECT shard FROM usage_senders")).toEqual([{ shard: 0 }]);
});

it("remembers what was spent only for as long as the database says the same", async () => {
  const { usage, db } = (await startWithBudgets()).store();
  const call = { ...sumOf([]), day: "2026-01-02", model: "m", sender: "test:1", shard: 0, input: 1, cost: 2 };
  const month = { from: "2026-01-01", to: "2026-01-31" };
  const spent = () => [undefined, "test:1"].flatMap((sender) => Object.values(usage.spent(month, call.day, sender)));
  const steps = [
    [() => usage.add(call), [1, 2, 2, 1, 2, 2]],
    [() => usage.add({ ...call, sender: "test:2" }), [2, 4, 4, 1, 2, 2]],
    [() => usage.add({ ...call, day: "2026-01-01" }), [2, 4, 6, 1, 2, 4]],
    [
      () => expect(() => db.atomically(() => (usage.add(call), db.run("nonsense")))).toThrow("syntax"),
      [2, 4, 6, 1, 2, 4],
    ],
    [() => usage.removeSender(call), [2, 4, 6, 0, 0, 2]],
    [() => new Table(db, "usage_totals").write({ key: [call.day, "m", 0], row: null }), [0, 0, 2, 0, 0, 2]],
  ];
  expect(spent()).toEqual([0, 0, 0, 0, 0, 0]);
  for (const [step, expected] of steps) {
    step();
    expect(spent()).toEqual(expected);
  }
});
