import { blockOf, isBlock, listOf } from "../../../config/key-path.ts";
import { entriesIn, merged, type Schema, without } from "./schemas.ts";

/** The model still reads these, in the description. */
const DESCRIBED = ["format", "pattern", "default", "minLength", "maxLength", "minItems", "maxItems"];

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** The alternatives of a union, without the one that only allows null: leaving an argument out says as much. */
function alternativesOf(schema: Schema, values: unknown[]): Schema[] {
  const listed = [...listOf(schema.anyOf), ...listOf(schema.oneOf)].filter(isBlock);
  const types = schema.type === undefined ? [...new Set(values.map(typeOf))] : [schema.type].flat();
  const alternatives = listed.length > 0 ? listed : types.map((type) => ({ type }));
  return alternatives.filter(({ type }) => type !== "null");
}

function withoutAllOf(schema: Schema): Schema {
  const parts = listOf(schema.allOf).filter(isBlock).map(withoutAllOf);
  if (parts.length === 0) return schema;
  const joined = Object.assign({}, ...parts, without(schema, ["allOf"])) as Schema;
  if (!parts.some((part) => part.properties)) return joined;
  const { properties, required } = merged({ allOf: [schema, ...parts] }, blockOf);
  return { ...joined, properties, required };
}

function ofOneType(schema: Schema, type: unknown, values: unknown[]): Schema {
  const properties = entriesIn(schema.properties).map(([name, property]) => [name, simpleSchema(property)] as const);
  const required = listOf(schema.required).filter((name) => properties.some(([known]) => known === name));
  const words = values.filter((value) => typeof value === "string" && value !== "");
  switch (type) {
    case "object":
      return { type, properties: Object.fromEntries(properties), ...(required.length > 0 && { required }) };
    case "array":
      return { type, items: simpleSchema(schema.items) };
    case "string":
      return words.length > 0 ? { type, enum: words } : { type };
    default:
      return {
        type,
        ...(typeof schema.minimum === "number" && { minimum: schema.minimum }),
        ...(typeof schema.maximum === "number" && { maximum: schema.maximum }),
      };
  }
}

/**
 * A mended schema, with no references, in the keywords that Gemini, Ollama and grammar-based servers all take. Each
 * node has one type or is an `anyOf` of such nodes, and only strings have an `enum`.
 */
export function simpleSchema(node: unknown): Schema {
  const schema = withoutAllOf(blockOf(node));
  const values = "const" in schema ? [schema.const] : listOf(schema.enum);
  const notes = DESCRIBED.filter((key) => key in schema).map((key) => `${key}: ${JSON.stringify(schema[key])}`);
  if (values.some((value) => typeof value !== "string" || value === ""))
    notes.push(`one of: ${JSON.stringify(values)}`);
  const shared = without(schema, ["anyOf", "oneOf", "description", ...DESCRIBED]);
  const isUnion = "anyOf" in schema || "oneOf" in schema;
  const choices = alternativesOf(schema, values).flatMap((choice): unknown[] => {
    const simple = isUnion ? simpleSchema({ ...shared, ...choice }) : ofOneType(schema, choice.type, values);
    return simple.anyOf ? listOf(simple.anyOf) : [simple];
  });
  const [only = ofOneType(schema, schema.properties ? "object" : schema.items ? "array" : "string", values)] = choices;
  const own = typeof schema.description === "string" ? schema.description : "";
  const description = notes.length > 0 ? `${own} (${notes.join(", ")})`.trim() : own;
  return { ...(choices.length > 1 ? { anyOf: choices } : blockOf(only)), ...(description && { description }) };
}
