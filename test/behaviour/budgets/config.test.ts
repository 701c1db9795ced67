import { describe, expect, it } from "vitest";
import { OPEN } from "../../support/harness.ts";
import { createScriptedModel } from "../../support/scripted-model.ts";
import { pricedModel, startWithBudgets } from "./support.ts";

describe("a cost budget", () => {
  const budgets = { total: { costPerMonth: 10 } };

  it("keeps a gateway from starting if even a fallback has no price", async () => {
    const models = [pricedModel(), createScriptedModel({ id: "spare" })];
    await expect(startWithBudgets(budgets, {}, { models })).rejects.toThrow(
      "budgets.total.costPerMonth: the price of test/spare is not known",
    );
  });

  it("is refused by a reload, which leaves the last config in force", async () => {
    const h = await startWithBudgets({}, {}, { models: [createScriptedModel()] });
    await expect(h.reload({ ...h.config, budgets })).rejects.toThrow("is not known");
    expect(h.fate(await h.dm("hello"))).toBe("answered");
  });

  it("keeps /model from choosing a model that has no price", async () => {
    const [own, other] = [pricedModel(), createScriptedModel({ id: "other" })];
    const runtime = { candidates: () => [own], resolve: () => other };
    const h = await startWithBudgets(budgets, { channels: { test: { ...OPEN, allowFrom: ["*", "1"] } } }, { runtime });
    await h.dm("/model test/other");
    expect(h.channel.texts("1")).toEqual([expect.stringContaining("Its price is not known")]);
  });
});

it.each([
  [{ sender: { tokenPerDay: 5 } }, "tokenPerDay"],
  [{ senders: { tokensPerDay: 5 } }, "senders"],
  [{ total: { tokensPerMonth: 5 } }, "tokensPerMonth"],
  [{ total: { costPerDay: "$5" } }, "budgets.total.costPerDay"],
  [{ total: { costPerDay: 0 } }, "budgets.total.costPerDay"],
  [{ exempt: ["123"] }, "budgets.exempt"],
])("refuses the budgets %j", async (budgets, named) => {
  await expect(startWithBudgets(budgets)).rejects.toThrow(named);
});

it.each([
  [{ budget: { total: { costPerDay: 5 } } }, "did you mean budgets?"],
  [{ agents: { entries: { main: { budgets: { costPerDay: 5 } } } } }, "agents.entries.main.budgets"],
])("refuses a budget where none is read, as in %j", async (config, named) => {
  await expect(startWithBudgets(undefined, config)).rejects.toThrow(named);
});
