import http from "node:http";
import https from "node:https";
import { PassThrough } from "node:stream";
import { json } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { ModelCatalog } from "../../../../src/agent/models/catalog.ts";
import { configOf } from "../../../support/config.ts";
import { createVirtualClock } from "../../../support/virtual-clock.ts";
import { listen } from "../loopback.ts";

export const APIS = ["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai", "ollama"];
export const KEY = "sk-test-0123456789";

export const text = (value) => ({ type: "text", text: value });
export const image = {
  type: "image",
  mimeType: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAACXBIWXMAAAPoAAAD6AG1e1JrAAAAEklEQVQImWP4z8CAFWEXHbQSACj/P8FTKqelAAAAAElFTkSuQmCC",
};
/** A PDF as a request holds it. Its file has only what the checkers read. */
export function pdf(pages, words = "the words of the PDF") {
  const file = { data: btoa(`%PDF-1.4\n<</Type/Pages/Count ${pages}>>\n% ${words}\n%%EOF\n`) };
  return { ...text(`Attached file a.pdf:\n> ${words}`), pdf: { pages, textTokens: 5, file } };
}
export const user = (...parts) => ({
  role: "user",
  content: parts.map((part) => (typeof part === "string" ? text(part) : part)),
});
export const assistant = (content, provider = "p", model = "m") => ({ role: "assistant", content, provider, model });
export const toolCall = (id, args = {}) => ({ type: "toolCall", id, name: "weather", arguments: args });
export const toolResult = (toolCallId, content, fields = {}) => ({
  role: "toolResult",
  toolCallId,
  toolName: "weather",
  content,
  isError: false,
  ...fields,
});

/** A request, with the deltas that it has been given so far. */
export function requestOf(fields = {}) {
  const deltas = [];
  const base = { system: "Be brief.", messages: [user("hello")], tools: [], cacheKey: "agent:main:direct:4711" };
  return { ...base, signal: new AbortController().signal, onDelta: (delta) => deltas.push(delta), deltas, ...fields };
}

export const catalogOf = (config = {}, env = {}, clock = createVirtualClock()) =>
  new ModelCatalog(configOf(config), env, clock);

/** The first model of a provider named `p`. */
export const modelOf = (provider, clock) =>
  catalogOf({ models: { providers: { p: { apiKey: KEY, ...provider } } } }, {}, clock).resolve(
    `p/${provider.models?.[0].id ?? "m"}`,
  );

/** Ollama's lines, which alone have `done`, are not wrapped as events. */
export const sse = (events) =>
  events
    .map((event) => (event.done === undefined ? `data: ${JSON.stringify(event)}\n\n` : `${JSON.stringify(event)}\n`))
    .join("");
export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

/** An Anthropic stream of blocks, each given as its start and then its deltas. */
export const anthropicEvents = (blocks, stop_reason = "end_turn", usage = { input_tokens: 3 }) => [
  { type: "message_start", message: { id: "msg_1", role: "assistant", usage } },
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ]),
  { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 7 } },
  { type: "message_stop" },
];

const message = { type: "message", id: "msg_1" };
const completions = [chunk({ content: "ok" }), chunk({}, "stop")];

/** The answer "ok" in each API. The last event finishes it. */
export const OK = {
  "openai-completions": completions,
  ollama: [
    { message: { content: "ok" }, done: false },
    { message: { content: "" }, done: true, done_reason: "stop" },
  ],
  "anthropic-messages": anthropicEvents([[text(""), { type: "text_delta", text: "ok" }]]),
  "google-generative-ai": [
    { candidates: [{ content: { parts: [{ text: "ok" }] } }] },
    { candidates: [{ finishReason: "STOP" }] },
  ],
  "openai-responses": [
    { type: "response.output_item.added", output_index: 0, item: message },
    { type: "response.output_text.delta", item_id: "msg_1", output_index: 0, delta: "ok" },
    { type: "response.output_item.done", output_index: 0, item: message },
    { type: "response.completed", response: { usage: { input_tokens: 3, output_tokens: 1 } } },
  ],
};

/**
 * A provider that records its requests. `reply` is a list of events, or a function that is given the response and the
 * record. `pages` are what it says of its models, by path.
 */
export async function startProvider(reply, pages = {}) {
  const requests = [];
  const { url, close } = await listen(async (request, response) => {
    if (request.method === "GET" || request.url === "/api/show") {
      const page = pages[request.url.replace(/\?.*/, "")];
      return response.writeHead(page ? 200 : 404).end(JSON.stringify(page ?? {}));
    }
    requests.push({
      url: request.url,
      headers: request.headers,
      body: await json(request),
      response,
    });
    if (typeof reply === "function") reply(response, requests.at(-1));
    else response.writeHead(200, { "content-type": "text/event-stream" }).end(sse(reply));
  });
  return { url, requests, close };
}

/** What a provider is sent for a request. */
export async function sentTo(provider, request) {
  const { url, requests } = await startProvider(OK[provider.api ?? "openai-completions"]);
  await modelOf({ ...provider, baseUrl: url + (provider.path ?? "") }).call(requestOf(request));
  return requests[0];
}

/** Stands in for the network, for behaviour that depends on a provider's real host name. */
export function stubFetch(events) {
  const requests = [];
  function request(url, { headers }, respond) {
    const outgoing = new PassThrough();
    outgoing.once("data", (body) => {
      requests.push({ url, headers, body: JSON.parse(body) });
      if (events) respond(Object.assign(new PassThrough().end(sse(events)), { statusCode: 200, headers: {} }));
    });
    return outgoing;
  }
  const spies = [http, https].map((module) => vi.spyOn(module, "request").mockImplementation(request));
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  return requests;
}
