import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { configJsonSchema } from "./json-schema.ts";
import { configReference } from "./markdown.ts";

/** The generated files, by their path in the project. */
export function referenceFiles(): [path: string, content: string][] {
  return [
    ["chartroom.schema.json", `${JSON.stringify(configJsonSchema(BUILT_IN_CHANNELS), null, 2)}\n`],
    ["docs/config-reference.md", configReference(BUILT_IN_CHANNELS)],
  ];
}
