import { type Copy, IN_DOUBT, LAST_PAGE } from "./copy.ts";
import { BLANK, HEAD, type Head, type Page } from "./pages.ts";
import { nameOfRow, type RowChange } from "./tables.ts";

export interface Unpacking {
  scope: string;
  head: Head;
  /** What `pagesLacking` has returned. */
  pages: number[];
  /** With one, the scope is held from now on. */
  epoch: number | null;
  /** Its rows need not agree with each other, so a page may be newer than the head. The next pull reads that again. */
  isLoose?: boolean;
  /** If it is given, it gets each row that is written, as it was before. */
  replaced?: RowChange[];
}

/** The pages beside the head that the copy lacks. It lacks all, unless the head still says what has changed since. */
export function pagesLacking(copy: Copy, scope: string, head: Head): number[] {
  const { layout, epoch } = copy.mark(scope);
  if (epoch !== null || layout.version < head.since || layout.version > head.version)
    return Array.from({ length: head.pages }, (_, index) => index + 1);
  return head.changed.flatMap(([page, at]) => (at > layout.version ? page : []));
}

/**
 * Brings the copy of a scope up to a head. It takes those pages from `next` one by one, since all might not fit in
 * memory. Returns false if the scope's holder has rewritten one since the head was read, or for a loose
 * scope, has merged one into another.
 */
export async function unpack(copy: Copy, unpacking: Unpacking, next: () => Promise<Page | null>): Promise<boolean> {
  const { scope, head, pages, epoch, isLoose, replaced } = unpacking;
  const { rows: _rows, ...layout } = head;
  const seen = new Set<string>();
  const write = (number: number, { rows }: Page): void => {
    for (const row of rows) seen.add(nameOfRow(row));
    replaced?.push(...rows.map((row) => copy.read(row)));
    copy.write(scope, rows, number);
    copy.setMark(scope, { layout: BLANK, epoch: IN_DOUBT });
  };
  let isWhole = true;
  for (const number of pages) {
    const page = await next();
    if (!page || (page.version > head.version && !isLoose)) isWhole = false;
    else copy.db.atomically(() => write(number, page));
  }
  // A loose scope keeps what it has got, so that the next try reads only what has changed.
  if (!isWhole && !isLoose) return false;
  copy.db.atomically(() => {
    write(HEAD, head);
    const rewritten = [HEAD, ...pages].flatMap((page) => copy.keysIn(scope, page));
    const old = [...rewritten, ...copy.keysIn(scope, head.pages + 1, LAST_PAGE)];
    const gone = old.filter((row) => !seen.has(nameOfRow(row)));
    copy.write(scope, gone);
    copy.setMark(scope, { layout, epoch });
  });
  return isWhole;
}
