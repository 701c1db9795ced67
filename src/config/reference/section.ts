/**
 * What a key means and what holds when it is unset, each without a full stop. With `like`, the keys below it (or
 * below each of its entries) are described below that other key.
 */
export type Entry = readonly [meaning: string, unset?: string] | { meaning: string; unset?: string; like: string };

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
