// Gemini's generateContent. Shapes are from @google/genai's types, and the other rules from the API's own errors.
// The model is named in the URL, so its own rules apply only if the test passes it as `options.model`.
import { z } from "zod";
import { checker, MIB, unique, walk } from "./checker.ts";
import { imageRules } from "./images.ts";
import { pdfRules } from "./pdfs.ts";
import { schemaRules, subschemas } from "./schemas.ts";

const object = z.looseObject({});
const name = z.string().regex(/^[a-zA-Z_][\w.:-]{0,127}$/);
const id = z.string().optional();
const inlineData = z.strictObject({ mimeType: z.string(), data: z.string(), displayName: z.string().optional() });
const DATA = ["text", "inlineData", "functionCall", "functionResponse"];

const part = z
  .strictObject({
    text: z.string(),
    inlineData,
    functionCall: z.strictObject({ id, name: z.string().min(1), args: object.optional() }),
    functionResponse: z.strictObject({
      id,
      name: z.string().min(1),
      response: object,
      parts: z.array(z.strictObject({ inlineData })).optional(),
    }),
    thought: z.boolean(),
    // Bytes, in either alphabet of base64.
    thoughtSignature: z.string().regex(/^[\w+/-]+=*$/),
  })
  .partial()
  .refine((each) => DATA.filter((key) => key in each).length === 1, "a part holds exactly one kind of data")
  .refine((each) => each.text !== "" || each.thoughtSignature, "empty text");

// `parameters` takes this subset of OpenAPI. Counts are 64-bit integers, which JSON may hold as strings.
const count = z.union([z.int(), z.string()]);
const openApi = z.lazy(() =>
  z
    .strictObject({
      type: z.string().regex(/^(string|number|integer|boolean|array|object|null)$/i),
      ...Object.fromEntries(["title", "description", "format", "pattern"].map((key) => [key, z.string()])),
      ...Object.fromEntries(
        ["Items", "Length", "Properties"].flatMap((key) => [
          [`min${key}`, count],
          [`max${key}`, count],
        ]),
      ),
      minimum: z.number(),
      maximum: z.number(),
      nullable: z.boolean(),
      default: z.unknown(),
      example: z.unknown(),
      enum: z.array(z.string().min(1)),
      items: openApi,
      anyOf: z.array(openApi),
      properties: z.record(z.string(), openApi),
      required: z.array(z.string()),
      propertyOrdering: z.array(z.string()),
    })
    .partial(),
);

const declaration = z.strictObject({
  name,
  description: z.string().optional(),
  parameters: openApi.optional(),
  parametersJsonSchema: object.optional(),
});

const shape = z.strictObject({
  contents: z.array(z.strictObject({ role: z.enum(["user", "model"]), parts: z.array(part).min(1) })).min(1),
  systemInstruction: z.looseObject({ parts: z.array(z.strictObject({ text: z.string().min(1) })).min(1) }).optional(),
  tools: z.array(z.strictObject({ functionDeclarations: z.array(declaration).min(1).max(512) })).optional(),
  toolConfig: object.optional(),
  safetySettings: z.array(object).optional(),
  generationConfig: z
    .strictObject({
      maxOutputTokens: z.int().positive(),
      temperature: z.number().min(0).max(2),
      topP: z.number().min(0).max(1),
      topK: z.number(),
      seed: z.int(),
      stopSequences: z.array(z.string()).max(5),
      thinkingConfig: z
        .strictObject({
          includeThoughts: z.boolean(),
          thinkingBudget: z.int().min(-1).max(32_768),
          thinkingLevel: z.string().regex(/^(minimal|low|medium|high)$/i),
        })
        .partial(),
    })
    .partial()
    .optional(),
});

function* declarationRules({ name, parameters, parametersJsonSchema: json }) {
  if (parameters && json) yield `${name}: both parameters and parametersJsonSchema`;
  if (json) yield* schemaRules(json, name);
  for (const [{ $ref, enum: values = [] }, path] of subschemas(json, name)) {
    if ($ref && !/^#(\/(\$defs|definitions)\/[^/]+)?$/.test($ref)) yield `${path}: $ref ${$ref} is not to a definition`;
    if (new Set(values.map((value) => typeof value)).size > 1) yield `${path}: an enum of mixed types`;
  }

  if (parameters && parameters.type?.toLowerCase() !== "object") yield `${name}: the root's type is not object`;
  if (parameters?.anyOf) yield `${name}: anyOf at the root`;
  for (const [schema, path] of subschemas(parameters, name)) {
    const type = schema.type?.toLowerCase();
    if (!type && !schema.anyOf) yield `${path}: no type`;
    if (type === "array" && !schema.items) yield `${path}: an array without items`;
    if (schema.enum && type !== "string" && schema.format !== "enum") yield `${path}: an enum that is not of strings`;
    if (type !== "object" && (schema.properties || schema.required)) yield `${path}: properties outside an object`;
    for (const key of schema.required ?? [])
      if (!schema.properties?.[key]) yield `${path}: ${key} is required but not defined`;
  }
}

const dataOf = (key, content) => content?.parts.flatMap((each) => each[key] ?? []) ?? [];
const namesOf = (key, content) => dataOf(key, content).map((each) => each.name);

function* contentRules(contents, { alternating }) {
  if (contents[0].role !== "user") yield "the first content is not the user's";
  if (contents.at(-1).role !== "user") yield "the last content is not the user's";
  for (const [index, content] of contents.entries()) {
    const [before, where] = [contents[index - 1], `contents.${index}`];
    const [calls, results] = [namesOf("functionCall", before), namesOf("functionResponse", content)];
    if (calls.toSorted().join() !== results.toSorted().join())
      yield `${where}: the results [${results.join()}] do not match the calls [${calls.join()}]`;
    const misplaced = content.role === "user" ? "functionCall" : "functionResponse";
    if (dataOf(misplaced, content).length) yield `${where}: a ${misplaced} from the ${content.role}`;
    if (dataOf("functionCall", content).length && before?.role !== "user")
      yield `${where}: a call that follows no user`;
    if (alternating && before?.role === content.role) yield `${where}: roles must alternate`;

    // The API reads `$ref` in a result as the name of one of the result's files.
    for (const { response, parts = [] } of dataOf("functionResponse", content))
      for (const [value, path] of walk(response, where))
        if (typeof value?.$ref === "string" && !parts.some((each) => each.inlineData.displayName === value.$ref))
          yield `${path}: $ref in a result`;
  }
}

function* modelRules({ contents, generationConfig }, model) {
  const { thinkingBudget, thinkingLevel } = generationConfig?.thinkingConfig ?? {};
  const version = Number(/gemini-(\d+(\.\d+)?)/.exec(model)?.[1]);
  if (thinkingLevel && thinkingBudget !== undefined) yield "both thinkingLevel and thinkingBudget";
  if (thinkingLevel && version < 3) yield `${model} takes no thinkingLevel`;
  if (model.includes("-pro") && (thinkingBudget === 0 || /minimal/i.test(thinkingLevel ?? "")))
    yield `${model} cannot think so little`;

  const turnStart = contents.findLastIndex((each) => each.role === "user" && !dataOf("functionResponse", each).length);
  for (const [index, content] of contents.entries()) {
    const call = content.parts.find((each) => each.functionCall);
    if (version >= 3 && index > turnStart && call && !call.thoughtSignature)
      yield `contents.${index}: the step's first call has no thoughtSignature`;
    if (version < 3 && dataOf("functionResponse", content).some((each) => each.parts?.length))
      yield `contents.${index}: ${model} takes no files in a result`;
  }
}

function* rules(body, options) {
  const declarations = (body.tools ?? []).flatMap((each) => each.functionDeclarations);
  yield* contentRules(body.contents, options);
  yield* modelRules(body, options.model ?? "");
  const toolNames = declarations.map((each) => each.name);
  yield* unique(toolNames, "tool name");
  if (body.toolConfig?.functionCallingConfig && !declarations.length) yield "toolConfig without tools";
  for (const each of declarations) yield* declarationRules(each);

  const files = body.contents
    .flatMap((content) => content.parts)
    .flatMap((each) => each.functionResponse?.parts ?? each)
    .flatMap((each) => each.inlineData ?? [])
    .map(({ mimeType, data }) => ({ declared: mimeType, data }));
  const isPdf = ({ declared }) => declared === "application/pdf";
  yield* pdfRules(files.filter(isPdf), { maxPages: 1000 });
  yield* imageRules(
    files.filter((file) => !isPdf(file)),
    { types: ["jpeg", "png", "webp"], maxCount: 3600 },
  );
  if (Buffer.byteLength(JSON.stringify(body)) > 20 * MIB) yield "the request is over 20 MiB";
}

export const checkGoogle = checker(shape, rules);
