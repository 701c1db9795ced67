// OpenAI's Responses API. Shapes are from the openai package's types, and the other rules from the API's own errors.
import { z } from "zod";
import { checker, paired, unique } from "./checker.ts";
import { effort, OPENAI_IMAGES, OPENAI_PDFS, pdfFile, toolName } from "./completions.ts";
import { fromDataUrl, imageRules } from "./images.ts";
import { pdfRules } from "./pdfs.ts";
import { isJsonObject, openaiSchemaRules } from "./schemas.ts";

const item = (type, fields) => z.strictObject({ type: z.literal(type), ...fields });
const content = (...kinds) => z.union([z.string(), z.array(z.discriminatedUnion("type", kinds)).min(1)]);
const idOf = (prefix) =>
  z
    .string()
    .startsWith(prefix)
    .max(64)
    .regex(/^[\w-]+$/);
const call_id = z.string().min(1).max(64);
const status = z.enum(["in_progress", "completed", "incomplete"]).optional();
const breakpoint = { prompt_cache_breakpoint: z.looseObject({}).optional() };

const input = content(
  item("input_text", { text: z.string(), ...breakpoint }),
  item("input_file", { ...pdfFile, ...breakpoint }),
  item("input_image", {
    image_url: z.string(),
    detail: z.enum(["low", "high", "auto", "original"]).optional(),
    ...breakpoint,
  }),
);
const message = (role, fields) =>
  z.strictObject({ type: z.literal("message").optional(), role: z.literal(role), ...fields });
const anyMessage = z.discriminatedUnion("role", [
  message(["user", "system", "developer"], { content: input }),
  message("assistant", {
    content: content(item("output_text", { text: z.string(), annotations: z.array(z.unknown()).optional() })),
    id: idOf("msg").optional(),
    phase: z.enum(["commentary", "final_answer"]).nullish(),
    status,
  }),
]);
const anyItem = z.discriminatedUnion("type", [
  anyMessage,
  item("function_call", {
    call_id,
    name: toolName,
    arguments: z.string().refine(isJsonObject, "not a JSON object"),
    id: idOf("fc").optional(),
    status,
  }),
  item("function_call_output", { call_id, output: input, status }),
  item("reasoning", {
    id: idOf("rs").optional(),
    summary: z.array(item("summary_text", { text: z.string() })),
    encrypted_content: z.string().nullish(),
    status,
  }),
  item("item_reference", { id: z.string() }),
]);

const tool = item("function", {
  name: toolName,
  description: z.string().nullish(),
  parameters: z.looseObject({}).nullable(),
  // Left out, it means true, and the model has to fill in every optional argument.
  strict: z.boolean(),
});

const shape = z.strictObject({
  model: z.string().min(1),
  input: z.array(anyItem).min(1),
  instructions: z.string().nullish(),
  tools: z.array(tool).optional(),
  tool_choice: z.union([z.enum(["auto", "none", "required"]), z.looseObject({})]).optional(),
  parallel_tool_calls: z.boolean().nullish(),
  max_output_tokens: z.int().min(16).nullish(),
  reasoning: z
    .strictObject({
      effort: effort.nullish(),
      summary: z.enum(["auto", "concise", "detailed"]).nullish(),
      context: z.enum(["auto", "current_turn", "all_turns"]).nullish(),
    })
    .nullish(),
  include: z.array(z.enum(["reasoning.encrypted_content", "message.output_text.logprobs"])).nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  text: z.looseObject({}).optional(),
  truncation: z.enum(["auto", "disabled"]).nullish(),
  service_tier: z.string().nullish(),
  prompt_cache_key: z.string().max(64).nullish(),
  prompt_cache_options: z.looseObject({}).optional(),
  prompt_cache_retention: z.enum(["in_memory", "24h"]).nullish(),
  store: z.boolean().nullish(),
  stream: z.boolean().nullish(),
});

function* itemRules({ input, store }) {
  const idsOf = (type, items) => items.filter((each) => each.type === type).map((each) => each.call_id);
  const callIds = idsOf("function_call", input);
  const itemIds = input.flatMap(({ id }) => id ?? []);
  yield* paired(callIds, idsOf("function_call_output", input), "input");
  yield* unique(callIds, "call ID");
  yield* unique(itemIds, "item ID");

  for (const [index, { type, call_id, encrypted_content }] of input.entries()) {
    const [where, next] = [`input.${index}`, input[index + 1]];
    if (type === "function_call_output" && idsOf("function_call", input.slice(index)).includes(call_id))
      yield `${where}: a result before its call`;
    if (store === false && (type === "item_reference" || (type === "reasoning" && !encrypted_content)))
      yield `${where}: names an item that was not stored`;
    const leadsOn = next?.role === "assistant" || ["reasoning", "function_call", "item_reference"].includes(next?.type);
    if (type === "reasoning" && !leadsOn) yield `${where}: reasoning without the item that followed it`;
  }
}

function* rules(body) {
  const { model, input, reasoning, tools = [] } = body;
  yield* itemRules(body);
  if (reasoning?.effort && /^gpt-[34]/.test(model)) yield `${model} takes no reasoning effort`;
  const reasons = reasoning?.effort ? reasoning.effort !== "none" : /^o\d/.test(model);
  if (reasons && ((body.temperature ?? 1) !== 1 || (body.top_p ?? 1) !== 1))
    yield "sampling parameters are refused with reasoning";

  const toolNames = tools.map(({ name }) => name);
  yield* unique(toolNames, "tool name");
  for (const each of tools) yield* openaiSchemaRules(each);

  const images = input
    .flatMap((each) => each.content ?? each.output ?? [])
    .filter((each) => each.type === "input_image")
    .map((each) => fromDataUrl(each.image_url));
  yield* imageRules(images, OPENAI_IMAGES);
  const files = input.flatMap((each) => each.content ?? []).filter((each) => each.type === "input_file");
  yield* pdfRules(
    files.map((each) => fromDataUrl(each.file_data)),
    OPENAI_PDFS,
  );
}

export const checkResponses = checker(shape, rules);
