// Whatever a session has been through, the request for its next turn keeps the rules of the API that it goes to.
import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { withoutRefused } from "../../../../src/agent/prompt/history.ts";
import { toModelMessages } from "../../../../src/agent/prompt/messages.ts";
import { withoutPrivate } from "../../../../src/agent/workspace/private-history.ts";
import { THINKING_LEVELS } from "../../../../machines/settings.ts";
import { SHORTER_HISTORIES } from "../../../../machines/transcript.ts";
import { checkers } from "./checkers/index.ts";
import { catalogOf, image, KEY, OK, pdf, requestOf, stubFetch } from "./support.ts";

const TARGETS = [
  ["anthropic/claude-sonnet-5-5", "anthropic-messages"],
  ["anthropic/claude-haiku-4-5", "anthropic-messages"],
  ["openai/gpt-6.1-sol", "openai-responses"],
  ["xai/grok-4.3", "openai-responses"],
  ["google/gemini-2.5-flash", "google-generative-ai"],
  ["google/gemini-3.1-pro-preview", "google-generative-ai"],
  ["deepseek/deepseek-flash", "openai-completions"],
  ["mistral/mistral-medium-latest", "openai-completions"],
  ["groq/meta-llama/llama-4-scout-17b-16e-instruct", "openai-completions"],
  ["openrouter/acme/m1", "openai-completions"],
  ["openrouter/anthropic/claude-haiku-4.5", "openai-completions"],
  ["llama-cpp/gemma", "openai-completions", { alternating: true }],
  ["ollama/gemma", "ollama", { alternating: true }],
];

async function picture(width, height, format, mimeType = `image/${format}`) {
  const bytes = await sharp({ create: { width, height, channels: 3, background: "teal" } })
    .toFormat(format)
    .toBuffer();
  return { type: "image", mimeType, data: bytes.toString("base64") };
}

const PICTURES = [
  image,
  { ...image, mimeType: "image/jpeg" },
  { ...image, data: image.data.slice(0, 60) },
  { ...image, data: "" },
  await picture(128, 9000, "png"),
  await picture(40, 40, "webp"),
  await picture(40, 40, "gif"),
  await picture(40, 40, "tiff"),
];

const words = fc.constantFrom("hello", "two\nlines", "", " \n", "half \ud83d", "順風");
const textPart = words.map((text) => ({ type: "text", text }));
const picturePart = fc.constantFrom(...PICTURES);
const content = fc.oneof(
  { weight: 9, arbitrary: fc.array(fc.oneof(textPart, textPart, picturePart), { maxLength: 3 }) },
  fc.array(picturePart, { minLength: 21, maxLength: 25 }),
);

const scan = { ...pdf(2), pdf: { ...pdf(2).pdf, pictures: [image, image] } };
const pdfs = fc.array(fc.constantFrom(pdf(1), pdf(60), pdf(700), scan), { maxLength: 2 });

const userEntry = fc.record({
  role: fc.constant("user"),
  header: fc.option(fc.constant("[Message received Thursday]"), { nil: undefined }),
  content: fc.tuple(content, pdfs).map((parts) => parts.flat()),
});
const marker = (side) => fc.constant({ role: "marker", side, text: "[This turn failed before it was answered.]" });

const call = fc.record({
  id: fc.constantFrom("call_1", "toolu_01A", "functions.weather:0", "a1B2c3D4e", `fc|${"x".repeat(300)}`),
  name: fc.constantFrom("read", "made up.name", "9", "x".repeat(90)),
  arguments: fc.constantFrom({}, { city: "half \ud83d" }, '{"cut":', [1], null),
  result: fc.option(fc.record({ content, isError: fc.boolean() }), { nil: undefined }),
});

/** What each API stores with a thought, and with the first call that follows it. */
const signed = (serial) => ({
  thought: {
    anthropic: { signature: "sig" },
    openai: { itemId: `rs_${serial}`, reasoningEncryptedContent: "sealed" },
  },
  call: { google: { thoughtSignature: "c2ln" } },
});

/** A reply of this model or of a fallback, and those of its calls' results that came before a stop. */
const replyEntries = (provider, model) =>
  fc
    .record({
      isOwn: fc.boolean(),
      thinks: fc.boolean(),
      isPrivate: fc.constantFrom(false, false, true),
      texts: fc.array(textPart, { maxLength: 2 }),
      calls: fc.uniqueArray(call, { maxLength: 3, selector: ({ id }) => id }),
      unspoken: fc.oneof({ weight: 9, arbitrary: fc.constant(false) }, fc.constant(true)),
      history: fc.oneof({ weight: 20, arbitrary: fc.constant(undefined) }, fc.constantFrom(...SHORTER_HISTORIES)),
    })
    .map(({ isOwn, isPrivate, thinks, texts, calls, unspoken, history }) => (serial) => [
      {
        role: "assistant",
        ...(isOwn ? { provider, model } : { provider: "other", model: "other" }),
        unspoken: unspoken && calls.length === 0,
        isPrivate,
        history,
        content: [
          ...(thinks ? [{ type: "thinking", thinking: "Hm.", providerData: signed(serial).thought }] : []),
          ...texts,
          ...calls.map(({ id, name, arguments: input }, index) => ({
            type: "toolCall",
            id,
            name,
            arguments: input,
            providerData: index === 0 ? signed(serial).call : undefined,
          })),
        ],
      },
      ...calls.flatMap(({ id, name, result }) =>
        result ? { role: "toolResult", toolCallId: id, toolName: name, ...result } : [],
      ),
    ]);

/** Any order at all: a steer, a stop, a summary or a compaction's cut can put each of these after any other. */
function transcripts(provider, model) {
  const single = fc.oneof(userEntry, userEntry, marker("user"), marker("assistant")).map((entry) => () => [entry]);
  return fc.array(fc.oneof(single, replyEntries(provider, model)), { minLength: 1, maxLength: 9 }).map((makers) => {
    let turn = 0;
    const entries = makers
      .flatMap((make, serial) => make(serial))
      .map((entry, id) => ({ id, turn: entry.role === "user" ? ++turn : turn, entry }));
    const visible = withoutPrivate(entries, { hasPluginTool: () => false });
    return toModelMessages(withoutRefused({ entries: visible }).entries.map(({ entry }) => entry));
  });
}

const text = { type: "string" };
const object = (properties, more) => ({ type: "object", properties, ...more });
const SCHEMAS = [
  {},
  { type: "object" },
  object({ city: text }, { required: ["city", "gone"], $schema: "http://json-schema.org/draft-07/schema#" }),
  { anyOf: [object({ a: text }), object({ b: text })] },
  { type: "object", oneOf: [object({ a: text }, { required: ["a"] }), object({ b: text })] },
  { allOf: [object({ a: text }), object({ b: text })] },
  object({ a: text, b: { $ref: "#/properties/a" } }),
  object({ a: { $ref: "#/$defs/node" } }, { $defs: { node: object({ next: { $ref: "#/$defs/node" } }) } }),
  object({ a: { $ref: "#/$defs/gone" } }),
  object({ a: { enum: ["x", 1, null] }, b: { const: 3 }, c: { type: ["string", "null"] } }),
  object({ a: { type: "array" }, b: true, c: { type: "array", items: [text, text] } }),
  object({ "odd name": text }),
];
const tools = fc.uniqueArray(
  fc.record({
    name: fc.constantFrom("weather", "a.b", "a b", "1st", "y".repeat(90)),
    description: words,
    inputSchema: fc.constantFrom(...SCHEMAS),
  }),
  { maxLength: 4, selector: ({ name }) => name },
);

test.each(TARGETS)("%s is sent only what %s accepts", async (ref, api, options) => {
  const [provider] = ref.split("/");
  const model = catalogOf({ models: { providers: { [provider]: { apiKey: KEY } } } }).resolve(ref);
  const requests = stubFetch(OK[api]);
  const request = fc.record({
    system: words,
    messages: transcripts(provider, model.id),
    tools,
    thinking: fc.constantFrom(undefined, ...THINKING_LEVELS),
    cacheRetention: fc.constantFrom("none", "short", "long"),
  });
  await fc.assert(
    fc.asyncProperty(request, async (fields) => {
      await model.call(requestOf(fields));
      expect(checkers[api](requests.pop().body, { host: provider, model: model.id, ...options })).toEqual([]);
    }),
    { seed: 13, numRuns: Number(process.env.RUNS ?? 60) },
  );
});
