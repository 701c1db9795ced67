import { expect, it } from "vitest";
import { deploy, eventually } from "./deployment.ts";

const echo = { name: "echo", description: "", inputSchema: { type: "object" }, execute: () => "ok" };

/** Budgets and usage on either host. No test reads the whole cluster, so each gateway has only what it fetches itself. */
export function describeBudgets(blocksFor) {
  const start = async (budgets) => {
    const config = { session: { dmScope: "per-channel-peer" }, commands: { ownerAllowFrom: ["test:boss"] }, budgets };
    return deploy(await blocksFor(), config, { unread: true, tools: [echo], price: { input: 1, output: 1 } });
  };
  const answerTo = async (d, from, text) => {
    const seen = d.channel.texts(from).length;
    await d.dm(text, { from });
    return eventually(() => d.channel.texts(from)[seen] ?? Promise.reject(new Error("no answer yet")));
  };

  it("holds a total budget over all sessions and through a restart, warns the owner once, and reports it", async () => {
    const d = await start({ total: { tokensPerDay: 6 * 15, costPerMonth: 1 } });
    const warnings = () => d.channel.texts("boss").map((text) => /\d+%/.exec(text)[0]);
    for (const from of "12345") expect(await answerTo(d, from, "hello")).toBe("re: hello");
    await eventually(() => expect(warnings()).toEqual(["83%"]));
    expect(await answerTo(d, "6", "hello")).toBe("re: hello");
    const used = ({ stores }) => stores.agent("main").usage.sums("model", { from: "0000", to: "9999" })[0].calls;
    await eventually(() => d.running().forEach((gateway) => expect(used(gateway)).toBe(6)));
    for (const from of "789") expect(await answerTo(d, from, "hello")).toContain("I have reached my limit");
    await eventually(() => expect(warnings()).toEqual(["83%", "100%"]));

    await d.restart();
    for (const from of "abc") expect(await answerTo(d, from, "hello")).toContain("I have reached my limit");
    for (const _ of d.running())
      expect(await d.operate("usage", {})).toMatchObject({
        total: { calls: 6 },
        budgets: [{ used: 90 }, { used: expect.closeTo(90e-6, 9) }],
      });
  });

  it("ends each sender's loop at their budget, whichever gateway has the day's usage", async () => {
    const d = await start({ sender: { tokensPerDay: 3 * 15 } });
    d.model.script = () => ({ calls: [{ name: "echo" }] });
    const answers = await Promise.all("123456".split("").map((from) => answerTo(d, from, "loop")));
    expect(answers).toEqual(Array(6).fill(expect.stringContaining("You have reached your limit")));
    expect(d.model.requests).toHaveLength(18);
  });

  it("answers /usage with no budget set", async () => {
    const d = await start();
    for (const from of "1234") await answerTo(d, from, "hello");
    await eventually(async () => expect((await d.operate("usage", {})).total.calls).toBe(4));
    for (const from of "1234") expect(await answerTo(d, from, "/usage")).toContain("Today: 15 tokens");
  });
}
