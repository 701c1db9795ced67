import { describe, expect, it } from "vitest";
import { estimateTokens } from "../../../src/agent/prompt/tokens.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createScriptedModel, newTexts } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const ALL = ["message", "local", "docs__find", "docs__delete"];
const toolbox = () => [
  createTool("local"),
  ...ALL.slice(2).map((name) => Object.assign(createTool(name), { origin: "mcp" })),
];
const offered = (h) => h.model.requests.at(-1).tools.map(({ name }) => name);
const text = (value) => ({ type: "text", text: value });
const resultsIn = (h) => h.transcript().filter(({ role }) => role === "toolResult");

describe("tool policy", () => {
  const inRoom = (room) => ({ channels: { test: { ...OPEN, groups: { room } } } });
  const POLICIES = [
    [{}, ALL],
    [{ profile: "messaging" }, ["message", "docs__find", "docs__delete"]],
    [{ profile: "coding" }, ["docs__find", "docs__delete"]],
    [{ profile: "minimal" }, []],
    [{ profile: "minimal", alsoAllow: ["group:messaging", "LOCAL"] }, ["message", "local"]],
    [{ allow: ["docs__*"], deny: ["*delete*"] }, ["docs__find"]],
    [{ deny: ["bundle-mcp"] }, ["message", "local"]],
    [{ deny: ["group:plugins"] }, ["message"]],
    [{ allow: ["Group:Plugins"] }, ALL.slice(1)],
    [{ deny: ["group:openclaw"] }, ALL.slice(1)],
  ];

  describe.each([
    ["the top level", (tools) => ({ tools })],
    ["an agent", (tools) => ({ agents: { entries: { main: { tools } } } })],
    ["a room", (tools) => inRoom({ tools })],
    ["a sender", (tools) => inRoom({ tools: { deny: ["*"] }, toolsBySender: { "id:1": tools } })],
  ])("of %s", (_, place) => {
    it.each(POLICIES)("%j offers and runs only %j", async (policy, allowed) => {
      const tools = toolbox();
      const h = await startGateway(place(policy), { tools });
      const send = { name: "message", args: { action: "send", message: "by tool" } };
      h.model.queue({ calls: [send, ...calling(...ALL.slice(1)).calls] });
      await h.inRoom("go", { mention: true });
      const ran = tools.filter(({ calls }) => calls.length > 0).map(({ name }) => name);
      if (h.channel.texts().includes("by tool")) ran.unshift("message");
      expect([offered(h), ran]).toEqual([allowed, allowed]);
      const refusals = newTexts(h.model.requests[1]).filter((result) => result.includes("no tool called"));
      expect(refusals).toHaveLength(ALL.length - allowed.length);
    });
  });

  it("lets no level give back what another takes, and a room's stays in the room", async () => {
    const toolsBySender = { "*": { deny: ["docs__find"] }, "id:owner": { alsoAllow: ["*"] } };
    const agents = { entries: { main: { tools: { deny: ["local"], alsoAllow: ["docs__delete"] } } } };
    const h = await startGateway(
      { tools: { deny: ["*delete"] }, agents, ...inRoom({ toolsBySender }) },
      { tools: toolbox() },
    );
    await h.inRoom("a", { mention: true, from: "guest" });
    expect(offered(h)).toEqual(["message"]);
    await h.inRoom("b", { mention: true, from: "owner" });
    expect(offered(h)).toEqual(["message", "docs__find"]);
    await h.dm("c", { from: "guest" });
    expect(offered(h)).toEqual(["message", "docs__find"]);
  });

  it("that a restart made stricter holds for calls that were already asked for", async () => {
    const tools = [createTool("first"), createTool("second")];
    tools[0].hold();
    const h = await startGateway({}, { tools });
    h.model.queue(calling("first", "second"));
    await h.dm("go");
    await h.restart({ config: { tools: { deny: ["second"] } } });
    expect([tools[1].calls, h.fates()]).toEqual([[], ["answered"]]);
  });
});

describe("a result", () => {
  async function run(output, { calls = 1, contextTokens } = {}) {
    const models = [createScriptedModel({ contextTokens })];
    const h = await startGateway({}, { models, tools: [createTool("look", { output })] });
    h.model.queue(calling(...Array(calls).fill("look")), "done");
    await h.dm("go");
    return h;
  }

  it("keeps its details in the transcript, and from every model request and summary", async () => {
    const h = await run({ content: [text("for the model")], details: { note: "for the screen" } });
    await h.dm("again");
    await h.dm("/compact");
    expect(resultsIn(h)[0].details).toEqual({ note: "for the screen" });
    const sent = h.model.requests.slice(1).map(({ messages }) => JSON.stringify(messages));
    expect(sent.map((request) => request.match(/for the (model|screen)/g))).toEqual(Array(3).fill(["for the model"]));
  });

  it("keeps details of 8192 bytes whole", async () => {
    const details = { pad: "é".repeat(4091) };
    expect(Buffer.byteLength(JSON.stringify(details))).toBe(8192);
    expect(resultsIn(await run({ details }))[0].details).toEqual(details);
  });

  it("has larger details summarised, with their small fields", async () => {
    const details = { status: "failed", exitCode: 2, error: "e".repeat(3000), log: "é".repeat(3000) };
    expect(resultsIn(await run({ details }))[0].details).toEqual({
      persistedDetailsTruncated: true,
      originalDetailsBytes: Buffer.byteLength(JSON.stringify(details)),
      originalDetailKeys: Object.keys(details),
      status: "failed",
      exitCode: 2,
      error: "e".repeat(2000),
    });
  });

  it.each([
    ["many keys", Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`key${index}`, index]))],
    ["wide fields", { status: "界".repeat(3000), error: "界".repeat(3000) }],
    ["no keys", Array(9000).fill(0)],
  ])("with details of %s has a summary that fits too", async (_, details) => {
    const stored = resultsIn(await run({ details }))[0].details;
    expect(stored.persistedDetailsTruncated).toBe(true);
    expect(Buffer.byteLength(JSON.stringify(stored))).toBeLessThanOrEqual(8192);
  });

  it("is cut at 100,000 characters, and says how much is missing", async () => {
    const h = await run({ content: [text("x".repeat(100_000)), text("y".repeat(7))] });
    expect(resultsIn(h)[0].content).toEqual([text("x".repeat(100_000)), text("[7 more characters were cut]")]);
  });

  it.each([
    ["Latin text", [text("word ".repeat(10_000))], 1],
    ["Han text", [text("界".repeat(10_000))], 1],
    ["emoji", [text(`x${"🙂".repeat(20_000)}`)], 1],
    ["many parts", Array(5000).fill(text("a short line")), 1],
    ["several calls", [text("word ".repeat(2000))], 6],
  ])("of %s takes at most half of what a small model can read", async (_, content, calls) => {
    const h = await run({ content }, { calls, contextTokens: 8000 });
    const results = h.model.requests[1].messages.slice(2);
    // Each has its note beside what was kept.
    expect(estimateTokens(results)).toBeLessThanOrEqual(3000 + 10 * calls);
    expect(estimateTokens(results)).toBeGreaterThan(2500);
    expect(newTexts(h.model.requests[1]).join().isWellFormed()).toBe(true);
    expect(h.channel.texts()).toEqual(["done"]);
  });

  it("of a tool that throws, or of arguments that are no object, is an error that the model reads", async () => {
    const tool = createTool("look");
    const h = await startGateway({}, { tools: [tool] });
    const hold = tool.hold();
    h.model.queue({ calls: [{ name: "look" }, { name: "look", args: '{"cut' }] });
    await h.dm("go");
    hold.fail(new Error("the disk is full"));
    await h.settle();
    expect(h.model.requests[1].messages.slice(2)).toMatchObject([
      { isError: true, content: [text("the disk is full")] },
      { isError: true, content: [text("The arguments must be a JSON object.")] },
    ]);
    expect(tool.calls).toHaveLength(1);
  });
});
