import { oncePer } from "../../../config/setting.ts";
import { messageOf } from "../../../errors.ts";
import type { ToolSpec } from "../../tools/tool.ts";
import type { Facts } from "../facts/facts.ts";
import { entriesIn, mendedSchema, type Schema } from "./schemas.ts";
import { simpleSchema } from "./simple-schema.ts";

/** A tool as the model knows it. */
export interface ShapedTool extends ToolSpec {
  /** The name that the gateway knows it by. */
  ownName: string;
}

// A tool's schema is the same object from turn to turn.
const inFull = oncePer((schema: Schema) => wellFormed(mendedSchema(schema, true)));
const simplified = oncePer((schema: Schema) => wellFormed(simpleSchema(mendedSchema(schema, false))));

/** A name that every provider accepts. A model can also make up one that its own provider would refuse to be sent. */
export function safeToolName(name: string): string {
  return name
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![A-Za-z_])/, "_")
    .slice(0, 64);
}

function wellFormed(schema: Schema): Schema {
  return JSON.parse(JSON.stringify(schema), (_key, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value,
  ) as Schema;
}

function schemaFor(original: Schema, { simpleSchemas, argumentName }: Facts): Schema {
  const schema = simpleSchemas ? simplified(original) : inFull(original);
  const odd = argumentName && entriesIn(schema.properties).find(([name]) => !argumentName.test(name));
  if (odd) throw new Error(`the API allows no argument named ${JSON.stringify(odd[0])}`);
  return schema;
}

/** The tools that the model can be offered. One that would have the request refused is left out, with a warning. */
export function shapeTools(tools: readonly ToolSpec[], facts: Facts, warn: (warning: string) => void): ShapedTool[] {
  if (!facts.tools) {
    if (tools.length > 0) warn("it does not support tools, so it answers without them");
    return [];
  }
  const shaped = new Map<string, ShapedTool>();
  for (const { name: ownName, description, inputSchema } of tools) {
    const name = safeToolName(ownName);
    if (facts.refusedTools.includes(name)) continue;
    try {
      if (shaped.has(name)) throw new Error(`another tool is also called ${name}`);
      if (shaped.size >= facts.mostTools) throw new Error(`the API takes no more than ${facts.mostTools} tools`);
      const schema = schemaFor(inputSchema, facts);
      shaped.set(name, { name, ownName, description: description.toWellFormed(), inputSchema: schema });
    } catch (error) {
      warn(`the tool ${ownName} is left out, because ${messageOf(error)}`);
    }
  }
  return [...shaped.values()];
}
