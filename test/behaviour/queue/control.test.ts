import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { createHold, failing, heard, textOf } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

describe("/stop", () => {
  it("aborts a hung request, is confirmed at once, and nothing of that run or its queue follows", async () => {
    const h = await startGateway();
    const hold = h.model.hold();
    await h.dm("first");
    await h.dm("waiting");
    await h.dm("/stop");
    expect([h.model.requests[0].signal.aborted, h.channel.texts()]).toEqual([true, ["Stopped."]]);
    hold.release("too late");
    await h.advance(60_000);
    expect([h.channel.texts(), h.fates(), h.state()]).toEqual([
      ["Stopped."],
      ["stopped", "stopped", "answered"],
      "idle",
    ]);
  });

  it("signals running tools, gives every call a result, and replays no partial text", async () => {
    const tools = [createTool("a"), createTool("b")];
    tools[0].hold();
    const h = await startGateway({}, { tools });
    h.model.queue(calling("a", "b"));
    await h.dm("first");
    await h.dm("stop!");
    await h.dm("next");
    await h.advance(3000);
    expect([tools[0].calls[0].signal.aborted, tools[1].calls]).toEqual([true, []]);
    expect(h.model.requests[1].messages.map(({ role }) => role)).toEqual([
      "user",
      "assistant",
      "toolResult",
      "toolResult",
      "assistant",
      "user",
    ]);
    expect(h.transcript().filter(({ role }) => role === "toolResult")).toHaveLength(2);
  });
});

describe("run slots", () => {
  const config = { agents: { defaults: { maxConcurrent: 1, timeoutSeconds: 10 } }, session: { dmScope: "per-peer" } };

  it("go first come first served, and a session's next turn joins the back", async () => {
    const h = await startGateway({ ...config, messages: { queue: { mode: "followup" } } });
    const hold = h.model.hold();
    for (const [from, text] of [
      ["a", "a1"],
      ["a", "a2"],
      ["b", "b1"],
      ["c", "c1"],
    ])
      await h.dm(text, { from });
    await h.advance(500);
    expect([heard(h.model), h.state("agent:main:direct:b")]).toEqual([["a1"], "awaitingSlot"]);
    hold.release("done");
    await h.settle();
    expect(heard(h.model)).toEqual(["a1", "b1", "c1", "a2"]);
  });

  it("are shared by all agents, and kept across a restart", async () => {
    const agents = { ...config.agents, entries: { main: {}, other: {} } };
    const bindings = [{ agentId: "other", match: { channel: "test", peer: { kind: "direct", id: "a" } } }];
    const h = await startGateway({ ...config, agents, bindings });
    h.model.hold();
    await h.dm("a1", { from: "a" });
    await h.dm("b1", { from: "b" });
    const hold = h.model.hold();
    await h.restart();
    expect(heard(h.model)).toEqual(["a1", "a1"]);
    hold.release("done");
    await h.settle();
    expect(h.channel.texts()).toEqual(["done", "re: b1"]);
  });

  it("do not count the wait towards a run's deadline", async () => {
    const h = await startGateway(config);
    const holds = [createHold(), createHold()];
    h.model.queue(...holds.map(({ promise }) => promise));
    await h.dm("a1", { from: "a" });
    const waited = await h.dm("b1", { from: "b" });
    await h.advance(9000);
    holds[0].release("done");
    await h.advance(9999);
    expect(h.fate(waited)).toBe("running");
    await h.advance(1);
    expect(h.verdict(waited)).toMatchObject({ fate: "failed", key: "agents.defaults.timeoutSeconds" });
  });
});

describe("a run that fails", () => {
  it("at its deadline, though the model ignores the abort, lets the queue go on", async () => {
    const h = await startGateway({ agents: { defaults: { timeoutSeconds: 10 } } });
    h.model.hold();
    await h.dm("first");
    await h.dm("second");
    await h.advance(13_000);
    expect(h.channel.texts()).toEqual([expect.stringContaining("took too long"), "re: second"]);
  });

  it("has no deadline at 0, and two days by default", async () => {
    for (const [timeoutSeconds, fate] of [
      [0, "running"],
      [undefined, "failed"],
    ]) {
      const h = await startGateway({ agents: { defaults: { timeoutSeconds, typingMode: "never" } } });
      h.model.hold();
      const message = await h.dm("first");
      await h.advance(172_799_999);
      expect(h.fate(message)).toBe("running");
      await h.advance(1);
      expect(h.fate(message)).toBe(fate);
    }
  });

  it("is not replayed as new input", async () => {
    const h = await startGateway();
    h.model.queue(failing("invalid"));
    await h.dm("first");
    await h.restart();
    await h.dm("second");
    expect(heard(h.model)).toEqual(["first", "second"]);
  });
});

describe("a message that arrives as a run ends", () => {
  it.each([0, 1, 2, 3, 4])("after %i turns of the event loop reaches the model once", async (turns) => {
    const h = await startGateway();
    const hold = h.model.hold();
    await h.dm("first");
    hold.release("done");
    for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
    await h.receive(dm("1", "second", { channel: "test" }));
    await h.advance(500);
    expect(h.model.requests.at(-1).messages.map(textOf)).toEqual(["first", "done", "second"]);
    expect(h.channel.texts()).toEqual(["done", "re: second"]);
  });
});
