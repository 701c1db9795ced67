// Chat completions. Shapes are from the openai and @mistralai/mistralai packages, Mistral's order from mistral-common's
// validator, and the other rules from each host's own errors.
import { z } from "zod";
import { alternate, checker, isBlank, isHost, MIB, paired, unique } from "./checker.ts";
import { fromDataUrl, imageRules } from "./images.ts";
import { pdfRules } from "./pdfs.ts";
import { isJsonObject, openaiSchemaRules } from "./schemas.ts";

export const toolName = z.string().regex(/^[\w-]{1,64}$/);
export const effort = z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]);
export const OPENAI_IMAGES = { types: ["jpeg", "png", "gif", "webp"], maxCount: 1500, maxBytes: 20 * MIB };
export const OPENAI_PDFS = { maxPages: 100, maxBytes: 32 * MIB };
export const pdfFile = { filename: z.string().endsWith(".pdf"), file_data: z.string() };

const part = (type, fields) => z.looseObject({ type: z.literal(type), ...fields });
const text = part("text", { text: z.string().min(1) });
const image = part("image_url", { image_url: z.looseObject({ url: z.string() }) });
const file = part("file", { file: z.strictObject(pdfFile) });
const content = (...kinds) => z.union([z.string(), z.array(z.discriminatedUnion("type", kinds)).min(1)]);
const message = (role, fields) => z.looseObject({ role: z.literal(role), ...fields });
const call = part("function", {
  id: z.string().min(1),
  function: z.strictObject({ name: toolName, arguments: z.string().refine(isJsonObject, "not a JSON object") }),
});
const tool = part("function", {
  function: z.strictObject({
    name: toolName,
    description: z.string().optional(),
    parameters: z.looseObject({}).optional(),
    strict: z.boolean().nullish(),
  }),
});

// Loose, because many hosts add fields and many ignore them. `HOSTS` has the fields of those that refuse any other.
const shape = z.looseObject({
  model: z.string().min(1),
  messages: z
    .array(
      z.discriminatedUnion("role", [
        message(["system", "developer"], { content: content(text) }),
        message("user", { content: content(text, image, file) }),
        message("assistant", { content: content(text).nullish(), tool_calls: z.array(call).min(1).optional() }),
        message("tool", { content: content(text), tool_call_id: z.string().min(1) }),
      ]),
    )
    .min(1),
  tools: z.array(tool).min(1).optional(),
  max_tokens: z.int().positive().nullish(),
  max_completion_tokens: z.int().positive().nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  reasoning_effort: z.union([effort, z.literal("default")]).nullish(),
});

const FIELDS = `model messages tools tool_choice parallel_tool_calls max_tokens temperature top_p stop stream n metadata
  presence_penalty frequency_penalty response_format reasoning_effort service_tier`;
const OPENAI_FIELDS = `${FIELDS} max_completion_tokens stream_options seed store user logit_bias logprobs top_logprobs`;
const MESSAGE_FIELDS = "role content name tool_calls tool_call_id";

const assistants = (messages) => [...messages.entries()].filter(([, { role }]) => role === "assistant");

const HOSTS = {
  openai: {
    pdfs: OPENAI_PDFS,
    fields: `${OPENAI_FIELDS} prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier verbosity`,
    callId: /^.{1,40}$/s,
    maxTools: 128,
    *rules({ model, max_tokens }) {
      if (max_tokens && /^(o\d|gpt-[5-9])/.test(model)) yield `${model} takes max_completion_tokens, not max_tokens`;
    },
  },
  mistral: {
    fields: `${FIELDS} random_seed prediction prompt_mode prompt_cache_key safe_prompt guardrails`,
    messageFields: `${MESSAGE_FIELDS} prefix`,
    callId: /^[a-zA-Z0-9]{9}$/,
    // Some models take 20.
    images: { maxCount: 8 },
    *rules({ messages }) {
      for (const [index, { role }] of messages.entries()) {
        const before = messages[index - 1]?.role;
        const isRefused =
          role === "system" ? before === "assistant" || before === "tool" : role === "user" && before === "tool";
        if (isRefused || role === "developer") yield `messages.${index}: ${role} after ${before}`;
      }
    },
  },
  groq: {
    fields: `${OPENAI_FIELDS} reasoning_format include_reasoning`,
    messageFields: `${MESSAGE_FIELDS} reasoning`,
    maxTools: 128,
    images: { maxCount: 5, maxBytes: 4 * MIB, maxPixels: 33_177_600 },
    *rules({ model }, images) {
      if (model.includes("qwen") && images.length > 3) yield `${images.length} images, but ${model} takes at most 3`;
    },
  },
  deepseek: {
    *rules({ model, messages, thinking }) {
      if (thinking?.type === "disabled" || (model === "deepseek-chat" && !thinking)) return;
      for (const [index, { reasoning_content }] of assistants(messages))
        if (typeof reasoning_content !== "string") yield `messages.${index}: no reasoning_content`;
    },
  },
  openrouter: {
    pdfs: OPENAI_PDFS,
    *rules({ model, messages }) {
      if (!/^google\/gemini-[3-9]/.test(model)) return;
      // Gemini checks the signatures of the current turn only.
      const turnStart = messages.findLastIndex(({ role }) => role === "user");
      for (const [index, { tool_calls, reasoning_details }] of assistants(messages))
        if (index > turnStart && tool_calls && !reasoning_details?.length)
          yield `messages.${index}: no reasoning_details`;
    },
  },
  xai: { images: { types: ["jpeg", "png"], maxBytes: 10 * MIB } },
};

function hostOf(options) {
  const name = options.host === "api.x.ai" ? "xai" : Object.keys(HOSTS).find((each) => isHost(options, each));
  return HOSTS[name] ?? {};
}

function* unknownFields(value, known, where) {
  if (!known) return;
  for (const key of Object.keys(value)) if (!known.split(/\s+/).includes(key)) yield `${where}: unknown field ${key}`;
}

function* messageRules(messages, host) {
  let [callIds, resultIds]: string[][] = [[], []];
  for (const [index, each] of messages.entries()) {
    const [{ role, content, tool_calls: calls = [] }, where] = [each, `messages.${index}`];
    yield* unknownFields(each, host.messageFields, where);
    if (role === "tool") {
      resultIds.push(each.tool_call_id);
      continue;
    }
    yield* paired(callIds, resultIds, `before ${where}`);
    [callIds, resultIds] = [calls.map(({ id }) => id), []];
    for (const id of callIds)
      if (host.callId && !host.callId.test(id)) yield `${where}: call ID ${id} is not ${host.callId}`;
    if (!calls.length && !Array.isArray(content) && isBlank(content ?? "")) yield `${where}: an empty ${role} message`;
  }
  yield* paired(callIds, resultIds, "at the end");
  if (!["user", "tool"].includes(messages.at(-1).role)) yield "the last message is not the user's or a tool's";
}

function* rules(body, options) {
  const [{ messages, tools = [] }, host] = [body, hostOf(options)];
  yield* unknownFields(body, host.fields, "body");
  yield* messageRules(messages, host);
  if (options.alternating) yield* alternate(messages);
  const callIds = messages.flatMap(({ tool_calls: calls = [] }) => calls.map(({ id }) => id));
  yield* unique(callIds, "call ID");
  if (body.stream_options && !body.stream) yield "stream_options without stream";
  if (body.max_tokens && body.max_completion_tokens) yield "both max_tokens and max_completion_tokens";

  const toolNames = tools.map((each) => each.function.name);
  yield* unique(toolNames, "tool name");
  if (tools.length > host.maxTools) yield `${tools.length} tools, but at most ${host.maxTools} are taken`;
  for (const key of ["tool_choice", "parallel_tool_calls"])
    if (key in body && !tools.length) yield `${key} without tools`;
  for (const each of tools) yield* openaiSchemaRules(each.function);

  const images = messages
    .flatMap((each) => each.content)
    .filter((each) => each?.type === "image_url")
    .map((each) => fromDataUrl(each.image_url.url));
  yield* imageRules(images, { ...OPENAI_IMAGES, ...host.images });
  const files = messages.flatMap((each) => each.content).filter((each) => each?.type === "file");
  yield* pdfRules(
    files.map((each) => fromDataUrl(each.file.file_data)),
    host.pdfs ?? { maxPages: 0 },
  );
  yield* host.rules?.(body, images) ?? [];
}

export const checkCompletions = checker(shape, rules);
