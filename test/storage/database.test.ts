import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Sqlite } from "../../storage/sqlite.ts";
import { Database } from "../../storage/database.ts";

const FIRST = "CREATE TABLE notes (text TEXT)";
const SECOND = "ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 5";

function scratchFile() {
  const dir = mkdtempSync(join(tmpdir(), "chartroom-db-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return join(dir, "test.sqlite");
}

function using(file, migrations, use = () => {}, access = "write") {
  const db = new Database(file, { applicationId: 7, migrations }, access);
  try {
    return use(db);
  } finally {
    db.close();
  }
}

it("syncs every commit to a write-ahead log, on each open", () => {
  const file = scratchFile();
  const modes = (db) => ({ ...db.get("PRAGMA journal_mode"), ...db.get("PRAGMA synchronous") });
  expect([using(file, [FIRST], modes), using(file, [FIRST], modes)]).toEqual(
    Array(2).fill({ journal_mode: "wal", synchronous: 2 }),
  );
});

it("runs each migration once and keeps the rows", () => {
  const file = scratchFile();
  using(file, [FIRST], (db) => db.run("INSERT INTO notes VALUES ('kept')"));
  using(file, [FIRST, SECOND]);
  expect(using(file, [FIRST, SECOND], (db) => db.all("SELECT * FROM notes"))).toEqual([{ text: "kept", stars: 5 }]);
});

it("is left at its old version by a migration that fails", () => {
  const file = scratchFile();
  using(file, [FIRST]);
  expect(() => using(file, [FIRST, SECOND, "NONSENSE"])).toThrow(`Cannot open ${file}`);
  expect(using(file, [FIRST], (db) => db.all("SELECT name FROM pragma_table_info('notes')"))).toEqual([
    { name: "text" },
  ]);
});

it.each([
  [
    "another program's database",
    (file) => new Sqlite(file).exec("CREATE TABLE theirs (x)").close(),
    "not created by Chartroom",
  ],
  ["a newer format", (file) => using(file, [FIRST, SECOND]), "newer Chartroom"],
  [
    "something that is no database",
    (file) => writeFileSync(file, "a shopping list, long enough for a header"),
    "not a database",
  ],
])("refuses %s, and leaves it as it was", (_, create, problem) => {
  const file = scratchFile();
  create(file);
  const before = readFileSync(file);
  expect(() => using(file, [FIRST])).toThrow(problem);
  expect(readFileSync(file).equals(before)).toBe(true);
});

it("does not migrate for a reader", () => {
  const file = scratchFile();
  using(file, [FIRST]);
  expect(() => using(file, [FIRST, SECOND], undefined, "read")).toThrow("start the gateway once");
});

it("undoes a nested failure and keeps the work around it", () => {
  const texts = using(scratchFile(), [FIRST], (db) => {
    const add = (text) => db.run("INSERT INTO notes VALUES (?)", text);
    db.atomically(() => {
      add("outer");
      expect(() => db.atomically(() => (add("inner"), db.run("NONSENSE")))).toThrow("syntax error");
    });
    return db.all("SELECT text FROM notes");
  });
  expect(texts).toEqual([{ text: "outer" }]);
});
