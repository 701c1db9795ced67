import { LLMock } from "@copilotkit/aimock";
import { describe, expect, it, onTestFinished } from "vitest";
import { anthropicEvents, APIS, chunk, image, KEY, OK, sse, startProvider } from "../../src/agent/models/support.ts";
import { startGateway } from "../../support/harness.ts";
import { createTool } from "../../support/tools.ts";

const provider = (api, url, fields) => ({
  api,
  baseUrl: url + (api.startsWith("openai") ? "/v1" : ""),
  apiKey: KEY,
  ...fields,
});

/** A gateway with the config's own models: `m` at each provider, in order. */
async function startWith(providers, { config, ...options } = {}) {
  const [primary, ...fallbacks] = Object.keys(providers).map((id) => `${id}/m`);
  const h = await startGateway(
    { models: { providers }, agents: { defaults: { model: { primary, fallbacks } } }, ...config },
    { runtime: undefined, ...options },
  );
  h.answered = (message) => expect.poll(() => h.fate(message)).toBe("answered");
  h.ask = async (...args) => h.answered(await h.dm(...args));
  return h;
}

async function startMock() {
  const mock = new LLMock({ host: "127.0.0.1", port: 0 });
  await mock.start();
  onTestFinished(() => mock.stop());
  return mock;
}

const failuresOf = (h) => h.logs.flatMap(({ failure }) => failure ?? []);

describe.each(APIS)("%s", (api) => {
  it("runs a tool loop to its answer, after a retry", async () => {
    const mock = await startMock();
    mock.on({ predicate: ({ messages }) => messages.at(-1).content?.includes("is done") }, { content: "Take a hat." });
    mock.onMessage("forecast", { toolCalls: [{ name: "weather", arguments: '{"city":"Oslo"}' }] });
    mock.nextRequestError(500);
    const weather = createTool("weather");
    const h = await startWith({ p: provider(api, mock.url) }, { tools: [weather] });
    const message = await h.dm("forecast");
    await expect.poll(() => failuresOf(h)).toEqual(["transient"]);
    await h.advance(1000);
    await h.answered(message);
    expect([h.channel.texts(), weather.calls.map(({ args }) => args)]).toEqual([["Take a hat."], [{ city: "Oslo" }]]);
  });

  it("is sent a photo, unless the model takes only text", async () => {
    const { url, requests } = await startProvider(OK[api]);
    for (const input of [["text", "image"], ["text"]]) {
      const h = await startWith({ p: provider(api, url, { models: [{ id: "m", input }] }) });
      h.channel.files.set("photo", Buffer.from(image.data, "base64"));
      await h.ask("look", { attachments: [{ kind: "image", ref: "photo", mimeType: "image/png" }] });
    }
    expect(requests.map(({ body }) => JSON.stringify(body).includes(image.data))).toEqual([true, false]);
  });

  it("has no photo read for it if it takes only text", async () => {
    const { url } = await startProvider(OK[api]);
    const h = await startWith({ p: provider(api, url, { models: [{ id: "m", input: ["text"] }] }) });
    h.channel.files.set("photo", Buffer.from(image.data, "base64"));
    await h.ask("look", { attachments: [{ kind: "image", ref: "photo", mimeType: "image/png" }] });
    h.store().db.run("DELETE FROM files");
    await h.ask("hello");
    expect(h.logs.filter(({ msg }) => msg.includes("cannot be read"))).toEqual([]);
  });

  it("is sent each request as the start of the next, whoever writes and whenever, also after a restart", async () => {
    const { url, requests } = await startProvider(OK[api]);
    const h = await startWith({ p: provider(api, url) }, { tools: [createTool("weather")] });
    for (const from of ["ana", "bo", "cy"]) {
      await h.inRoom("overheard", { from: "dee" });
      await h.answered(await h.inRoom(`from ${from}`, { from, mention: true }));
      await h.advance(3_600_000);
      if (from === "bo") await h.restart();
    }
    // Anthropic's breakpoints move along, and are no part of what it caches.
    const bytes = (value) => JSON.stringify(value, (key, field) => (key === "cache_control" ? undefined : field));
    const sent = requests.map(({ body: { messages, input, contents, ...rest } }) =>
      [rest, ...(messages ?? input ?? contents)].map(bytes).join(),
    );
    expect(sent.slice(1).map((next, index) => next.slice(0, sent[index].length))).toEqual(sent.slice(0, 2));
    expect(sent[2]).toMatch(/weather.*from ana.*from bo.*from cy/);
  });
});

it("a refused key hands the turn to another provider, and appears in no log or fate", async () => {
  const [first, second] = [await startMock(), await startMock()];
  first.nextRequestError(401, { message: `Incorrect API key provided: ${KEY}` });
  second.onMessage("hello", { content: "From the second.", usage: { input_tokens: 120, output_tokens: 8 } });
  const h = await startWith({
    a: provider("openai-completions", first.url),
    b: provider("anthropic-messages", second.url),
  });
  const message = await h.dm("hello");
  await h.answered(message);
  expect([h.channel.texts(), failuresOf(h)]).toEqual([["From the second."], ["auth"]]);
  expect(h.store().sessions.get("agent:main:main")).toMatchObject({ inputTokens: 120, outputTokens: 8 });
  expect(JSON.stringify([h.logs, h.stored(message)])).not.toContain(KEY);
});

describe("a silent request", () => {
  it.each([
    [undefined, 300_000, [expect.stringContaining("will be late")]],
    [20, 20_000, []],
  ])("with timeoutSeconds %s is dropped after %i ms and made again", async (timeoutSeconds, ms, notices) => {
    const { url, requests } = await startProvider(() => {});
    const h = await startWith({ p: provider("openai-completions", url, { timeoutSeconds }) });
    const message = await h.dm("hello");
    await expect.poll(() => requests.length).toBe(1);
    await h.advance(ms - 1);
    expect(failuresOf(h)).toEqual([]);
    await h.advance(1001);
    await expect.poll(() => requests.map(({ response }) => response.destroyed)).toEqual([true, false]);
    requests[1].response.end(sse([chunk({ content: "late" }, "stop")]));
    await h.answered(message);
    expect(h.channel.texts()).toEqual([...notices, "late"]);
  });

  it("still ends at the run's deadline", async () => {
    const { url, requests } = await startProvider(() => {});
    const config = { agents: { defaults: { model: "p/m", timeoutSeconds: 10 } } };
    const h = await startWith({ p: provider("openai-completions", url) }, { config });
    const message = await h.dm("hello");
    await expect.poll(() => requests.length).toBe(1);
    await h.advance(10_000);
    expect(h.verdict(message)).toMatchObject({ fate: "failed", key: "agents.defaults.timeoutSeconds" });
    await expect.poll(() => requests[0].response.destroyed).toBe(true);
  });
});

describe("two tool calls after signed reasoning", () => {
  const thought = { type: "thinking", thinking: " Both.\n", signature: "sig-1" };
  const uses = ["toolu_1", "toolu_2"].map((id) => ({ type: "tool_use", id, name: "pay", input: {} }));
  const events = anthropicEvents(
    [
      [
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: thought.thinking },
        { type: "signature_delta", signature: thought.signature },
      ],
      ...uses.map((use) => [use]),
    ],
    "tool_use",
  );

  it.each([
    ["a stop", (h) => h.dm("/stop")],
    ["a crash", (h) => h.restart()],
  ])("that %s cuts short are replayed intact, each with its result next", async (_, cutShort) => {
    const replies = [events];
    const { url, requests } = await startProvider((response) =>
      response.end(sse(replies.shift() ?? OK["anthropic-messages"])),
    );
    const pay = createTool("pay");
    pay.hold();
    const h = await startWith({ p: provider("anthropic-messages", url) }, { tools: [pay] });
    await h.dm("pay both");
    await expect.poll(() => pay.calls.length).toBe(1);
    await cutShort(h);
    await h.advance(3000);
    await expect.poll(() => h.state()).toBe("idle");
    await h.restart();
    await h.ask("and now?");

    const { messages } = requests.at(-1).body;
    expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant", "user"]);
    expect(messages[1].content).toEqual([thought, ...uses]);
    expect(messages[2].content).toMatchObject(uses.map(({ id }) => ({ type: "tool_result", tool_use_id: id })));
  });
});
