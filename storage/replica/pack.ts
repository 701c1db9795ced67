import type { Copy } from "./copy.ts";
import { HEAD, type Head, inGroups, type Page, PAGE_BYTES, sizeOf } from "./pages.ts";
import type { RowChange } from "./tables.ts";

/** The head's other rows get a page of their own past this size. While the session is busy they are likely to change. */
const HEAD_BYTES = { busy: 32 * 1024, atRest: 2 * 1024 };
/** So many small pages become one, or a long session would be slow to read. */
const MERGED_AT = 16;
const SMALL_BYTES = 16 * 1024;
const CHANGES_KEPT = 16;

/** By number, with `null` for one that is gone. The head comes last, as it names the others. */
type Pages = Map<number, Page | Head | null>;

/** The pages that a commit has to write, for the rows that have changed in those `touched`. */
export function pack(copy: Copy, scope: string, touched: Set<number>, version: number, isBusy: boolean): Pages {
  const rowsIn = (first: number, last?: number): RowChange[] =>
    copy.place(
      scope,
      copy.keysIn(scope, first, last).map((key) => copy.read(key)),
    );
  const { layout: before, epoch } = copy.mark(scope);
  const layout = { ...before, version };
  const dirty = new Set(touched);
  dirty.delete(HEAD);

  let head = rowsIn(HEAD);
  const others = head.filter(({ table }) => table !== "sessions");
  if (sizeOf(others) > HEAD_BYTES[isBusy ? "busy" : "atRest"]) {
    head = head.filter(({ table }) => table === "sessions");
    if (layout.pages - layout.merged < MERGED_AT) layout.pages++;
    else {
      others.push(...rowsIn(layout.merged + 1, layout.pages));
      layout.pages = layout.merged + 1;
      // If most of their rows have gone, as jobs do, it is merged again. Otherwise empty pages would pile up.
      if (sizeOf(others) > SMALL_BYTES) layout.merged++;
    }
    copy.place(scope, others, layout.pages);
    dirty.add(layout.pages);
  }

  const pages: Pages = new Map();
  for (const page of [...dirty].filter((number) => number <= layout.pages)) {
    const [first = [], ...rest] = inGroups(rowsIn(page), PAGE_BYTES);
    pages.set(page, { version, rows: first });
    for (const rows of rest) pages.set(++layout.pages, { version, rows: copy.place(scope, rows, layout.pages) });
    if (rest.length > 0 || (first.length === 1 && sizeOf(first) > PAGE_BYTES)) layout.merged = layout.pages;
  }

  const earlier = layout.changed.filter(([page]) => page <= layout.pages && !pages.has(page));
  const changed = [...earlier, ...Array.from(pages.keys(), (page): [number, number] => [page, version])];
  layout.since = changed.at(-CHANGES_KEPT - 1)?.[1] ?? layout.since;
  layout.changed = changed.slice(-CHANGES_KEPT);
  copy.setMark(scope, { layout, epoch });
  for (let page = layout.pages + 1; page <= before.pages; page++) pages.set(page, null);
  return pages.set(HEAD, { ...layout, rows: head });
}
