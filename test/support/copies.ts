import { onTestFinished } from "vitest";
import { AgentStore } from "../../storage/agent/store.ts";
import { Copy } from "../../storage/replica/copy.ts";
import { pack } from "../../storage/replica/pack.ts";
import { BLANK, HEAD } from "../../storage/replica/pages.ts";
import { pagesLacking, unpack } from "../../storage/replica/unpack.ts";
import { scratchDir } from "./scratch.ts";

/** Every row that is written is the scope's, and `touched` gets its page. */
export const writerOf = (scope, touched = new Set()) => ({
  scopeOf: () => scope,
  touch: (_, page) => void touched.add(page),
});

export function openCopy() {
  const store = new AgentStore(scratchDir(), "main");
  onTestFinished(() => store.db.close());
  return Object.assign(store, { copy: new Copy(store.db) });
}

/** One scope's pages as a cluster has them, with no Restate. */
export function createPages(scope = "a") {
  const pages = new Map();
  let version = 0;
  const read = (number) => JSON.parse(pages.get(number) ?? "null");
  return {
    pages,
    /** Stores what `work` writes. Returns the bytes that this took. */
    commit({ copy }, work, isBusy = false) {
      const touched = new Set();
      copy.writing(writerOf(scope, touched), work);
      const written = [...pack(copy, scope, touched, ++version, isBusy)];
      for (const [number, page] of written) {
        if (page) pages.set(number, JSON.stringify(page));
        else pages.delete(number);
      }
      return JSON.stringify(written).length;
    },
    /** Returns how many pages it read beside the head, or false if it has to be done again. */
    async pull({ copy }, afterHead = () => {}) {
      const head = read(HEAD) ?? { ...BLANK, rows: [] };
      afterHead();
      const load = { scope, head, pages: pagesLacking(copy, scope, head), epoch: null };
      const next = load.pages.values();
      return (await unpack(copy, load, async () => read(next.next().value))) && load.pages.length;
    },
  };
}
