import type { RowChange } from "./tables.ts";

// A cluster stores a scope as pages of rows. Each row is in one page, so a row that is deleted is gone from there too.

/** Page 0 is the head. It has the session's own row and the newest others, so most commits write no other page. */
export const HEAD = 0;

export interface Page {
  /** The commit that wrote it. It comes first, where Restate's SQL can find it. */
  version: number;
  rows: RowChange[];
}

/** What the head says of the other pages. */
export interface Layout {
  version: number;
  pages: number;
  /** The pages up to this one are large, and will not be merged. */
  merged: number;
  /** Each page that was written after the version `since`, with its version. */
  changed: [page: number, version: number][];
  since: number;
}

export type Head = Layout & Page;

export const BLANK: Layout = { version: 0, pages: 0, merged: 0, changed: [], since: 0 };
export const PAGE_BYTES = 128 * 1024;

export const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Groups items in order, up to `bytes` in each group. A larger item is alone in its group. */
export function* inGroups<Item>(
  items: Iterable<Item>,
  bytes: number,
  measure: (item: Item) => number = sizeOf,
): Generator<Item[], undefined> {
  let group: Item[] = [];
  let total = 0;
  for (const item of items) {
    const size = measure(item);
    if (group.length > 0 && total + size > bytes) {
      yield group;
      [group, total] = [[], 0];
    }
    group.push(item);
    total += size;
  }
  if (group.length > 0) yield group;
}
