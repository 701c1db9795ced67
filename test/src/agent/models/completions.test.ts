import { expect, it } from "vitest";
import { Answer } from "../../../../src/agent/models/answer.ts";
import { CompletionChunks } from "../../../../src/agent/models/apis/completion-chunks.ts";

async function answerTo(deltas, reason = "stop") {
  const answer = new Answer(() => {});
  const chunks = new CompletionChunks((part) => answer.take(part));
  for (const delta of deltas) chunks.push({ choices: [{ delta }] });
  chunks.push({ choices: [{ finish_reason: reason }] });
  chunks.push({
    choices: [],
    usage: { prompt_tokens: 9, completion_tokens: 2, prompt_tokens_details: { cached_tokens: 4 } },
  });
  await chunks.end();
  return answer.complete("fake", "echo");
}

const piece = (index, fields, name, text) => ({
  tool_calls: [{ index, ...fields, function: { name, arguments: text } }],
});

it("takes usage from a chunk that has no choice", async () => {
  expect((await answerTo([{ content: "Hi" }])).usage).toEqual({ input: 9, output: 2, cacheRead: 4 });
});

it.each([
  [[{ reasoning_content: "Hm" }, { content: "H" }, { content: null }, { content: "i" }]],
  [[{ reasoning: "H" }, { reasoning: "m", content: "Hi" }]],
  [
    [
      {
        content: [
          { type: "thinking", thinking: [{ type: "text", text: "Hm" }] },
          { type: "text", text: "Hi" },
        ],
      },
    ],
  ],
])("parts reasoning from text: %j", async (deltas) => {
  expect((await answerTo(deltas)).content).toEqual([
    { type: "thinking", thinking: "Hm" },
    { type: "text", text: "Hi" },
  ]);
});

it("keeps the words of a refusal", async () => {
  expect(await answerTo([{ refusal: "No." }])).toMatchObject({ stopReason: "refusal", content: [{ text: "No." }] });
});

it("joins the pieces of calls that are interleaved, or named late", async () => {
  const signed = { id: "b", extra_content: { google: { thought_signature: "sig" } } };
  const deltas = [
    piece(0, { id: "a" }, "look", '{"x"'),
    piece(1, signed, undefined, '{"y"'),
    piece(0, {}, undefined, ":1}"),
    piece(1, {}, "find", ":"),
    piece(1, {}, undefined, "2}"),
  ];
  expect((await answerTo(deltas, "tool_calls")).content).toEqual([
    { type: "toolCall", id: "a", name: "look", arguments: { x: 1 } },
    {
      type: "toolCall",
      id: "b",
      name: "find",
      arguments: { y: 2 },
      providerData: { google: { thoughtSignature: "sig" } },
    },
  ]);
});
