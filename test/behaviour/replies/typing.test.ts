import { describe, expect, it } from "vitest";
import { ModelError } from "../../../src/agent/models/model.ts";
import { startGateway } from "../../support/harness.ts";
import { calling, createTool } from "../../support/tools.ts";
import { ALWAYS_ON, BY_TOOL, callsTo, dictate, mention, onChannel } from "./support.ts";

const typed = (h) => callsTo(h.channel, "typing").map(({ to }) => to);

describe("typing", () => {
  /** The first point of a slow run at which typing had shown. */
  async function startOf(config, arrive) {
    const look = createTool("look");
    const h = await startGateway(config, { tools: [look] });
    const reply = dictate(h);
    look.hold();
    const points = {
      admission: () => arrive(h),
      reasoning: () => reply.think("Hmm."),
      text: () => reply.write("Well"),
      tool: () => reply.finish(calling("look")),
    };
    for (const [point, reach] of Object.entries(points)) {
      await reach();
      if (typed(h).length > 0) return point;
    }
    return "never";
  }

  it.each([
    ["instant", "admission"],
    ["thinking", "reasoning"],
    ["message", "text"],
    ["never", "never"],
  ])("in the mode %s starts at: %s", async (typingMode, point) => {
    expect(await startOf(onChannel({}, { typingMode }), (h) => h.dm("go"))).toBe(point);
  });

  it.each([
    ["a direct message", {}, (h) => h.dm("go"), "admission"],
    ["a mention", {}, mention, "admission"],
    ["other room messages", {}, (h) => h.inRoom("go"), "text"],
    ["those under message_tool", BY_TOOL, (h) => h.inRoom("go"), "admission"],
  ])("by default starts for %s at the right point", async (_, config, arrive, point) => {
    expect(await startOf({ ...onChannel(ALWAYS_ON), ...config }, arrive)).toBe(point);
  });

  it.each(["thinking", "message"])("in the mode %s starts with a tool, and not for NO_REPLY", async (typingMode) => {
    const h = await startGateway(onChannel({}, { typingMode }), { tools: [createTool("look")] });
    h.model.queue("NO_REPLY", calling("look"), "NO_REPLY");
    await h.dm("a");
    expect(typed(h)).toEqual([]);
    await h.dm("b");
    expect(typed(h)).toEqual(["1"]);
  });

  it("is refreshed at its interval, also for a chat that waits in the queue", async () => {
    const h = await startGateway(onChannel({}, { typingIntervalSeconds: 2 }));
    h.model.hold();
    await h.dm("a", { from: "1" });
    await h.dm("b", { from: "2" });
    await h.advance(4000);
    expect(typed(h)).toEqual(["1", "2", "1", "2", "1", "2"]);
  });

  describe("in more chats than an account may serve in a second", () => {
    const chats = Array.from({ length: 50 }, (_, index) => String(index + 1));
    async function crowd() {
      const config = onChannel({}, { typingIntervalSeconds: 1, maxConcurrent: 1 });
      const h = await startGateway({ ...config, session: { dmScope: "per-peer" } });
      h.model.hold();
      for (const from of chats) await h.dm("go", { from });
      return h;
    }

    it("reaches each chat in turn, twenty a second, before it renews any", async () => {
      const h = await crowd();
      expect(typed(h)).toEqual(chats.slice(0, 20));
      await h.advance(999);
      expect(typed(h)).toHaveLength(20);
      await h.advance(1001);
      expect(typed(h)).toEqual([...chats, ...chats.slice(0, 10)]);
    });

    it("is not shown late to a chat whose turn has ended", async () => {
      const h = await crowd();
      await h.dm("/stop", { from: "30" });
      await h.advance(2000);
      expect(typed(h).slice(0, 49)).toEqual(chats.filter((chat) => chat !== "30"));
    });
  });

  it("starts for a mention that waits behind a quiet run in the same room", async () => {
    const h = await startGateway(onChannel(ALWAYS_ON));
    h.model.hold();
    await h.inRoom("chatter");
    await mention(h);
    expect(typed(h)).toEqual(["room"]);
  });

  it("goes on for a mention that has steered a quiet run", async () => {
    const h = await startGateway(onChannel(ALWAYS_ON));
    const first = h.model.hold();
    await h.inRoom("chatter");
    await mention(h);
    h.model.hold();
    await h.advance(500);
    first.release("NO_REPLY");
    await h.advance(6000);
    expect(typed(h)).toEqual(["room", "room"]);
  });

  it("does not carry over from a mention to the quiet run after it", async () => {
    const h = await startGateway({ ...onChannel(ALWAYS_ON), messages: { queue: { mode: "followup" } } });
    const first = h.model.hold();
    await mention(h);
    await h.inRoom("chatter");
    h.model.hold();
    first.release("Hello.");
    await h.advance(30_000);
    expect([h.model.requests.length, typed(h)]).toEqual([2, ["room"]]);
  });

  it.each([
    ["an answer", async (_h, reply) => reply.finish({ text: "Yes." })],
    ["silence", async (_h, reply) => reply.finish({ text: "NO_REPLY" })],
    ["an error", (_h, reply) => reply.fail(new ModelError("invalid", "no"))],
    ["/stop, though the model writes on", (h, reply) => h.dm("/stop").then(() => reply.write("Still"))],
    ["the deadline", (h) => h.advance(1000)],
  ])("ends with %s", async (_, end) => {
    const h = await startGateway(onChannel({}, { timeoutSeconds: 7 }));
    const reply = dictate(h);
    await h.dm("go");
    await h.advance(6000);
    expect(typed(h)).toHaveLength(2);
    await end(h, reply);
    await h.advance(60_000);
    expect(typed(h)).toHaveLength(2);
  });

  it("that fails costs nothing", async () => {
    const h = await startGateway();
    h.channel.intercept = (call) => call === "typing" && Promise.reject(new Error("no typing here"));
    await h.dm("a");
    expect([typed(h), h.channel.texts()]).toEqual([["1"], ["re: a"]]);
  });
});
