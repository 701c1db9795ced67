import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { isLargerThan } from "../../src/cluster/protocol.ts";
import { MAX_GATEWAYS, RowIds } from "../../src/cluster/row-ids.ts";
import { AgentStore } from "../../storage/agent/store.ts";
import { Copy, nameOfRow } from "../../storage/replica/copy.ts";
import { FILE_TABLES, OWNED_ROWS, tablesOf } from "../../storage/replica/tables.ts";
import { SharedStore } from "../../storage/shared/store.ts";

function open() {
  const dir = mkdtempSync(join(tmpdir(), "chartroom-replica-"));
  const stores = [new AgentStore(dir, "main"), new SharedStore(dir)];
  onTestFinished(() => {
    for (const { db } of stores) db.close();
    rmSync(dir, { recursive: true });
  });
  return stores;
}

const say = ({ db, transcript }, key, text) =>
  transcript.append(key, { id: db.lastId("transcript") + 1, at: 1, turn: null, entry: { role: "notice", text } });
const texts = ({ transcript }, key) => transcript.from(key, 0).map(({ entry }) => entry.text);

it("shares every table with a cluster", () => {
  const sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'";
  const names = open().flatMap(({ db }) => db.all(sql).map(({ name }) => name));
  expect(new Set(names)).toEqual(new Set([...Object.keys(OWNED_ROWS), ...FILE_TABLES]));
});

it("carries what a transaction changed to another copy", () => {
  const [[here], [there]] = [open(), open()];
  const [source, target] = [new Copy(here.db), new Copy(there.db)];
  const rows = source.wouldChange(() => {
    say(here, "a", "kept");
    here.history.add("room", 1);
  });
  expect(texts(here, "a")).toEqual([]);
  for (const copy of [source, target]) copy.write(rows);
  const differences = target.write(source.wouldChange(() => here.history.remove("room", 1)));
  expect(differences).toEqual([
    { table: "pending_history", key: ["room", 1], row: null, before: { source: "room", message_id: 1 } },
  ]);
  expect(texts(there, "a")).toEqual(["kept"]);
});

it("replaces one session's rows, however many, and leaves the others'", () => {
  const [store] = open();
  const copy = new Copy(store.db);
  store.db.atomically(() => Array.from({ length: 450 }, (_, index) => say(store, index === 7 ? "b" : "a", `${index}`)));
  const rows = [...tablesOf(store.db).get("transcript").ownedBy("a")];
  copy.replace("a", new Map(rows.slice(-2).map((change) => [nameOfRow(change), change])));
  expect([rows.length, texts(store, "a"), texts(store, "b")]).toEqual([449, ["448", "449"], ["7"]]);
});

it("makes row IDs that differ between gateways, and go on from those of a clock that is ahead", () => {
  const now = Date.UTC(2094, 0, 1);
  const [ahead, behind] = [new RowIds(MAX_GATEWAYS - 1, { now: () => now }), new RowIds(0, { now: () => now - 5000 })];
  const ids = [ahead.next(), ahead.next()];
  behind.stayAbove(ids[1]);
  ids.push(behind.next(), ahead.next());
  expect(ids.every((id, index) => Number.isSafeInteger(id) && id > (ids[index - 1] ?? 0))).toBe(true);
});

it("finds a job too large for a cluster without reading all of its files", () => {
  let reads = 0;
  const file = Object.defineProperty({}, "data", { enumerable: true, get: () => (reads++, "A".repeat(40)) });
  expect([isLargerThan(100, Array(50).fill(file)), reads]).toEqual([true, 3]);
  expect([6, 5].map((limit) => isLargerThan(limit, ["é"]))).toEqual([false, true]);
});
