import type { Entry } from "../../../channels/manual.ts";

/**
 * The descriptions stay out of the zod schemas, so that the gateway never loads them. After adding a key to a schema,
 * describe it in a section and run `npm run reference`.
 */
export interface Section {
  title: string;
  /** What the path of each key starts with. In a path, `*` is any name in a map and `[]` any entry of a list. */
  prefix: string;
  intro?: string;
  keys: Record<string, Entry>;
}
