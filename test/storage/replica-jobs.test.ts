import fc from "fast-check";
import { expect, it } from "vitest";
import { AgentStore } from "../../storage/agent/store.ts";
import { checkMayJoin } from "../../storage/moving.ts";
import { HEAD } from "../../storage/replica/pages.ts";
import { pagesLacking, unpack } from "../../storage/replica/unpack.ts";
import { createPages, openCopy } from "../support/copies.ts";
import { scratchDir } from "../support/scratch.ts";

const save = ({ jobs }, id, size) =>
  jobs.save({ id, sessionKey: "a", name: "", message: id.padEnd(size), schedule: { kind: "at" }, nextAt: 1 });
const rowsOf = ({ db }) => db.all("SELECT id, length(content) AS size FROM jobs ORDER BY id");

it("has a directory imported before it joins a cluster, though it holds nothing but a job", () => {
  const stateDir = scratchDir();
  const store = new AgentStore(stateDir, "main");
  save(store, "only", 10);
  store.db.close();
  expect(() => checkMayJoin(stateDir)).toThrow("cluster import");
});

it("makes a copy exact again after loose pulls between whose pages the jobs changed", async () => {
  const change = fc.record({
    kind: fc.constantFrom("add", "add", "edit", "remove"),
    size: fc.constantFrom(10, 2500, 2500, 2500, 70_000),
    pick: fc.nat(),
  });
  const pull = fc.array(fc.array(change, { maxLength: 8 }), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(fc.array(pull, { minLength: 12, maxLength: 20 }), async (pulls) => {
    const [holder, other, cluster] = [openCopy(), openCopy(), createPages()];
    const read = (number) => JSON.parse(cluster.pages.get(number) ?? "null");
    let count = 0;
    function apply({ kind, size, pick }) {
      const id = kind === "add" ? `${count++}` : `${pick % (count + 1)}`;
      cluster.commit(holder, () => (kind === "remove" ? holder.jobs.remove("a", id) : save(holder, id, size)));
    }
    cluster.commit(holder, () => {});
    for (const [nth, between] of pulls.entries()) {
      const head = read(HEAD);
      const pages = pagesLacking(other.copy, "a", head);
      const [numbers, changes] = [pages.values(), between.values()];
      await unpack(other.copy, { scope: "a", head, pages, epoch: null, isLoose: true }, async () => {
        changes.next().value?.forEach(apply);
        return read(numbers.next().value);
      });
      [...changes].flat().forEach(apply);
      if (nth % 3 < 2) continue;
      await cluster.pull(other);
      expect(rowsOf(other)).toEqual(rowsOf(holder));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 4 });
});

it("leaves no growing trail of empty pages behind jobs that come and go", async () => {
  const [holder, other, cluster] = [openCopy(), openCopy(), createPages()];
  for (let nth = 0; nth < 400; nth++) {
    cluster.commit(holder, () => save(holder, `${nth}`, 2500));
    cluster.commit(holder, () => holder.jobs.remove("a", `${nth - 3}`));
  }
  expect(await cluster.pull(other)).toBeLessThanOrEqual(16);
  expect(rowsOf(other)).toEqual(rowsOf(holder));
});
