import { describe, expect, test } from "vitest";
import { createVirtualClock } from "../../../support/virtual-clock.ts";
import { anthropicEvents, APIS, chunk, modelOf, OK, requestOf, sse, startProvider, text } from "./support.ts";

/** A token costs one dollar in, ten out, a tenth from the cache, and one and a quarter into it. */
const cost = { input: 1e6, output: 1e7, cacheRead: 1e5, cacheWrite: 1.25e6 };
const CACHED = { input_tokens: 10, cache_read_input_tokens: 1000, cache_creation_input_tokens: 100 };
const saysOk = [[text(""), { type: "text_delta", text: "ok" }]];
const begin = (response, events) => response.writeHead(200, { "content-type": "text/event-stream" }).write(sse(events));

async function call(api, reply, fields) {
  const { url } = await startProvider(reply);
  const billed = [];
  const request = requestOf({ estimatedTokens: 500, onBilled: (usage) => billed.push(usage), ...fields });
  const answer = await modelOf({ api, baseUrl: url, models: [{ id: "m", cost }] })
    .call(request)
    .catch((error) => error);
  return { answer, billed };
}

describe.each(APIS)("a failed call to %s", (api) => {
  test("is free if the provider refuses it", async () => {
    const { answer, billed } = await call(api, (response) => response.writeHead(529).end("{}"));
    expect([answer.failure, billed]).toEqual([expect.any(String), []]);
  });

  test("is billed the prompt and what was written, if it breaks off", async () => {
    const { answer, billed } = await call(api, OK[api].slice(0, api === "anthropic-messages" ? -2 : -1));
    const input = api === "anthropic-messages" ? 3 : 500;
    expect(answer.failure).toBe("transient");
    expect(billed).toMatchObject([{ input, output: 1, cost: input + 10, isEstimate: true }]);
  });

  test("is billed the prompt if it is stopped before the first word", async () => {
    const stop = new AbortController();
    const { billed } = await call(api, () => stop.abort(), { signal: stop.signal });
    expect(billed).toEqual([{ input: 500, output: 0, cost: 500, isEstimate: true }]);
  });

  test.each([
    ["is billed the prompt if it falls silent while it thinks", true, [{ input: 500, output: 0 }]],
    ["is free if nothing was ever heard", false, []],
  ])("%s", async (_, isHeard, bills) => {
    const { url, requests } = await startProvider(() => {});
    const [clock, billed] = [createVirtualClock(), []];
    let looks = 0;
    const model = modelOf({ api, baseUrl: url, timeoutSeconds: 10 }, { ...clock, now: () => (looks++, clock.now()) });
    const request = requestOf({ estimatedTokens: 500, onBilled: (usage) => billed.push(usage) });
    const failure = model.call(request).catch((error) => error.failure);
    await expect.poll(() => requests, { interval: 5 }).toHaveLength(1);
    const before = looks;
    if (isHeard) requests[0].response.write(api === "ollama" ? "\n" : ": thinking\n\n");
    // The model looks at the clock when it hears something.
    await expect.poll(() => looks > before, { interval: 5 }).toBe(isHeard);
    await clock.advance(10_000);
    expect([await failure, billed]).toMatchObject(["transient", bills]);
  });
});

describe("Anthropic", () => {
  const api = "anthropic-messages";

  test.each([
    ["short", 10 + 100 + 125 + 70],
    ["long", 10 + 100 + 200 + 70],
  ])("bills what is cached for a %s time", async (cacheRetention, dollars) => {
    const { answer, billed } = await call(api, anthropicEvents(saysOk, "end_turn", CACHED), { cacheRetention });
    expect(answer.usage).toEqual({ input: 1110, output: 7, cacheRead: 1000, cacheWrite: 100, cost: dollars });
    expect(billed).toEqual([]);
  });

  test("bills a stopped call's prompt by its own count, cache included", async () => {
    const stop = new AbortController();
    const reply = (response) => begin(response, anthropicEvents(saysOk, "end_turn", CACHED).slice(0, 3));
    const { billed } = await call(api, reply, { signal: stop.signal, onDelta: () => stop.abort() });
    expect(billed).toMatchObject([{ input: 1110, cacheRead: 1000, cacheWrite: 100, output: 1, cost: 245 }]);
  });

  test("bills a refusal as it reports it", async () => {
    const { answer, billed } = await call(api, anthropicEvents([], "refusal"));
    expect([answer.failure, billed]).toEqual(["refusal", [{ input: 3, output: 7, cost: 73 }]]);
  });
});

test.each([
  ["are only in the total, as from xAI", { completion_tokens: 9, total_tokens: 135 }, 103],
  ["are part of the completion, as from OpenAI", { completion_tokens: 103, total_tokens: 135 }, 103],
  ["come with no total", { completion_tokens: 103 }, 103],
])("chat completions bill thoughts once if they %s", async (_, counts, output) => {
  const usage = { prompt_tokens: 32, prompt_tokens_details: { cached_tokens: 10 }, ...counts };
  const { answer } = await call("openai-completions", [chunk({ content: "ok" }, "stop"), { choices: [], usage }]);
  expect(answer.usage).toEqual({ input: 32, output, cacheRead: 10, cost: 22 + 1 + 10 * output });
});
