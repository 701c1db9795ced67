import { describe, expect, test } from "vitest";
import { costOf } from "../../../../src/agent/models/facts/facts.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";
import {
  assistant,
  catalogOf,
  image,
  modelOf,
  OK,
  requestOf,
  sse,
  startProvider,
  stubFetch,
  text,
  user,
} from "./support.ts";

const COMPLETIONS = "openai-completions";
const tool = (name, properties = {}) => ({ name, description: name, inputSchema: { type: "object", properties } });

test.each([
  ["deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com/chat/completions"],
  ["mistral", "MISTRAL_API_KEY", "https://api.mistral.ai/v1/chat/completions"],
  ["groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1/chat/completions"],
  ["xai", "XAI_API_KEY", "https://api.x.ai/v1/responses", "openai-responses"],
  ["moonshot", "KIMI_API_KEY", "https://api.moonshot.ai/v1/chat/completions"],
  ["nvidia", "NVIDIA_API_KEY", "https://integrate.api.nvidia.com/v1/chat/completions"],
  ["together", "TOGETHER_API_KEY", "https://api.together.xyz/v1/chat/completions"],
  ["zai", "Z_AI_API_KEY", "https://api.z.ai/api/paas/v4/chat/completions"],
  ["minimax", "MINIMAX_API_KEY", "https://api.minimax.io/anthropic/v1/messages", "anthropic-messages"],
  ["lmstudio", "LM_API_TOKEN", "http://localhost:1234/v1/chat/completions"],
  ["vllm", "VLLM_API_KEY", "http://127.0.0.1:8000/v1/chat/completions"],
])("%s needs only %s", async (id, variable, url, api = COMPLETIONS) => {
  const requests = stubFetch(OK[api]);
  await catalogOf({}, { [variable]: "the-key" })
    .resolve(`${id}/m`)
    .call(requestOf());
  expect([requests[0].url, JSON.stringify(requests[0].headers)]).toEqual([url, expect.stringContaining("the-key")]);
});

test.each([
  ["minimax", "https://api.minimax.io/v1", { apiKey: "k" }],
  ["xai", "https://relay.example.com/v1", {}],
])("a provider of one's own called %s, at %s, speaks chat completions", async (id, baseUrl, fields) => {
  const requests = stubFetch(OK[COMPLETIONS]);
  await catalogOf({ models: { providers: { [id]: { baseUrl, ...fields } } } })
    .resolve(`${id}/m`)
    .call(requestOf());
  expect(requests[0].url).toBe(`${baseUrl}/chat/completions`);
});

test("the catalogue knows a model by its host under any ID, and the config wins", () => {
  const windowOf = (listing) =>
    modelOf({ baseUrl: "https://api.mistral.ai/v1", models: [{ id: "codestral-2508", ...listing }] }).contextTokens;
  expect([windowOf(), windowOf({ contextWindow: 9000 })]).toEqual([256_000, 9000]);
});

test("a long prompt costs the price of its tier", () => {
  const price = { input: 2, output: 10, tiers: [{ above: 200_000, input: 4, output: 15 }] };
  expect([200_000, 250_000].map((input) => costOf({ input, output: 100_000 }, price))).toEqual([1.4, 2.5]);
});

describe("a server's own word", () => {
  const listing = (fields) => ({ "/v1/models": { data: [{ id: "m", ...fields }] } });
  const llama = (n_ctx) => ({
    ...listing({ owned_by: "llamacpp" }),
    "/props": { default_generation_settings: { n_ctx } },
  });
  const shown = (parameters) => ({
    "/api/show": { parameters, model_info: { "general.architecture": "x", "x.context_length": 131_072 } },
  });
  const studio = { key: "m", loaded_instances: [{ id: "m", config: { context_length: 4096 } }] };

  async function start(api, pages, fields, clock) {
    const { url, requests } = await startProvider(OK[api], pages);
    const model = modelOf({ api, baseUrl: `${url}/v1`, models: [{ id: "m", ...fields }] }, clock);
    await model.prepare();
    return { model, requests };
  }

  test.each([
    ["llama-server", COMPLETIONS, llama(2048), 2048],
    ["llama-server", "anthropic-messages", llama(2048), 2048],
    ["vLLM", COMPLETIONS, listing({ max_model_len: 8192 }), 8192],
    [
      "LM Studio",
      COMPLETIONS,
      { ...listing({ owned_by: "organization_owner" }), "/api/v1/models": { models: [studio] } },
      4096,
    ],
    ["Ollama", "ollama", shown(""), 32_768],
    ["Ollama with a Modelfile", "ollama", shown("stop x\nnum_ctx    65536"), 65_536],
    ["Ollama", COMPLETIONS, { ...listing({ owned_by: "library" }), ...shown("") }, 4096],
    ["a server that says nonsense", COMPLETIONS, listing({ max_model_len: "big" }), 200_000],
  ])("%s over %s gives the window", async (_, api, pages, window) => {
    expect((await start(api, pages)).model.contextTokens).toBe(window);
  });

  test("Ollama is told the window, and not to cut the prompt", async () => {
    const { model, requests } = await start("ollama", shown(""), { params: { num_ctx: 9000 } });
    await model.call(requestOf());
    expect([model.contextTokens, requests[0].body]).toMatchObject([
      9000,
      { truncate: false, options: { num_ctx: 9000 } },
    ]);
  });

  test("yields to the config, with a warning if that promises more", async () => {
    const { model } = await start(COMPLETIONS, llama(2048), { contextWindow: 9000 });
    const warnings = [];
    await model.call(requestOf({ onWarning: (warning) => warnings.push(warning) }));
    expect([model.contextTokens, warnings]).toEqual([9000, [expect.stringContaining("has only 2048")]]);
  });

  test("is asked for again after a minute", async () => {
    const [pages, clock] = [llama(2048), createVirtualClock()];
    const { model } = await start(COMPLETIONS, pages, {}, clock);
    Object.assign(pages, llama(4096));
    await clock.advance(60_000);
    await model.prepare();
    await expect.poll(() => model.contextTokens).toBe(4096);
  });
});

describe("a refusal that says what is wrong", () => {
  /** A server that refuses, in these words, each body that `isBad`. */
  async function start(isBad, message, { status = 400, api = COMPLETIONS, ...listing } = {}) {
    const { url, requests } = await startProvider((response, { body }) =>
      isBad(JSON.stringify(body), body)
        ? response.writeHead(status).end(JSON.stringify({ error: { message } }))
        : response.end(sse(OK[api])),
    );
    const [warnings, clock] = [[], createVirtualClock()];
    const model = modelOf({ api, baseUrl: url, models: [{ id: "m", ...listing }] }, clock);
    const ask = () =>
      model.call(
        requestOf({
          messages: [
            user("a", image, image),
            assistant([{ type: "thinking", thinking: "Hm." }, text("b")]),
            user("c"),
            assistant([text("d")]),
            user("e"),
          ],
          tools: [tool("message"), tool("bad", { a: { type: "string", pattern: "x" } })],
          onWarning: (warning) => warnings.push(warning),
        }),
      );
    return { model, requests, warnings, clock, ask };
  }
  const holds = (words) => (sent) => sent.includes(words);

  test.each([
    ["registry.ollama.ai/library/m does not support tools", holds('"tools"'), { api: "ollama" }, /not support tools/],
    ['"auto" tool choice requires --enable-auto-tool-choice', holds('"tools"'), {}, /not support tools/],
    ["No endpoints found that support tool use.", holds('"tools"'), { status: 404 }, /not support tools/],
    ["image input is not supported - hint: provide the mmproj", holds("image_url"), { status: 500 }, /not take images/],
    ["At most 1 image(s) may be provided in one request.", (sent) => sent.split("base64").length > 2, {}],
    ['"m" does not support thinking', holds('"think"'), { api: "ollama", reasoning: true }, /thinking level/],
    ["property 'reasoning_content' is unsupported", holds("reasoning_content"), {}],
    [
      "The reasoning_content in the thinking mode must be passed back to the API.",
      (_, body) => !body.messages[4].reasoning_content,
      {},
    ],
    ["Extra inputs are not permitted: stream_options", holds("stream_options"), { status: 422 }],
    [
      "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
      holds('"max_tokens"'),
      { maxTokens: 9 },
    ],
    [
      "max_tokens: 32000 > 8192, which is the maximum allowed",
      (_, body) => body.max_tokens > 8192,
      { api: "anthropic-messages" },
      /8192/,
    ],
    [
      "this model only supports one image while more than one image requested",
      (sent) => sent.split("base64").length > 2,
      { status: 500 },
    ],
    ["Failed to build the grammar", holds('"bad"'), {}, /every tool but message/],
    [
      "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model",
      (_, body) => body.max_tokens > 8192,
      { maxTokens: 9000 },
      /8192/,
    ],
    ["System role not supported", holds('"system"'), {}],
    ["JSON schema conversion failed: Pattern must start with '^'", holds('"pattern"'), {}],
    ["Invalid schema for function 'bad': no.", holds('"bad"'), {}, /tool bad is left out/],
    [
      "tools.1.custom.input_schema: JSON schema is invalid.",
      holds('"bad"'),
      { api: "anthropic-messages" },
      /tool bad is left out/,
    ],
  ])("%s", async (message, isBad, settings, warning) => {
    const { requests, warnings, ask } = await start(isBad, message, settings);
    expect((await ask()).content).toMatchObject([text("ok")]);
    const made = requests.length;
    await ask();
    expect([made > 1, requests.length - made]).toEqual([true, 1]);
    expect(warnings).toEqual([warning ?? []].flat().map((words) => expect.stringMatching(words)));
  });

  test.each([
    "Invalid image: the image format is not supported",
    "Invalid API parameters, please check the documentation.",
    "tool call validation failed: parameters for tool bad did not match schema",
  ])("%s is about one request, and changes nothing", async (message) => {
    const { requests, ask } = await start(() => true, message);
    await expect(ask()).rejects.toThrow(message);
    expect(requests).toHaveLength(1);
  });

  test("is forgotten after ten minutes", async () => {
    const { requests, clock, ask } = await start(holds('"tools"'), "m does not support tools");
    await ask();
    await clock.advance(600_000);
    await ask();
    expect(requests.map(({ body }) => "tools" in body)).toEqual([true, false, true, false]);
  });

  test("teaches nothing if the change does not help", async () => {
    const { requests, warnings, ask } = await start(() => true, "m does not support tools");
    for (const _ of [1, 2]) await expect(ask()).rejects.toMatchObject({ failure: "invalid" });
    expect([requests.map(({ body }) => "tools" in body), warnings]).toEqual([[true, false, true, false], []]);
  });

  test.each([
    ["This model's maximum context length is 8192 tokens. However, you requested 9000.", 8192],
    ["prompt is too long: 210000 tokens > 100000 maximum", 100_000],
    ["request (900 tokens) exceeds the available context size (512 tokens), try increasing it", 512],
    ["Request too large for m on tokens per min (TPM): Limit 30000, Requested 41000.", 30_000],
  ])("%s sets the window", async (message, window) => {
    const { model, clock, ask } = await start(() => true, message);
    await expect(ask()).rejects.toMatchObject({ failure: "context_overflow" });
    expect(model.contextTokens).toBe(window);
    await clock.advance(600_000);
    expect(model.contextTokens).toBe(200_000);
  });
});
