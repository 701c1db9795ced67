import { describe, expect, it } from "vitest";
import { failing, heard, newTexts } from "../support/scripted-model.ts";
import { deploy, eventually } from "./deployment.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index);
const oneSlot = (more) => ({ session: { dmScope: "per-peer" }, agents: { defaults: { maxConcurrent: 1 } }, ...more });
const UNHURRIED = { messages: { queue: { debounceMsByChannel: { test: 0 } } } };

/** What must hold under load on either host. `blocksFor` is as in `describeBehaviour`. */
export function describeLoad(blocksFor) {
  const start = async (config) => deploy(await blocksFor(), config);
  const answered = (d, messages) =>
    eventually(() => expect(d.fates(...messages)).toEqual(messages.map(() => "answered")));
  const waitingFor = (d, count) => eventually(() => expect(d.waiting()).toHaveLength(count));

  describe("under load", () => {
    it("a run that backs off frees its slot, its sender is told, and it can be stopped", async () => {
      const d = await start(oneSlot());
      d.model.queue(failing("rate_limit", 3_600_000));
      const limited = await d.dm("first");
      await eventually(() => expect(d.channel.texts()).toEqual([expect.stringContaining("will be late")]));
      await answered(d, [await d.dm("second", { from: "2" })]);
      await d.dm("/stop");
      await answered(d, [await d.dm("third")]);
      expect(d.fates(limited)).toEqual(["stopped"]);
    });

    it.each([false, true])(
      "all who wait for a provider are answered when it is back (restarted: %s)",
      async (restarts) => {
        const d = await start(oneSlot());
        const { script } = d.model;
        d.model.script = failing("transient");
        const messages = await Promise.all(range(10).map((from) => d.dm("hi", { from: `p${from}` })));
        await eventually(() => {
          const [{ stores }] = d.running();
          const outages = d.running().flatMap((gateway) => gateway.outages.list());
          expect([stores.agent("main").sessions.countBusy(), outages.map(({ waiting }) => waiting)]).toEqual([
            [{ state: "suspended", count: 10 }],
            [10],
          ]);
        });
        if (restarts) await d.restart();
        d.model.script = script;
        await answered(d, messages);
      },
    );

    it("a steered run lets a waiting one go first, and then goes on", async () => {
      const d = await start(oneSlot(UNHURRIED));
      const hold = d.model.hold();
      const first = await d.dm("first");
      await eventually(() => expect(d.model.requests).toHaveLength(1));
      await d.dm("steer");
      const other = await d.dm("other", { from: "2" });
      await waitingFor(d, 1);
      hold.release("re: first");
      await answered(d, [first, other]);
      expect(heard(d.model)).toEqual(["first", "other", "steer"]);
    });

    it("senders take turns at the slot", async () => {
      const d = await start(oneSlot());
      const hold = d.model.hold();
      const inRoom = (id, from) => d.dm(from + id, { from, peer: { kind: "group", id }, mentions: { bot: true } });
      const messages = [];
      for (const [index, from] of ["a", "a", "a", "a", "b"].entries()) {
        messages.push(await inRoom(`${index}`, from));
        await eventually(() => expect(d.model.requests).toHaveLength(1));
        await waitingFor(d, index);
      }
      hold.release("done");
      await answered(d, messages);
      expect(d.model.requests.map((request) => newTexts(request)[0].slice(-2))).toEqual(["a0", "a1", "b4", "a2", "a3"]);
    });

    it("a session's backlog is answered", async () => {
      const d = await start(UNHURRIED);
      const hold = d.model.hold();
      const messages = await Promise.all(range(40).map((from) => d.dm("hi", { from: `p${from}` })));
      hold.release("done");
      await answered(d, messages);
      expect(
        messages.some((message) => d.why(message)[0].timeline.some(({ reason }) => /behind other/.test(reason))),
      ).toBe(true);
    });
  });
}
