import { expect, test } from "vitest";
import { anthropicEvents, chunk, modelOf, requestOf, startProvider, text } from "./support.ts";

async function answerTo(events, api, request = requestOf()) {
  const { url } = await startProvider(events);
  return modelOf({ api, baseUrl: url }).call(request);
}

const calling = (args) => chunk({ tool_calls: [{ index: 0, id: "c1", function: { name: "f", arguments: args } }] });
const saying = (words) => [text(""), { type: "text_delta", text: words }];

test.each([
  ['{"a":1}', { a: 1 }],
  ["", {}],
  ['{"a":', '{"a":'],
])("the arguments %j are kept as %j, even from a server that then says stop", async (raw, parsed) => {
  expect(await answerTo([calling(raw), chunk({}, "stop")])).toMatchObject({
    stopReason: "toolUse",
    content: [{ type: "toolCall", id: "c1", name: "f", arguments: parsed }],
  });
});

test.each([
  ["length", "length"],
  ["content_filter", "refusal"],
  ["eos", "stop"],
])("text that ends with %s stops as %s", async (reason, stopReason) => {
  expect(await answerTo([chunk({ content: "So" }, reason)])).toMatchObject({ stopReason, content: [text("So")] });
});

test("a refusal with no text is a failure", async () => {
  const refused = { failure: "refusal" };
  await expect(answerTo([chunk({}, "content_filter")])).rejects.toMatchObject(refused);
  await expect(answerTo(anthropicEvents([], "refusal"), "anthropic-messages")).rejects.toMatchObject(refused);
  const blocked = [{ promptFeedback: { blockReason: "SAFETY" } }];
  await expect(answerTo(blocked, "google-generative-ai")).rejects.toMatchObject(refused);
});

test("a refused answer keeps no tool call", async () => {
  const { content } = await answerTo([chunk({ content: "No." }), calling("{}"), chunk({}, "content_filter")]);
  expect(content).toEqual([text("No.")]);
});

test("an empty answer has no content", async () => {
  const answer = await answerTo(anthropicEvents([saying("")]), "anthropic-messages");
  expect(answer).toMatchObject({ content: [], stopReason: "stop" });
});

test("each block of text ends before the next begins", async () => {
  const request = requestOf();
  await answerTo(anthropicEvents([saying("One"), saying("Two")]), "anthropic-messages", request);
  expect(request.deltas).toEqual([text("One"), { type: "textEnd" }, text("Two"), { type: "textEnd" }]);
});

test("input usage includes cached tokens, and output usage reasoning", async () => {
  const cached = { input_tokens: 3, cache_read_input_tokens: 100, cache_creation_input_tokens: 20 };
  const anthropic = await answerTo(anthropicEvents([saying("ok")], "end_turn", cached), "anthropic-messages");
  expect(anthropic.usage).toEqual({ input: 123, output: 7, cacheRead: 100, cacheWrite: 20 });

  const usage = { prompt_tokens: 50, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 40 } };
  const openai = await answerTo([chunk({ content: "ok" }, "stop"), { choices: [], usage }]);
  expect(openai.usage).toEqual({ input: 50, output: 9, cacheRead: 40 });

  const usageMetadata = { promptTokenCount: 5, candidatesTokenCount: 2, thoughtsTokenCount: 30 };
  const google = await answerTo([{ candidates: [{ finishReason: "STOP" }], usageMetadata }], "google-generative-ai");
  expect(google.usage).toEqual({ input: 5, output: 32 });
});
