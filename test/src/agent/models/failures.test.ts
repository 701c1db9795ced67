import { expect, test } from "vitest";
import { anthropicEvents, chunk, KEY, modelOf, OK, requestOf, startProvider } from "./support.ts";
import { freePort } from "../../../support/ports.ts";

async function failureOf(reply, provider) {
  const { url } = await startProvider(reply);
  return modelOf({ baseUrl: url, ...provider })
    .call(requestOf())
    .catch((error) => error);
}

const answering = (status, error, headers) => (response) =>
  response.writeHead(status, headers).end(typeof error === "string" ? error : JSON.stringify({ error }));

test.each([
  [429, { message: "Too many tokens per minute. Please reduce the length of the messages." }, "rate_limit"],
  [429, { message: "Check your plan and billing details.", status: "RESOURCE_EXHAUSTED" }, "rate_limit"],
  [429, { message: "You exceeded your current quota.", code: "insufficient_quota" }, "billing"],
  [400, { message: "Your credit balance is too low.", type: "invalid_request_error" }, "billing"],
  [
    400,
    { message: "You have reached your specified API usage limits. You will regain access on 2027-01-01." },
    "billing",
  ],
  [400, { message: "You have reached your specified workspace API usage limits." }, "billing"],
  [402, { message: "Pay up" }, "billing"],
  [407, "", "auth"],
  [400, { message: "Bad call", code: "tool_use_failed" }, "transient"],
  [400, { message: "Bad JSON", failed_generation: 'a "context window" of 512 tokens' }, "invalid"],
  [
    429,
    {
      message:
        "Request too large for gpt-x in organization org-1 on tokens per min (TPM): Limit 30000, Requested 41000.",
      code: "rate_limit_exceeded",
    },
    "context_overflow",
  ],
  [
    429,
    { message: "Rate limit reached for gpt-x on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000." },
    "rate_limit",
  ],
  [400, { message: "ThrottlingException: Too many tokens, please wait before trying again." }, "rate_limit"],
  ...[
    "Prompt exceeds max length",
    "Input length 9000 exceeds the maximum allowed input length of 8192 tokens.",
    "prompt token count of 9000 exceeds the limit of 8192",
    "Range of input length should be [1, 8192]",
    "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
    "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
    "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193.",
    "Your request exceeded model token limit: 8192",
  ].map((message) => [400, { message }, "context_overflow"]),
  [529, { message: "Busy" }, "overloaded"],
  [503, "<html>Unavailable</html>", "overloaded"],
  [502, "", "transient"],
  [408, "", "transient"],
  [401, { message: "Who?", type: "invalid_request_error" }, "auth"],
  [403, { message: "Not in this region" }, "auth"],
  [400, { message: "API key not valid. Please pass a valid API key." }, "auth"],
  [404, { message: "model: nope" }, "model_not_found"],
  [400, { message: "acme/nope is not a valid model ID" }, "model_not_found"],
  [400, { message: "Too much", code: "context_length_exceeded" }, "context_overflow"],
  [400, { message: "prompt is too long: 210000 tokens > 200000 maximum" }, "context_overflow"],
  [400, { message: "The input token count (9) exceeds the maximum number of tokens allowed (8)." }, "context_overflow"],
  [500, { message: "the request exceeds the available context size" }, "context_overflow"],
  [413, "", "context_overflow"],
  [400, { message: "Filtered", code: "content_filter" }, "refusal"],
  [400, { message: "Unknown parameter: foo" }, "invalid"],
])("HTTP %i with %j is %s", async (status, error, failure) => {
  expect(await failureOf(answering(status, error))).toMatchObject({ name: "ModelError", failure });
});

const begun = (api) => OK[api].slice(0, -1);

test.each([
  ["openai-completions", { error: { message: "Slow down", code: 429 } }, "rate_limit"],
  ["openai-completions", { error: { message: "Oops", type: "server_error" } }, "transient"],
  ["openai-completions", chunk({}, "error"), "transient"],
  ["ollama", { error: "the input exceeds the context length" }, "context_overflow"],
  ["anthropic-messages", { type: "error", error: { type: "overloaded_error", message: "Busy" } }, "overloaded"],
  ["anthropic-messages", { type: "error", error: { type: "rate_limit_error", message: "Wait" } }, "rate_limit"],
  ["google-generative-ai", { error: { code: 429, message: "Wait", status: "RESOURCE_EXHAUSTED" } }, "rate_limit"],
  [
    "openai-responses",
    { type: "error", sequence_number: 4, error: { type: "x", code: "context_length_exceeded", message: "Big" } },
    "context_overflow",
  ],
])("in mid-stream, %s sending %j is %s", async (api, event, failure) => {
  expect(await failureOf([...begun(api), event], { api })).toMatchObject({ failure });
});

test("an error as the first event of a successful response keeps its kind", async () => {
  const event = { type: "error", error: { type: "rate_limit_error", message: "Wait" } };
  const error = await failureOf([event, ...anthropicEvents([])], { api: "anthropic-messages" });
  expect(error.failure).toBe("rate_limit");
});

test("a refused connection is transient, and says why", async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  await expect(modelOf({ baseUrl: url }).call(requestOf())).rejects.toMatchObject({
    failure: "transient",
    message: expect.stringMatching(/^p\/m: .*ECONNREFUSED/),
  });
});

test.each([
  [{ "retry-after": "7" }, {}, 7000],
  [{ "retry-after": "7", "retry-after-ms": "250.5" }, {}, 251],
  [{ "retry-after": "Thu, 01 Jan 2026 12:01:30 GMT" }, {}, 90_000],
  [{ "retry-after": "Thu, 01 Jan 2026 11:00:00 GMT" }, {}, 0],
  [{ "retry-after": "soon" }, {}, undefined],
  [{}, { details: [{ retryDelay: "37s" }] }, 37_000],
  [{}, {}, undefined],
])("the headers %j and the body %j ask for a wait of %s ms", async (headers, fields, expected) => {
  expect((await failureOf(answering(429, { message: "Wait", ...fields }, headers))).retryAfterMs).toBe(expected);
});

test("an error in mid-stream can ask for a wait", async () => {
  const error = { message: "Rate limit reached. Please try again in 1.5s.", code: "rate_limit_exceeded" };
  expect(await failureOf([chunk({ content: "a" }), { error }])).toMatchObject({ retryAfterMs: 1500 });
});

test("a message holds no credential, whole or in part, and is bounded", async () => {
  const echo = answering(400, `bad ${KEY} and header-secret ${"x".repeat(5000)}`);
  const { message } = await failureOf(echo, { headers: { "x-auth": "Token header-secret" } });
  expect(message).toContain("bad [redacted] and [redacted] x");
  expect(message.length).toBeLessThan(600);

  const refused = await failureOf(answering(401, { message: "Incorrect API key provided: sk-te***6789" }));
  expect(refused.message).toBe(
    "p/m (HTTP 401): the credentials were refused (Incorrect API key provided: [redacted]). Check models.providers.p.apiKey.",
  );
  const tail = await failureOf(answering(401, { message: "The key that ends in 6789 has expired" }));
  expect(tail.message).toContain("ends in [redacted] has expired");
});
