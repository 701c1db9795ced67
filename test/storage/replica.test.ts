import { dirname } from "node:path";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { AgentStore } from "../../storage/agent/store.ts";
import { emptyOldCopy } from "../../storage/moving.ts";
import { OWNED_ROWS } from "../../storage/owners.ts";
import { Copy } from "../../storage/replica/copy.ts";
import { nameOfRow, tablesOf } from "../../storage/replica/tables.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { createPages, openCopy, writerOf } from "../support/copies.ts";
import { scratchDir } from "../support/scratch.ts";

const say = ({ db, transcript }, text, key = "a") =>
  transcript.append(key, { id: db.lastId("transcript") + 1, at: 1, turn: null, entry: { role: "notice", text } });
const texts = ({ transcript }, key = "a") => transcript.from(key, 0).map(({ entry }) => entry.text);
const rowsOf = ({ db }) => db.all("SELECT * FROM transcript WHERE session_key = 'a' ORDER BY id");
const TURN = "x".repeat(3000);

/** Each copy fills these from the messages that it is given. */
const DERIVED = ["senders", "overheard"];

it("shares and imports every table, but for those of the files, which travel in their entries, and a stranger's", () => {
  const sql =
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'replica_*'";
  const stores = [openCopy(), new SharedStore(scratchDir())];
  const names = stores.flatMap(({ db }) => db.all(sql).map(({ name }) => name));
  stores[0].db.run("CREATE TABLE lost_and_found (c0)");
  const shared = stores.flatMap(({ db }) => [...tablesOf(db).keys()]);
  stores[1].db.close();
  expect(new Set(names)).toEqual(new Set([...shared, "wiped", "files", "entry_files", ...DERIVED]));
  expect(new Set(shared)).toEqual(new Set([...Object.keys(OWNED_ROWS), "jobs"]));
});

it("keeps each row in exactly one page, and brings a copy that lags by any amount to the same rows", async () => {
  const size = fc.oneof(
    { arbitrary: fc.constantFrom(10, 900, 3000), weight: 12 },
    { arbitrary: fc.constant(140_000), weight: 1 },
  );
  const change = fc.record({ kind: fc.constantFrom("add", "add", "add", "edit", "delete"), size, pick: fc.nat() });
  const step = fc.record({
    changes: fc.array(change, { maxLength: 4 }),
    isBusy: fc.boolean(),
    next: fc.nat(24).map((roll) => ["pull", "pull", "hand over"][roll]),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 60, maxLength: 150 }), async (steps) => {
    let [holder, other] = [openCopy(), openCopy()];
    const cluster = createPages();
    function apply({ kind, size, pick }) {
      const ids = holder.db.all("SELECT id FROM transcript").map(({ id }) => id);
      const [id, text] = [ids[pick % ids.length] ?? 0, `${pick}`.padEnd(size)];
      if (kind === "add") say(holder, text);
      else if (kind === "edit") holder.transcript.complete("a", id, { role: "notice", text });
      else holder.db.run("DELETE FROM transcript WHERE id = ?", id);
    }
    for (const { changes, isBusy, next } of [...steps, { changes: [], next: "pull" }]) {
      cluster.commit(holder, () => changes.forEach(apply), isBusy);
      if (!next) continue;
      holder.copy.confirm(-1);
      expect(await cluster.pull(other)).not.toBe(false);
      expect(JSON.stringify(rowsOf(other)) === JSON.stringify(rowsOf(holder))).toBe(true);
      if (next === "hand over") [holder, other] = [other, holder];
    }
    const stored = [...cluster.pages.values()].flatMap((page) => JSON.parse(page).rows.map(({ key }) => key[0]));
    expect(stored.sort((a, b) => a - b)).toEqual(rowsOf(holder).map(({ id }) => id));
  });
  await fc.assert(property, { seed: 1, numRuns: 12 });
});

it("writes no more for a turn of a long session than of a short one, and keeps it in few pages", async () => {
  const [holder, other, cluster] = [openCopy(), openCopy(), createPages()];
  const bytesOf = (turns) =>
    Array.from({ length: turns }, () => cluster.commit(holder, () => say(holder, TURN))).reduce((a, b) => a + b);
  const short = bytesOf(51);
  bytesOf(510);
  expect(bytesOf(51)).toBeLessThan(short * 1.05);
  expect(await cluster.pull(other)).toBeLessThan(612 / 16);
  bytesOf(1);
  expect([await cluster.pull(other), await cluster.pull(other), texts(other).length]).toEqual([1, 0, 613]);
});

it("does not take pages of two versions for one", async () => {
  const [holder, other, cluster] = [openCopy(), openCopy(), createPages()];
  for (const number of [1, 2]) cluster.commit(holder, () => say(holder, number + TURN));
  const rewrite = () => cluster.commit(holder, () => holder.db.run("DELETE FROM transcript WHERE id = 2"));
  expect(await cluster.pull(other, rewrite)).toBe(false);
  await cluster.pull(other);
  expect(texts(other)).toEqual([1 + TURN]);
});

it("drops what a gateway decided and never stored, and leaves its other sessions", async () => {
  const [holder, cluster] = [openCopy(), createPages()];
  cluster.commit(holder, () => say(holder, "stored"));
  holder.copy.setMark("a", { ...holder.copy.mark("a"), epoch: 7 });
  holder.copy.writing(writerOf("a"), () => say(holder, "never stored"));
  holder.copy.writing(writerOf("b"), () => say(holder, "another's", "b"));
  await cluster.pull(holder);
  expect([texts(holder), texts(holder, "b")]).toEqual([["stored"], ["another's"]]);
});

it.each(["REPLACE", "IGNORE", "ABORT"])("keeps a row in its page when it is written with OR %s", async (conflict) => {
  const [holder, other, cluster] = [openCopy(), openCopy(), createPages()];
  cluster.commit(holder, () => say(holder, TURN));
  cluster.commit(holder, () => holder.db.run(`UPDATE OR ${conflict} transcript SET at = 2`));
  await cluster.pull(other);
  expect([rowsOf(other).map(({ at }) => at), holder.copy.keysIn("a", 0)]).toEqual([[2], []]);
});

it("names a row in one way, whatever its key holds", () => {
  const [holder, cluster] = [openCopy(), createPages()];
  const source = 'a\u0001\u007f"\\/\u2028🙂';
  cluster.commit(holder, () => holder.history.add(source, 1));
  expect(holder.copy.keysIn("a", 0).map(nameOfRow)).toEqual([JSON.stringify(["pending_history", source, 1])]);
  cluster.commit(holder, () => holder.history.remove(source, 1));
  expect(holder.copy.keysIn("a", 0)).toEqual([]);
});

it.each([
  ["was started on by mistake", "", 1],
  ["has copied into", "INSERT INTO replica_marks VALUES ('a')", 0],
])("has all rows after the next pull, in a copy that a gateway of format 1 %s", async (_, sql, kept) => {
  const [holder, other, cluster] = [openCopy(), openCopy(), createPages()];
  cluster.commit(holder, () => say(holder, TURN));
  await cluster.pull(other);
  const { db } = new AgentStore(dirname(other.db.file) + "/../../..", "main");
  onTestFinished(() => db.close());
  db.run("CREATE TABLE replica_marks (scope TEXT)");
  if (sql) db.run(sql);
  emptyOldCopy(db);
  expect(texts(other)).toHaveLength(kept);
  await cluster.pull({ copy: new Copy(db) });
  expect(texts(other)).toEqual([TURN]);
});
