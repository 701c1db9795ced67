import { describe, expect, it, vi } from "vitest";
import { estimateTextTokens, estimateTokens } from "../../../src/agent/prompt/tokens.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { createScriptedModel, failing, textOf } from "../../support/scripted-model.ts";
import { calling, createTool } from "../../support/tools.ts";

const isSummaryRequest = ({ system }) => system.startsWith("You summarise");
const sizeOf = ({ system, messages }) => estimateTextTokens(system) + estimateTokens(messages);
/** A message of about `tokens`, which begins with its number. */
const filler = (index, tokens = 250) => `turn${index} ${"abc ".repeat(tokens - 2)}`.trim();
const headsOf = ({ messages }) => messages.map((message) => textOf(message).split(" ")[0]);

/** Its model refuses any prompt over `model.realWindow`, and numbers its summaries. */
async function start(compaction = {}, { contextTokens, config, more = [], ...options } = {}) {
  const model = createScriptedModel({ contextTokens });
  Object.assign(model, { realWindow: Infinity, summarised: [], answers: [] });
  model.script = (request) => {
    if (sizeOf(request) > model.realWindow) return failing("context_overflow")();
    if (!isSummaryRequest(request)) return model.answers.shift() ?? "ok";
    return `summary ${model.summarised.push(textOf(request.messages[0]))}`;
  };
  const h = await startGateway(
    { agents: { defaults: { compaction } }, ...config },
    { models: [model, ...more], ...options },
  );
  h.fill = async (turns, tokens) => {
    for (let index = 1; index <= turns; index++) await h.dm(filler(index, tokens));
  };
  h.count = (key = "agent:main:main") => h.store().sessions.get(key).compactionCount;
  return h;
}

describe("/compact", () => {
  it("leaves the model a summary and the recent turns, deletes nothing, and lasts over a restart", async () => {
    const h = await start({ keepRecentTokens: 600 });
    await h.fill(5);
    const before = h.transcript();
    await h.dm("/compact the budget");
    expect(h.model.summarised[0].match(/turn\d/g)).toEqual(["turn1", "turn2", "turn3"]);
    expect(h.model.summarised[0]).toContain('"the budget"');
    expect([h.channel.texts().at(-1), h.count()]).toEqual([expect.stringContaining("Compacted"), 1]);
    expect(h.transcript().slice(0, before.length)).toEqual(before);
    await h.restart();
    await h.dm("next");
    expect(textOf(h.model.requests.at(-1).messages[0])).toContain("summary 1");
    expect(headsOf(h.model.requests.at(-1)).slice(1)).toEqual(["turn4", "ok", "turn5", "ok", "next"]);
  });

  it("builds on the last summary, which /new then forgets", async () => {
    const h = await start();
    await h.fill(2);
    await h.dm("/compact");
    await h.dm("/compact");
    expect(h.model.summarised[1].match(/summary 1|turn\d/g)).toEqual(["summary 1", "turn2"]);
    await h.dm("/new fresh");
    expect([headsOf(h.model.requests.at(-1)), h.count()]).toEqual([["fresh"], 0]);
  });

  it("asks no model when there is nothing to compact", async () => {
    const h = await start();
    await h.dm("/compact");
    expect([h.channel.texts(), h.model.requests]).toEqual([["There is nothing to compact yet."], []]);
  });

  it("uses the configured model, offers it no tools, and counts what it cost", async () => {
    const small = createScriptedModel({ id: "small" });
    const h = await start({ model: "test/small" }, { more: [small], tools: [createTool("look")] });
    await h.fill(2);
    await h.dm("/compact");
    expect([h.model.summarised, small.requests.map(({ tools }) => tools)]).toEqual([[], [[]]]);
    expect(h.store().sessions.get("agent:main:main").inputTokens).toBe(30);
  });

  it.each([
    ["fails", failing("refusal"), 0],
    ["writes nothing", "", 0],
    ["hangs", () => new Promise(() => {}), 180_000],
  ])("leaves history as it was if the model %s", async (_, reply, waitMs) => {
    const h = await start();
    await h.fill(2);
    h.model.queue(reply);
    await h.dm("/compact");
    await h.advance(waitMs);
    expect([h.channel.texts().at(-1), h.count()]).toEqual([expect.stringContaining("Compaction failed"), 0]);
    await h.dm("next");
    expect(headsOf(h.model.requests.at(-1))).toEqual(["turn1", "ok", "turn2", "ok", "next"]);
  });

  it("waits for the model as long as timeoutSeconds says", async () => {
    const h = await start({ timeoutSeconds: 5 });
    await h.fill(2);
    h.model.hold();
    await h.dm("/compact");
    await h.advance(4999);
    expect(h.channel.texts()).toEqual(["ok", "ok"]);
    await h.advance(1);
    expect(h.channel.texts().at(-1)).toContain("Compaction failed");
  });

  it("is done once if a restart interrupts it", async () => {
    const h = await start();
    await h.fill(2);
    h.model.hold();
    await h.dm("/compact");
    await h.restart();
    expect([h.count(), h.channel.texts().length]).toEqual([1, 3]);
  });

  it("never parts a call from its result, wherever the cut falls", async () => {
    const output = { content: [{ type: "text", text: filler(0, 100) }] };
    const tails = new Set();
    for (const keepRecentTokens of [1, 60, 150, 220, 320, 420]) {
      const h = await start({ keepRecentTokens }, { tools: [createTool("look", { output })] });
      await h.fill(1);
      h.model.answers.push(calling("look", "look"), calling("look", "look"));
      await h.dm("go");
      await h.dm("/compact");
      await h.dm("next");
      const { firstKeptId } = h.transcript().find(({ role }) => role === "compaction");
      expect(h.store().transcript.get(firstKeptId).entry.role).not.toBe("toolResult");
      tails.add(h.model.requests.at(-1).messages.filter(({ role }) => role === "toolResult").length);
    }
    expect([...tails]).toEqual([0, 2, 4]);
  });
});

describe("the threshold", () => {
  it.each([
    [4000, 3000],
    [200_000, 180_000],
  ])("of a window of %i tokens is %i, by the provider's own count", async (contextTokens, threshold) => {
    const h = await start({}, { contextTokens });
    const { call } = h.model;
    for (const input of [threshold, threshold + 1]) {
      h.model.call = async (request) => ({ ...(await call(request)), usage: { input, output: 0 } });
      await h.dm("hello");
      expect(h.count()).toBe(0);
    }
    await h.dm("hello");
    expect([h.count(), h.channel.texts()]).toEqual([1, ["ok", "ok", "ok"]]);
  });

  it("keeps every prompt of a long conversation under it, unannounced", async () => {
    const h = await start({}, { contextTokens: 4000 });
    await h.fill(40);
    expect(Math.max(...h.model.requests.map(sizeOf))).toBeLessThanOrEqual(3000);
    expect([h.count() > 2, new Set(h.channel.texts())]).toEqual([true, new Set(["ok"])]);
  });

  it("in mid-run loses no file that an earlier tool made for the answer", async () => {
    const media = [{ kind: "audio", mimeType: "audio/ogg", data: btoa("song") }];
    const output = { content: [{ type: "text", text: filler(0, 1400) }] };
    const tools = [createTool("sing", { output: { media } }), createTool("read", { output })];
    const h = await start({}, { contextTokens: 4000, tools });
    h.model.answers.push(calling("sing"), calling("read"), calling("read"), calling("read"));
    await h.dm("go");
    expect(h.model.summarised.join()).toContain("sing is done");
    expect(h.channel.sent.flatMap((sent) => sent.media ?? [])).toEqual(media);
  });

  it("is announced with notifyUser", async () => {
    const h = await start({ notifyUser: true }, { contextTokens: 4000 });
    await h.fill(2, 1600);
    expect(h.channel.texts()).toEqual(["ok", expect.stringContaining("Compacted"), "ok"]);
  });

  it("is the only trigger that enabled: false stops", async () => {
    const h = await start({ enabled: false }, { contextTokens: 4000 });
    await h.fill(3, 1200);
    expect(h.count()).toBe(0);
    h.model.realWindow = 4000;
    await h.fill(1, 1200);
    expect([h.count(), h.channel.texts().at(-1)]).toEqual([1, "ok"]);
  });

  it("is met by the fallback when the first model cannot write the summary", async () => {
    const spare = createScriptedModel({ id: "spare", contextTokens: 4000 });
    spare.script = () => "spare";
    const h = await start({}, { contextTokens: 4000, more: [spare] });
    await h.fill(1, 1600);
    h.model.script = failing("billing");
    await h.fill(1, 1600);
    expect([h.count(), spare.requests.map(isSummaryRequest)]).toEqual([1, [true, false]]);
  });
});

describe("an overflow", () => {
  it("is compacted, and the run goes on without repeating its tools", async () => {
    const tool = createTool("pay", { output: { content: [{ type: "text", text: filler(0, 500) }] } });
    const h = await start({}, { tools: [tool] });
    await h.fill(4);
    h.model.realWindow = 1400;
    h.model.answers.push(calling("pay"), "paid");
    await h.dm("go");
    expect([h.count(), tool.calls.length, h.channel.texts().at(-1)]).toEqual([1, 1, "paid"]);
    expect(headsOf(h.model.requests.at(-1)).slice(1)).toEqual(["go", "", "turn0"]);
  });

  it.each([
    ["says", 4000],
    ["overstates", 200_000],
  ])("of three times the window, which the config %s, is compacted in pieces and answered", async (_, stated) => {
    const h = await start({ keepRecentTokens: 8000 });
    await h.fill(48);
    Object.assign(h.model, { contextTokens: stated, realWindow: 4000 });
    const message = await h.dm("still there?");
    expect(h.fate(message)).toBe("answered");
    const kept = h.model.requests.at(-1).messages.map(textOf);
    const turns = [...h.model.summarised, ...kept].join().match(/turn\d+/g);
    expect(turns).toEqual(Array.from({ length: 48 }, (__, index) => `turn${index + 1}`));
    expect(h.model.summarised.length).toBeGreaterThan(2);
    for (const [index, piece] of h.model.summarised.slice(1).entries()) expect(piece).toContain(`summary ${index + 1}`);
  });

  it("by one message fails that turn alone, and its text stays quoted in every piece", async () => {
    const h = await start({}, { contextTokens: 4000 });
    h.model.realWindow = 4000;
    const huge = await h.dm(filler(1, 9000));
    expect(h.verdict(huge)).toMatchObject({ fate: "failed", key: "agents.defaults.compaction" });
    expect(h.fate(await h.dm("short"))).toBe("answered");
    const lines = h.model.summarised.flatMap((piece) => piece.split("\n")).filter((line) => line.includes("abc"));
    expect([lines.length > 3, lines.filter((line) => !line.startsWith("> "))]).toEqual([true, []]);
  });
});

describe("the rows that a turn reads", () => {
  const LIMITED = { session: { dmScope: "per-channel-peer" }, channels: { test: { ...OPEN, dmHistoryLimit: 2 } } };

  async function rowsRead(h, text) {
    const [all, get] = ["all", "get"].map((method) => vi.spyOn(h.store().db, method));
    await h.dm(text);
    return all.mock.results.flatMap(({ value }) => value).length + get.mock.calls.length;
  }

  it.each([
    ["a compaction", {}, "/compact", "next"],
    ["a reset", {}, "/new", "next"],
    ["a history limit", LIMITED, "hello", "next"],
  ])("do not grow with what lies behind %s", async (_, config, before, measured) => {
    const counts = [];
    for (const turns of [30, 90]) {
      const h = await start({ keepRecentTokens: 20 }, { config });
      await h.fill(turns, 10);
      await h.dm(before);
      counts.push(await rowsRead(h, measured));
    }
    expect(counts[0]).toBeGreaterThan(0);
    expect(counts[1]).toBe(counts[0]);
  });
});
