import { describe, expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { createScriptedModel, failing, newTexts } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const HOUR = 3_600_000;

/** A gateway that waits out no outage, and whose models log `[id, seconds since the start]` for each request. */
async function withModels(ids, config = {}, options = {}) {
  const models = ids.map((id) => createScriptedModel({ id }));
  const h = await startGateway(
    { ...config, agents: { defaults: { outageWaitSeconds: 0, ...config.agents?.defaults } } },
    { models, ...options },
  );
  const start = h.clock.now();
  const attempts = [];
  for (const model of models) {
    const { call } = model;
    model.call = (request) => (attempts.push([model.id, (h.clock.now() - start) / 1000]), call(request));
  }
  return { h, models, attempts, times: () => attempts.map(([, at]) => at), order: () => attempts.map(([id]) => id) };
}

describe("a failing model", () => {
  it.each([
    ["rate_limit", [0, 1, 3, 7, 15, 31, 61, 91, 121, 151], "rate limit"],
    ["overloaded", [0, 1, 3, 7, 15, 31, 61], "overloaded"],
    ["transient", [0, 1, 3, 7, 15, 31, 61], "went wrong"],
    ["auth", [0], "credentials"],
    ["billing", [0], "credit"],
    ["model_not_found", [0], "not available"],
    ["refusal", [0], "declined"],
    ["invalid", [0], "refused that request"],
  ])("with %s is asked at %j s, and then the turn fails with one notice", async (failure, expected, notice) => {
    const { h, times } = await withModels(["a"]);
    h.model.script = failing(failure);
    const message = await h.dm("hi");
    await h.advance(HOUR);
    expect(times()).toEqual(expected);
    expect(h.channel.texts()).toEqual([expect.stringContaining(notice)]);
    expect(h.verdict(message)).toMatchObject({ fate: "failed", reason: expect.stringContaining(`raw ${failure}`) });
  });

  it("is given at least the wait that it asks for, however long, when there is no fallback", async () => {
    const { h, times } = await withModels(["a"]);
    h.model.queue(failing("rate_limit", 200), failing("rate_limit", 5000), failing("rate_limit", 300_000));
    await h.dm("hi");
    await h.advance(HOUR);
    expect([times(), h.channel.texts()]).toEqual([[0, 1, 6, 306], ["re: hi"]]);
  });

  it("is retried at a time that chance moves by up to a tenth", async () => {
    const { h, times } = await withModels(["a"]);
    h.clock.random = () => 0;
    h.model.queue(failing("transient"));
    await h.dm("hi");
    await h.advance(2000);
    expect(times()).toEqual([0, 0.9]);
  });

  it("starts its count afresh after each reply, and no finished tool runs again", async () => {
    const tool = createTool("pay");
    const { h, times } = await withModels(["a"], {}, { tools: [tool] });
    const failures = Array.from({ length: 6 }, () => failing("transient"));
    h.model.queue(...failures, calling("pay"), ...failures);
    await h.dm("hi");
    await h.advance(HOUR);
    expect(times().slice(6)).toEqual([61, 61, 62, 64, 68, 76, 92, 122]);
    expect([tool.calls.length, h.channel.texts()]).toEqual([1, ["re: pay is done"]]);
  });

  it("leaves nothing of a broken stream in the answer or the history", async () => {
    const { h } = await withModels(["a"]);
    h.model.queue((request) => (request.onDelta({ type: "text", text: "half an ans" }), failing("transient")()));
    await h.dm("hi");
    await h.advance(1000);
    expect([h.channel.texts(), h.model.requests[1].messages.length]).toEqual([["re: hi"], 1]);
  });

  it("is not retried after a stop", async () => {
    const { h, order } = await withModels(["a", "b"]);
    h.model.script = failing("overloaded");
    const message = await h.dm("hi");
    await h.dm("/stop");
    await h.advance(HOUR);
    expect([order(), h.fate(message)]).toEqual([["a"], "stopped"]);
  });
});

describe("fallbacks", () => {
  it("are tried in order, each with retries of its own, for that turn only", async () => {
    const { h, models, order } = await withModels(["a", "b", "c"]);
    models[0].script = models[1].script = failing("overloaded");
    await h.dm("one");
    await h.advance(HOUR);
    models[0].script = () => "back again";
    await h.dm("two");
    expect(order().join("")).toBe("aaaaaaabbbbbbbca");
    expect(h.channel.texts()).toEqual(["re: one", "back again"]);
  });

  it.each([
    ["auth", undefined],
    ["billing", undefined],
    ["model_not_found", undefined],
    ["invalid", undefined],
    ["rate_limit", 60_001],
  ])("take over at once after %s (retry-after %s)", async (failure, retryAfterMs) => {
    const { h, order } = await withModels(["a", "b"]);
    h.model.script = failing(failure, retryAfterMs);
    await h.dm("hi");
    expect([order(), h.channel.texts()]).toEqual([["a", "b"], ["re: hi"]]);
  });

  it("wait for a model that asks for a minute", async () => {
    const { h, attempts } = await withModels(["a", "b"]);
    h.model.queue(failing("rate_limit", 60_000));
    await h.dm("hi");
    await h.advance(HOUR);
    expect(attempts).toEqual([
      ["a", 0],
      ["a", 60],
    ]);
  });

  it.each([
    ["a refusal", failing("refusal")],
    ["a fault that is not the provider's", () => Promise.reject(new TypeError("a bug"))],
    ["an overflow", failing("context_overflow")],
    ["the run's deadline", () => new Promise(() => {})],
  ])("are not used after %s", async (_, script) => {
    const { h, models } = await withModels(["a", "b"], { agents: { defaults: { timeoutSeconds: 30 } } });
    h.model.script = script;
    const message = await h.dm("hi");
    await h.advance(HOUR);
    expect([models[1].requests, h.fate(message)]).toEqual([[], "failed"]);
  });

  it("carry on from the tools that have run, also across a restart", async () => {
    const tool = createTool("pay");
    const { h, models, order } = await withModels(["a", "b"], {}, { tools: [tool] });
    models[0].queue(calling("pay"), failing("billing"));
    models[1].hold();
    await h.dm("hi");
    await h.restart();
    expect([order().join(""), tool.calls.length]).toEqual(["aabb", 1]);
    expect(newTexts(models[1].requests[1])).toEqual(["pay is done"]);
  });
});

describe("the step limit", () => {
  it.each([
    [undefined, 50],
    [3, 3],
  ])("of %s ends a tool loop after %i replies, and the next turn has its own", async (maxSteps, replies) => {
    const h = await startGateway({ agents: { defaults: { maxSteps } } }, { tools: [createTool("spin")] });
    h.model.queue(...Array.from({ length: replies }, () => calling("spin")));
    const message = await h.dm("go");
    await expect.poll(() => h.fate(message)).toBe("failed");
    expect([h.model.requests.length, h.verdict(message).key]).toEqual([replies, "agents.defaults.maxSteps"]);
    await h.dm("again");
    expect(h.channel.texts()).toEqual([expect.stringContaining("too many steps"), "re: again"]);
  });

  it("counts calls of tools that do not exist, and no retries", async () => {
    const h = await startGateway({ agents: { defaults: { maxSteps: 2 } } });
    h.model.script = () => calling("imagined");
    h.model.queue(failing("transient"), failing("transient"));
    const message = await h.dm("go");
    await h.advance(HOUR);
    expect([h.model.requests.length, h.fate(message)]).toEqual([4, "failed"]);
  });
});

it("usage adds up for each session, over steps and restarts", async () => {
  const h = await startGateway({ session: { dmScope: "per-peer" } }, { tools: [createTool("look")] });
  h.model.queue(calling("look"));
  await h.dm("one");
  await h.dm("other", { from: "2" });
  await h.restart();
  await h.dm("two");
  expect(["1", "2"].map((peer) => h.store().sessions.get(`agent:main:direct:${peer}`))).toMatchObject([
    { inputTokens: 30, outputTokens: 15, contextTokens: 15 },
    { inputTokens: 10, outputTokens: 5, contextTokens: 15 },
  ]);
  await h.dm("/status");
  expect(h.channel.texts().at(-1)).toContain("15 of 200000 tokens");
});
