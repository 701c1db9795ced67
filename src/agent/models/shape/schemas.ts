import { blockOf, isBlock, listOf, valueAt } from "../../../config/key-path.ts";

export type Schema = Record<string, unknown>;

const TYPES = new Set(["string", "number", "integer", "boolean", "array", "object", "null"]);
const UNIONS = ["anyOf", "oneOf"];
const LISTS = [...UNIONS, "allOf", "prefixItems"];
const MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SINGLES = ["items", "not", "if", "then", "else", "contains", "propertyNames"];
/** These name a draft or move the base of references, and no model needs either. */
const DROPPED = ["$schema", "$id", "id", "$comment", "additionalItems"];
const NOT_AT_ROOT = [...UNIONS, "allOf", "enum", "const", "not"];
const DEFINITION = /^#\/(?:\$defs|definitions)\/[\w.-]+$/;
/** References that use each other can double in size at each level when they are written out. */
const MOST_NODES = 20_000;

export const entriesIn = (value: unknown): [string, unknown][] => Object.entries(blockOf(value));

export function without(schema: Schema, keywords: readonly string[]): Schema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)));
}

function resolve(root: Schema, ref: string): Schema {
  const steps = ref.split("/").slice(1);
  const path = steps.map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  const node = ref === "#" || ref.startsWith("#/") ? valueAt(root, path) : undefined;
  if (node === undefined) throw new Error(`its schema refers to ${JSON.stringify(ref)}, which is not in it`);
  return blockOf(node);
}

/** One object with the properties of all the alternatives. Only what each of them requires is required. */
export function merged(schema: Schema, expand: (part: unknown) => Schema): Schema {
  const all = [schema, ...listOf(schema.allOf).map(expand)];
  const unions = UNIONS.map((keyword) => listOf(schema[keyword]).map(expand));
  const choices = new Map<string, Map<string, unknown>>();
  for (const [name, property] of [...all, ...unions.flat()].flatMap((part) => entriesIn(part.properties))) {
    choices.set(name, (choices.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(property), property));
  }
  const properties = [...choices].map(([name, byText]) => {
    const distinct = [...byText.values()];
    return [name, distinct.length === 1 ? distinct[0] : { anyOf: distinct }];
  });
  const required = new Set([
    ...all.flatMap((part) => listOf(part.required)),
    ...unions.flatMap((parts) =>
      listOf(parts[0]?.required).filter((name) => parts.every((part) => listOf(part.required).includes(name))),
    ),
  ]);
  return {
    ...without(schema, NOT_AT_ROOT),
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.size > 0 && { required: [...required] }),
  };
}

function flatRoot(root: Schema, node: unknown, trail: readonly string[]): Schema {
  if (!isBlock(node)) return {};
  const { $ref, ...rest } = node;
  if (typeof $ref !== "string") return merged(node, (part) => flatRoot(root, part, trail));
  return trail.includes($ref) ? {} : flatRoot(root, { ...resolve(root, $ref), ...rest }, [...trail, $ref]);
}

/** Rewrites what older drafts and careless generators write as draft 2020-12 has it. */
function modernised(node: Schema): Schema {
  const schema = Object.fromEntries(
    Object.entries(without(node, DROPPED)).filter(([key, value]) => value !== null || key === "const"),
  );
  const types = [...new Set([schema.type].flat())].filter((type) => typeof type === "string" && TYPES.has(type));
  schema.type = types.length > 1 ? types : types[0];
  if (Array.isArray(schema.items)) schema.items = { anyOf: schema.items };
  if (types.includes("array")) schema.items ??= {};
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" })) {
    if (typeof schema[flag] === "boolean") schema[flag] = schema[flag] ? schema[bound] : undefined;
  }
  const marked = entriesIn(schema.properties).filter(([, value]) => isBlock(value) && value.required === true);
  const names = [...listOf(schema.required), ...marked.map(([name]) => name)];
  schema.required = [...new Set(names.filter((name) => typeof name === "string"))];
  const isEmptyList = (key: string): boolean =>
    [...LISTS, "enum", "required"].includes(key) && listOf(schema[key]).length === 0;
  return Object.fromEntries(Object.entries(schema).filter(([key, value]) => value !== undefined && !isEmptyList(key)));
}

/**
 * A tool's schema as a valid, plain object at the root. References to definitions stay if `keepsDefinitions`, and any
 * other is written out. Throws if the schema cannot be mended.
 */
export function mendedSchema(root: Schema, keepsDefinitions: boolean): Schema {
  let nodes = 0;
  const mend = (node: unknown, trail: readonly string[]): Schema => {
    if (++nodes > MOST_NODES) throw new Error("its schema is too large once its references are written out");
    if (!isBlock(node)) return {};
    const { $ref, ...rest } = node;
    if (typeof $ref === "string") {
      const target = resolve(root, $ref);
      if (trail.includes($ref)) return modernised({ type: target.type, description: rest.description });
      if (!keepsDefinitions || !DEFINITION.test($ref)) return mend({ ...target, ...rest }, [...trail, $ref]);
    }
    const schema = modernised(keepsDefinitions ? node : without(node, ["$defs", "definitions"]));
    const inner = (child: unknown): Schema => mend(child, trail);
    for (const [key, value] of Object.entries(schema)) {
      if (LISTS.includes(key)) schema[key] = listOf(value).map(inner);
      else if (SINGLES.includes(key) || (key === "additionalProperties" && value !== false && value !== true)) {
        schema[key] = inner(value);
      } else if (MAPS.includes(key)) {
        schema[key] = Object.fromEntries(entriesIn(value).map(([name, child]) => [name, inner(child)]));
      }
    }
    return schema;
  };
  const flat = merged(flatRoot(root, root, []), () => ({}));
  return mend(flat, ["#"]);
}
