// Anthropic's Messages API. Shapes are from @anthropic-ai/sdk's types, and the other rules from the API's own errors.
import { z } from "zod";
import { checker, isBlank, MIB, paired, unique } from "./checker.ts";
import { imageRules } from "./images.ts";
import { pdfRules } from "./pdfs.ts";
import { schemaRules } from "./schemas.ts";

const cache_control = z.strictObject({ type: z.literal("ephemeral"), ttl: z.enum(["5m", "1h"]).optional() }).nullish();
const block = (type, fields) => z.strictObject({ type: z.literal(type), ...fields });
const blocks = (...kinds) => z.array(z.discriminatedUnion("type", kinds));
const words = z.string().refine((value) => !isBlank(value), "blank text");
const id = z.string().regex(/^[\w-]+$/);
const name = z.string().regex(/^[\w-]{1,128}$/);
const object = z.looseObject({});

const text = block("text", { text: words, cache_control });
const image = block("image", { source: block("base64", { media_type: z.string(), data: z.string() }), cache_control });
const document = block("document", {
  source: block("base64", { media_type: z.literal("application/pdf"), data: z.string() }),
  title: z.string().min(1).max(500).nullish(),
  cache_control,
});
const toolUse = block("tool_use", { id, name: z.string().min(1).max(200), input: object, cache_control });
const toolResult = block("tool_result", {
  tool_use_id: id,
  content: z.union([z.string(), blocks(text, image)]).optional(),
  is_error: z.boolean().optional(),
  cache_control,
});
const thought = block("thinking", { thinking: z.string(), signature: z.string().min(1) });
const redacted = block("redacted_thinking", { data: z.string().min(1) });
const message = (role, ...kinds) =>
  z.strictObject({ role: z.literal(role), content: z.union([words, blocks(...kinds).min(1)]) });

const thinkingOptions = { display: z.enum(["summarized", "omitted"]).nullish(), block_binding: object.nullish() };
const tool = z.strictObject({
  name,
  description: z.string().optional(),
  input_schema: object,
  strict: z.boolean().optional(),
  eager_input_streaming: z.boolean().nullish(),
  cache_control,
});

const shape = z.strictObject({
  model: z.string().min(1),
  max_tokens: z.int().positive(),
  messages: z
    .array(
      z.discriminatedUnion("role", [
        message("user", text, image, document, toolResult),
        message("assistant", text, toolUse, thought, redacted),
      ]),
    )
    .min(1),
  system: z.union([z.string(), z.array(text)]).optional(),
  tools: z.array(tool).optional(),
  tool_choice: z.looseObject({ type: z.enum(["auto", "any", "tool", "none"]) }).optional(),
  thinking: z
    .discriminatedUnion("type", [
      block("enabled", { budget_tokens: z.int().min(1024), ...thinkingOptions }),
      block("adaptive", thinkingOptions),
      block("between_tools", {}),
      block("disabled", {}),
    ])
    .optional(),
  output_config: z.strictObject({ effort: z.enum(["low", "medium", "high", "xhigh", "max"]).nullish() }).optional(),
  temperature: z.number().min(0).max(1).optional(),
  top_p: z.number().min(0).max(1).optional(),
  top_k: z.int().optional(),
  stop_sequences: z.array(words).optional(),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  stream: z.boolean().optional(),
  cache_control,
});

/** 4.5 for `claude-haiku-4-5-20251001`, and NaN for another maker's model. */
function versionOf(model) {
  const [, major, minor = 0] = /claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

function* modelRules({ model, max_tokens, thinking, output_config, temperature, top_p, top_k, messages }) {
  const [version, type, effort] = [versionOf(model), thinking?.type, output_config?.effort];
  const isFable = model.includes("claude-fable");
  const alwaysThinks = isFable || (version >= 5.5 && !model.includes("haiku"));
  if (max_tokens > (version < 4.6 ? 64_000 : version >= 4.6 ? 128_000 : Infinity))
    yield `max_tokens is above ${model}'s`;
  if (thinking?.budget_tokens >= max_tokens) yield "budget_tokens is not below max_tokens";
  if (type === "adaptive" && version < 4.6) yield `${model} has no adaptive thinking`;
  if (type === "enabled" && version >= 4.7) yield `${model} takes no thinking budget`;
  if (type === "disabled" && alwaysThinks) yield `${model} cannot have thinking disabled`;
  if (type === "disabled" && version >= 5 && ["xhigh", "max"].includes(effort)) yield `effort ${effort} needs thinking`;
  if (effort && version < 4.6 && !model.includes("opus-4-5")) yield `${model} takes no effort`;
  if ((effort === "xhigh" && version < 4.7) || (effort === "max" && version < 4.6))
    yield `${model} has no effort ${effort}`;

  const thinks = type !== undefined && type !== "disabled";
  const samples = (temperature ?? 1) !== 1 || top_k !== undefined || top_p < 0.95;
  if (samples && (thinks || version >= 4.7)) yield "sampling parameters are refused with this model or with thinking";
  if (temperature !== undefined && top_p !== undefined && version >= 4.1) yield "both temperature and top_p";
  if (messages.at(-1).role === "assistant" && (thinks || version >= 4.6)) yield "the last message is the assistant's";
}

/** The API joins neighbours of one role into a turn. */
function turnsOf(messages) {
  const turns = [];
  for (const { role, content } of messages) {
    if (turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    turns.at(-1).content.push(...(typeof content === "string" ? [{ type: "text", text: content }] : content));
  }
  return turns;
}

const ofType = (type, content = []) => content.filter((each) => each.type === type);
const callIds = (content) => ofType("tool_use", content).map((call) => call.id);

function* turnRules(turns) {
  if (turns[0].role !== "user") yield "the first message is not the user's";
  for (const [index, { role, content }] of [...turns, { content: [] }].entries()) {
    const results = ofType("tool_result", content);
    const resultIds = results.map((result) => result.tool_use_id);
    yield* paired(callIds(turns[index - 1]?.content), resultIds, `turn ${index}`);
    if (results.some((result, at) => content[at] !== result)) yield `turn ${index}: tool results do not come first`;
    if (results.some((result) => result.is_error && !result.content?.length)) yield `turn ${index}: an empty error`;
    if (role === "assistant" && content.at(-1).type === "thinking") yield `turn ${index}: ends with a thought`;
  }
  const last = turns.at(-1);
  if (last.role === "assistant" && /\s$/.test(last.content.at(-1).text ?? "")) yield "a prefill ends with white space";
}

/** `prompt` is everything that can hold a breakpoint, in the order in which it is cached. */
function* cacheRules(prompt) {
  const lives = prompt.filter((each) => each.cache_control).map((each) => each.cache_control.ttl ?? "5m");
  if (lives.length > 4) yield `${lives.length} cache breakpoints, but at most 4 are taken`;
  if (/5m.*1h/.test(lives.join())) yield "a 1h cache breakpoint follows a 5m one";
}

function* rules(body, { alternating }) {
  const { model, messages, system, tools = [] } = body;
  const turns = turnsOf(messages);
  const listed = (value) => (Array.isArray(value) ? value : []);
  const content = turns.flatMap((turn) => turn.content).flatMap((each) => [...listed(each.content), each]);
  yield* modelRules(body);
  yield* turnRules(turns);
  if (alternating && turns.length < messages.length) yield "roles must alternate";
  yield* unique(callIds(content), "call ID");
  yield* cacheRules([...tools, ...listed(system), ...content, body]);

  const toolNames = tools.map((each) => each.name);
  yield* unique(toolNames, "tool name");
  if (body.tool_choice && !tools.length) yield "tool_choice without tools";
  for (const { name, input_schema: schema } of tools) {
    yield* schemaRules(schema, name);
    for (const key of Object.keys(schema.properties ?? {}))
      if (!/^[\w.-]{1,64}$/.test(key)) yield `${name}: the property name ${key} is refused`;
  }

  const images = ofType("image", content).map(({ source }) => ({ declared: source.media_type, data: source.data }));
  yield* imageRules(images, {
    types: ["jpeg", "png", "gif", "webp"],
    maxCount: versionOf(model) >= 4.6 ? 600 : 100,
    maxBytes: 5 * MIB,
    maxSide: images.length > 20 ? 2000 : 8000,
  });
  const pdfs = ofType("document", content).map(({ source }) => ({ declared: source.media_type, data: source.data }));
  yield* pdfRules(pdfs, { maxPages: model.includes("claude") ? 100 : 0 });
  if (Buffer.byteLength(JSON.stringify(body)) > 32 * MIB) yield "the request is over 32 MiB";
}

export const checkAnthropic = checker(shape, rules);
