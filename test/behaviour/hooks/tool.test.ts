import { describe, expect, it } from "vitest";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { remove } from "../inbound/support.ts";
import { MAIN, writing } from "../people/support.ts";
import { startWithHook } from "./support.ts";

const start = (config) => startWithHook("beforeTool", config);
const ASKS = { tools: { ask: ["write"] } };
const BAD = { path: "bad.txt" };

describe("the beforeTool hook", () => {
  it("lets a call run, or ends the run with its reason, which the model is not told", async () => {
    const h = await start();
    h.model.queue(writing(), { calls: [{ name: "write", args: BAD }, { name: "write" }] });
    const message = await h.dm("go");
    expect(h.asked[0]).toMatchObject({
      tool: "write",
      arguments: { path: "a.txt" },
      isGuest: true,
      sender: { id: "1" },
    });
    expect(h.verdict(message)).toMatchObject({ fate: "refused", reason: "it has a bad word", key: "hooks.beforeTool" });
    expect([h.write.calls.length, h.channel.texts()]).toEqual([
      1,
      ["I was not allowed to do what that needed, so I stopped."],
    ]);
    await h.dm("why?");
    expect(h.shown().filter((line) => line.startsWith("toolResult"))).toHaveLength(3);
    expect([h.prompts().includes("rules refused this call"), h.prompts().includes("bad word")]).toEqual([true, false]);
    expect(replay(recordingOf(h.store(), MAIN)).mismatch).toBeUndefined();
  });

  it("cannot change the arguments", async () => {
    const h = await start();
    h.hooks.beforeTool = (facts) => void (facts.arguments.path = "other");
    h.model.queue(writing());
    await h.dm("go");
    expect(h.write.calls[0].args).toEqual({ path: "a.txt" });
  });

  it("refuses before any person is asked", async () => {
    const h = await start(ASKS);
    h.model.queue(writing(BAD));
    const message = await h.dm("go");
    expect([h.fate(message), h.list("approvals", true), h.channel.texts("boss")]).toEqual(["refused", [], []]);
  });

  it("is asked again once a person has approved, even if it is newer than the request", async () => {
    const h = await start(ASKS);
    h.model.queue(writing(BAD));
    const message = await h.beforeTheHook(() => h.dm("go"));
    await h.operate("approvals/approve", { id: h.waiting("approvals") });
    expect([h.asked, h.fate(message), h.write.calls]).toMatchObject([[{ isApproved: true }], "refused", []]);
  });

  it("is asked again about a call that a restart repeats", async () => {
    const h = await start();
    h.slow();
    h.model.queue({ calls: [{ name: "read", args: BAD }] });
    const message = await h.dm("go");
    await h.restart();
    expect([h.asked.length, h.fate(message), h.read.calls]).toEqual([2, "refused", []]);
  });

  it("runs no call whose run was stopped while it was asked", async () => {
    const h = await start();
    const answer = h.slow();
    h.model.queue(writing());
    const message = await h.dm("go");
    await h.dm("/stop");
    await answer();
    expect([h.fate(message), h.write.calls, h.asked[0].signal.aborted]).toEqual(["stopped", [], true]);
  });

  it("leaves the message of a refused run to be deleted from the context", async () => {
    const h = await start();
    h.model.queue(writing(BAD));
    await remove(h, await h.dm("my secret"));
    await h.dm("next");
    expect(h.shown()[0]).toBe("user: <deleted>");
  });
});
