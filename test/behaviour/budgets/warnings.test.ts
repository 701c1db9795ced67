import { describe, expect, it } from "vitest";
import { startWithBudgets } from "./support.ts";

describe("owners", () => {
  it("are warned of a limit that is set below what has been used", async () => {
    const h = await startWithBudgets({});
    await h.dm("hello");
    await h.reload({ ...h.config, budgets: { agent: { tokensPerDay: 10 } } });
    await h.settle();
    await h.restart({ config: { ...h.config, budgets: { agent: { tokensPerDay: 10 }, total: { tokensPerDay: 5 } } } });
    expect(h.channel.texts("boss")).toEqual([
      expect.stringContaining("150% of budgets.agent.tokensPerDay"),
      expect.stringContaining("300% of budgets.total.tokensPerDay"),
    ]);
  });

  it("are warned once at 80% and once when it is spent, whatever restarts between", async () => {
    const h = await startWithBudgets({ total: { costPerDay: 0.13 } });
    for (let turn = 0; turn < 5; turn++) await h.dm("hello");
    expect(h.channel.texts("boss")).toEqual([]);
    await h.dm("hello");
    await h.restart();
    for (let turn = 0; turn < 3; turn++) await h.dm("hello");
    expect(h.channel.texts("boss")).toEqual([
      "All agents together have used 92% of budgets.total.costPerDay: $0.1200 of $0.1300. It starts afresh in 12 hours.",
      "All agents together have used 107% of budgets.total.costPerDay: $0.1400 of $0.1300. Messages are refused for the next 12 hours, unless you raise it.",
    ]);
  });

  it("hear of five senders a day, and of none twice", async () => {
    const h = await startWithBudgets({ sender: { tokensPerDay: 18 } });
    for (const from of "11234567") await h.dm("hello", { from });
    const warnings = h.channel.texts("boss");
    expect(warnings.map((text) => /test:\d/.exec(text)[0])).toEqual([1, 2, 3, 4, 5].map((id) => `test:${id}`));
    expect(warnings.at(-1)).toContain("chartroom usage --by sender");
  });

  it("leave the warning to the log if there are none", async () => {
    const h = await startWithBudgets({ agent: { tokensPerDay: 18 } }, { commands: {} });
    await h.dm("hello");
    expect(h.logs).toContainEqual(expect.objectContaining({ msg: expect.stringContaining("`main` has used 83%") }));
  });
});
