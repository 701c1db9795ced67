import { describe, expect, it } from "vitest";
import { recordingOf, replay } from "../../src/operator/replay.ts";
import { TASK_LISTS } from "../../src/operator/tasks.ts";
import { OPEN } from "../support/harness.ts";
import { textOf } from "../support/scripted-model.ts";
import { calling, createTool, sending } from "../support/tools.ts";
import { deploy, eventually } from "./deployment.ts";

export const MAIN = "agent:main:main";
export const ASKS = { tools: { ask: ["write"] }, approvals: { approvers: ["test:boss"] } };

export const ended = (d, message, fate) => eventually(() => expect(d.fates(message)).toEqual([fate]));
export const shown = (d) => d.model.requests.at(-1).messages.map(textOf);

/** Ended ones too, as a gateway's API lists them. */
export const listed = ({ host, stores }, name) =>
  host.reader.read("all", () => TASK_LISTS[name]([stores.agent("main")], { now: Date.now(), limit: 9, all: true }));

/** The ID in the newest request that the approver has got, once there are so many. */
export const askedFor = (d, count = 1): Promise<string> =>
  eventually(() => {
    const ids = d.channel.texts("boss").flatMap((text) => /\/approve (\w+)/.exec(text)?.[1] ?? []);
    expect(new Set(ids).size).toBe(count);
    return ids.at(-1);
  });

/** Approvals, drafts and takeovers on either host. Each act goes in through another gateway. */
export function describePeople(blocksFor) {
  const start = async (config, options) => deploy(await blocksFor(), config, options);
  const mismatch = (d) => replay(recordingOf(d.running()[0].stores.agent("main"), MAIN)).mismatch;

  describe("what waits for a person", () => {
    it("a post to a chat's handle joins that chat's context, and stays out once a person has it", async () => {
      const locate = async ({ to }) => (to === "@bo" ? { peer: { kind: "direct", id: "2" } } : undefined);
      const d = await start({ session: { dmScope: "per-peer" } }, { locate });
      for (const text of ["One", "Two"]) await d.operate("send", { channel: "test", to: "@bo", text });
      await ended(d, await d.dm("what?", { from: "2" }), "answered");
      expect(shown(d).join("|")).toMatch(/> One.*> Two.*what\?$/s);

      await d.operate("sessions/takeover", { key: "agent:main:direct:2", by: "Mo" });
      d.model.queue(sending("Three", { target: "@bo" }));
      await ended(d, await d.dm("tell Bo"), "answered");
      expect([d.channel.texts("@bo"), shown(d).at(-1)]).toEqual([
        ["One", "Two"],
        expect.stringContaining("taken that chat"),
      ]);
    });

    it("a call waits through a restart, and of two answers at once one counts", async () => {
      const write = createTool("write");
      const d = await start(ASKS, { tools: [write] });
      d.model.queue(calling("write", "write"));
      const message = await d.dm("go");
      const id = await askedFor(d);
      await d.restart();
      const answers = await Promise.allSettled(["Mo", "Li"].map((by) => d.operate("approvals/approve", { id, by })));
      const [winner] = answers.flatMap(({ value }) => value?.answeredBy ?? []);
      expect(answers.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
        `The approval ${id} was already answered: approved by ${winner}.`,
      ]);

      const second = await askedFor(d, 2);
      await d.dm(`/approve ${second}`);
      await d.dm(`/deny ${second} once is enough`, { from: "boss" });
      await ended(d, message, "answered");
      expect([write.calls.length, shown(d).at(-1)]).toEqual([1, expect.stringContaining("once is enough")]);
      for (const gateway of d.running()) {
        expect(await listed(gateway, "approvals")).toMatchObject([
          { status: "approved", answeredBy: winner },
          { status: "denied", answeredBy: "test:boss" },
        ]);
      }
      await expect(d.operate("approvals/deny", { id: "nonesuch", by: "Mo" })).rejects.toThrow("There is no approval");
      expect(mismatch(d)).toBeUndefined();
    });

    it("drafts are held through a restart, and the chat and the model get what the reviewer chose", async () => {
      const channels = { test: { ...OPEN, reviewReplies: true, streaming: { mode: "partial" } } };
      const d = await start({ ...ASKS, channels, messages: { queue: { mode: "followup" } } });
      const [messages, ids] = [[], []];
      for (const text of ["a", "b", "c"]) {
        d.model.queue(`draft ${text}`);
        messages.push(await d.dm(text));
        ids.push(await askedFor(d, messages.length));
      }
      await d.restart();
      expect(d.channel.texts("1")).toEqual([]);
      await d.operate("drafts/send", { id: ids[0], by: "Mo" });
      await d.operate("drafts/send", { id: ids[1], by: "Mo", text: "better" });
      await d.operate("drafts/discard", { id: ids[2], by: "Mo" });
      await expect(d.operate("drafts/send", { id: ids[2], by: "Li" })).rejects.toThrow("discarded by Mo");
      await eventually(() => expect(d.fates(...messages)).toEqual(["answered", "answered", "withheld"]));
      await d.dm("d");
      await askedFor(d, 4);
      expect(d.channel.texts("1")).toEqual(["draft a", "better"]);
      expect(shown(d).join("|")).toMatch(/^a\|draft a\|b\|better\|c\|draft c\|.*discarded it/);
      expect(mismatch(d)).toBeUndefined();
    });

    it("a chat that is handed off stays with its person through a restart, while the session's others go on", async () => {
      const d = await start({ ...ASKS, tools: { alsoAllow: ["handoff"] } });
      d.model.queue({ calls: [{ name: "handoff", args: { reason: "a refund" } }] });
      await ended(d, await d.dm("my money"), "taken_over");
      await eventually(() => expect(d.channel.sent).toHaveLength(2));
      await d.restart();
      await ended(d, await d.dm("hello?"), "taken_over");
      await ended(d, await d.dm("other", { from: "2" }), "answered");
      const reply = { key: MAIN, by: "Mo", text: "It is on its way.", idempotencyKey: "once" };
      for (let times = 0; times < 2; times++) await d.operate("sessions/reply", reply);
      expect(await d.operate("sessions/release", { key: MAIN, by: "Mo" })).toMatchObject({ status: "released" });
      await expect(d.operate("sessions/reply", reply)).rejects.toThrow("is taken over");
      d.model.queue("Welcome.");
      await ended(d, await d.dm("thanks"), "answered");
      expect([d.model.requests.length, d.channel.texts("1").slice(-2)]).toEqual([3, [reply.text, "Welcome."]]);
      expect(shown(d).join("|")).toMatch(/Do not answer it.*hello\?.*Mo sent this.*on its way.*back.*thanks$/s);
      expect(d.channel.texts("1").filter((text) => text === reply.text)).toHaveLength(1);
      expect(mismatch(d)).toBeUndefined();
    });
  });
}
