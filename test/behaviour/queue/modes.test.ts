import { describe, expect, it } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { heard, newTexts, textOf } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

/** A gateway whose first run is held open. */
async function midRun(queue = {}, config = {}, options = {}) {
  const h = await startGateway({ ...config, messages: { queue } }, options);
  const hold = h.model.hold();
  const first = await h.dm("first");
  const finish = async (reply = "done") => {
    hold.release(reply);
    await h.settle();
  };
  return Object.assign(h, { first, finish });
}

describe("an idle session", () => {
  it("starts a run at once, and only one", async () => {
    const h = await midRun();
    expect([heard(h.model), h.state()]).toEqual([["first"], "running"]);
    await h.dm("second");
    await h.advance(60_000);
    expect([heard(h.model), h.state()]).toEqual([["first"], "steering"]);
  });
});

describe("steering", () => {
  it("delivers the answer that was being written, then takes the ready messages together", async () => {
    const h = await midRun();
    const steers = [await h.dm("a"), await h.dm("b")];
    await h.advance(500);
    await h.finish();
    expect(h.channel.texts()).toEqual(["done", "re: a\n\nb"]);
    expect([h.first, ...steers].map((message) => h.fate(message))).toEqual(["answered", "steered", "steered"]);
  });

  it("lets a running tool finish, and skips the calls that have not started", async () => {
    const [a, b] = [createTool("a"), createTool("b")];
    const running = a.hold();
    const h = await midRun({}, {}, { tools: [a, b] });
    await h.finish(calling("a", "nonsense", "b"));
    await h.dm("use metric");
    await h.advance(2000);
    expect(a.calls[0].signal.aborted).toBe(false);
    running.release();
    await h.settle();

    expect(b.calls).toEqual([]);
    expect(newTexts(h.model.requests[1])).toEqual([
      "a is done",
      expect.stringContaining('no tool called "nonsense"'),
      expect.stringContaining("skipped"),
      "use metric",
    ]);
  });

  it("goes on with the tools while a message is not ready yet", async () => {
    const [a, b] = [createTool("a"), createTool("b")];
    const h = await midRun({}, {}, { tools: [a, b] });
    await h.dm("wait");
    await h.advance(499);
    await h.finish(calling("a", "b"));
    expect(b.calls).toHaveLength(1);
    await h.advance(1);
    expect(heard(h.model)).toEqual(["first", "a is done | b is done", "wait"]);
  });

  it("launches read-only calls together, and lets them all finish", async () => {
    const tools = ["a", "b"].map((name) => createTool(name, { effect: "readOnly" }));
    const holds = tools.map((tool) => tool.hold());
    const h = await midRun({}, {}, { tools });
    await h.finish(calling("a", "b"));
    expect(tools.map(({ calls }) => calls.length)).toEqual([1, 1]);
    await h.dm("more");
    await h.advance(500);
    for (const hold of holds.reverse()) hold.release();
    await h.settle();
    expect(newTexts(h.model.requests[1])).toEqual(["a is done", "b is done", "more"]);
  });

  it("gives each message that the run never took a turn of its own", async () => {
    const h = await midRun();
    await h.dm("a");
    await h.dm("b");
    await h.finish();
    expect(h.state()).toBe("draining");
    await h.advance(500);
    expect(h.channel.texts()).toEqual(["done", "re: a", "re: b"]);
  });

  it("never lets a new message overtake one that was held over", async () => {
    const h = await midRun();
    await h.dm("a");
    await h.dm("b");
    await h.finish();
    const second = h.model.hold();
    await h.advance(500);
    await h.dm("c");
    await h.advance(500);
    second.release("done");
    await h.settle();
    expect(heard(h.model)).toEqual(["first", "a", "b\n\nc"]);
  });

  it("keeps a message from another chat for a turn of its own", async () => {
    const h = await midRun();
    await h.dm("other", { from: "2" });
    await h.advance(500);
    expect(h.state()).toBe("running");
    await h.finish();
    expect([h.channel.texts("1"), h.channel.texts("2")]).toEqual([["done"], ["re: other"]]);
  });
});

describe("followup", () => {
  it("waits for the run and for a quiet window that each arrival restarts", async () => {
    const h = await midRun({ mode: "followup" });
    await h.dm("a");
    await h.finish();
    await h.advance(400);
    await h.dm("b");
    await h.advance(499);
    expect(heard(h.model)).toEqual(["first"]);
    await h.advance(1);
    expect(heard(h.model)).toEqual(["first", "a", "b"]);
  });

  it("takes its mode and window from the channel's own settings", async () => {
    const h = await midRun({ mode: "interrupt", byChannel: { test: "followup" }, debounceMsByChannel: { test: 3000 } });
    await h.dm("a");
    await h.finish();
    await h.advance(2999);
    expect(h.channel.texts()).toEqual(["done"]);
    await h.advance(1);
    expect(h.channel.texts()).toEqual(["done", "re: a"]);
  });
});

describe("collect", () => {
  it("merges one chat's messages into a numbered, labelled turn, and keeps another chat's apart", async () => {
    const h = await midRun({ mode: "collect" });
    const messages = [await h.dm("a"), await h.dm("other", { from: "2" }), await h.dm("b")];
    await h.advance(500);
    await h.finish();
    expect(heard(h.model).slice(1)).toEqual([
      "other",
      expect.stringMatching(/during your last run\]\n1\. 1: a\n\n2\. 1: b$/),
    ]);
    expect(messages.map((message) => h.fate(message))).toEqual(["merged", "answered", "answered"]);
  });

  it("never runs a guest's text with an owner's tools", async () => {
    const groups = { room: { requireMention: false, toolsBySender: { "id:owner": {}, "*": { deny: ["*"] } } } };
    const h = await startGateway(
      { channels: { test: { ...OPEN, groups } }, messages: { queue: { mode: "collect" } } },
      { tools: [createTool("deploy")] },
    );
    const hold = h.model.hold();
    for (const from of ["owner", "guest", "owner"]) await h.inRoom(`from the ${from}`, { from });
    hold.release("done");
    await h.advance(500);
    expect(
      h.model.requests.slice(1).map((request) => [newTexts(request), request.tools.map(({ name }) => name)]),
    ).toEqual([
      [["guest: from the guest"], []],
      [["owner: from the owner"], ["message", "deploy"]],
    ]);
  });
});

describe("interrupt", () => {
  it("aborts the request, and only the new answer is sent", async () => {
    const h = await midRun({ mode: "interrupt" });
    await h.dm("instead");
    expect([h.model.requests[0].signal.aborted, h.model.requests.length, h.state()]).toEqual([true, 1, "aborting"]);
    await h.finish("too late");
    expect(h.channel.texts()).toEqual(["re: instead"]);
    expect(h.model.requests[1].messages.map(textOf)).toEqual(["first", expect.stringContaining("stopped"), "instead"]);
    expect(h.verdict(h.first)).toMatchObject({ fate: "stopped", key: "messages.queue.mode" });
  });

  it("discards older waiting messages, and does not wait for ever on work that ignores the abort", async () => {
    const h = await midRun({ mode: "interrupt" });
    const older = await h.dm("older");
    await h.dm("newest");
    await h.advance(3000);
    expect([h.fate(older), h.channel.texts()]).toEqual(["stopped", ["re: newest"]]);
  });
});

describe("a full queue", () => {
  async function overflow(queue, texts = ["a", "b", "c"]) {
    const h = await midRun({ mode: "followup", cap: 2, ...queue });
    for (const text of texts) await h.dm(text);
    await h.advance(500);
    await h.finish();
    return h;
  }

  it.each([
    ["new", ["a", "b"], ["answered", "answered", "dropped"]],
    ["old", ["b", "c"], ["dropped", "answered", "answered"]],
    [
      undefined,
      [expect.stringMatching(/1 earlier message was dropped\]\n> a\n[^]*\nb$/), "c"],
      ["dropped", "answered", "answered"],
    ],
  ])("under the policy %s", async (drop, prompts, fates) => {
    const h = await overflow({ drop });
    expect([heard(h.model).slice(1), h.fates().slice(1)]).toEqual([prompts, fates]);
  });

  it("summarises the latest few in one short line each, and counts them all", async () => {
    const h = await overflow({}, ["gone", "two\n  lines", "x".repeat(300), "d", "e"]);
    expect(heard(h.model)[1]).toContain(`3 earlier messages were dropped]\n> two lines\n> ${"x".repeat(159)}…\n`);
  });

  it("never shows one chat's dropped text in another's turn", async () => {
    const h = await midRun({ mode: "followup", cap: 1 });
    await h.dm("private");
    await h.dm("again");
    await h.dm("other", { from: "2" });
    await h.advance(500);
    await h.finish();
    expect(heard(h.model).slice(1)).toEqual(["other", expect.stringMatching(/> private[^]*again$/)]);
  });

  it("holds twenty by default, and ignores a cap below one", async () => {
    const h = await overflow({ cap: 0, drop: "new" }, Array.from({ length: 21 }, String));
    expect(h.fates().filter((fate) => fate === "dropped")).toHaveLength(1);
  });
});

describe("/queue", () => {
  it("changes the session's mode until it is reset, and inline only that message's", async () => {
    const h = await midRun();
    await h.dm("/queue collect debounce:1.5s cap:5");
    await h.dm("a");
    await h.dm("b");
    await h.dm("/queue followup c");
    await h.dm("/queue reset");
    expect(h.store().sessions.get("agent:main:main").overrides.queue).toBeUndefined();
    await h.finish();
    await h.advance(1499);
    expect(h.model.requests).toHaveLength(1);
    await h.advance(1);
    expect(heard(h.model).slice(1)).toEqual([expect.stringMatching(/1: a\n\n2\. 1: b$/), "c"]);
  });
});
