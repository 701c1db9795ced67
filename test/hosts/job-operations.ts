import { expect, it } from "vitest";
import { deploy, eventually } from "./deployment.ts";

/** What an operator does with jobs, on either host. `blocksFor` is as in `describeBehaviour`. */
export function describeJobOperations(blocksFor) {
  it("lists, runs, disables and removes a job through any gateway", async () => {
    const d = await deploy(await blocksFor(), {}, { unread: true });
    const list = () => d.operate("cron/list", { failing: false, offset: 0, limit: 50 });
    d.model.script = () => "done";
    const names = ["a", "b", "c"];
    for (const name of names)
      await d.operate("cron/add", { name, message: "Go.", every: "1d", channel: "test", to: name });
    expect((await list()).jobs.map(({ name }) => name).sort()).toEqual(names);

    for (const id of names) {
      const { turn } = await d.operate("cron/run", { id });
      const ran = { last: { fate: "answered", turn }, answer: "done" };
      await eventually(async () => expect(await d.operate("cron/show", { id })).toMatchObject(ran));
    }
    expect(d.channel.texts()).toEqual(["done", "done", "done"]);
    await d.operate("cron/disable", { id: "a" });
    await d.operate("cron/remove", { id: "b" });
    for (const { jobs } of [await list(), await list()])
      expect(jobs).toMatchObject([{ name: "c" }, { name: "a", nextAt: null }]);
    expect((await d.operate("cron/enable", { id: "a" })).nextAt).toBeGreaterThan(Date.now());
  });
}
