import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { bytesIn, Files } from "../../storage/agent/files.ts";
import { agentSchema } from "../../storage/agent/schema.ts";
import { agentDatabaseFile, AgentStore } from "../../storage/agent/store.ts";
import { backUp, restoreBackup } from "../../storage/backup.ts";
import { Database } from "../../storage/database.ts";
import { createPages, openCopy } from "../support/copies.ts";

afterEach(() => vi.restoreAllMocks());

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "chartroom-files-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

function open(dir = scratch()) {
  const store = new AgentStore(dir, "main");
  onTestFinished(() => store.db.close());
  return store;
}

const image = (data) => ({ type: "image", data, mimeType: "image/png" });
const photo = (text) => ({ role: "user", content: [image(btoa(text))], said: [] });
const RESULT = {
  role: "toolResult",
  toolCallId: "c",
  toolName: "draw",
  content: [{ ...image(btoa("chart")), smallCopy: { data: btoa("small") } }],
  details: { data: "not a file" },
  isError: false,
  media: [{ kind: "audio", data: btoa("sound"), mimeType: "audio/ogg" }],
};

const add = ({ transcript }, id, entry, key = "a") => transcript.append(key, { id, at: 1, turn: null, entry });
const jsonOf = ({ transcript }, key = "a") => transcript.from(key, 0).map(({ entry }) => JSON.stringify(entry));
const rowsOf = (db) => db.all("SELECT entry FROM transcript ORDER BY id").map(({ entry }) => entry);
const filesOf = ({ db }) => db.all("SELECT bytes FROM files ORDER BY bytes").map(({ bytes }) => bytes.toString());

it("keeps an entry's files out of its row, and gives the entry back as it was", () => {
  const store = open();
  add(store, 1, RESULT);
  expect(filesOf(store)).toEqual(["chart", "small", "sound"]);
  expect(rowsOf(store.db)[0].match(/"data":"[^"]*"/g)).toEqual(['"data":"not a file"']);
  expect(jsonOf(store)).toEqual([JSON.stringify(RESULT)]);
});

it.each(["", "aGk", "aGVs\nbG8=", "_-_-", "data:image/png;base64,aGk=", "né"])("gives back the data %j", (data) => {
  const store = open();
  add(store, 1, { ...RESULT, content: [image(data)] });
  expect(store.transcript.get(1).entry.content).toEqual([image(data)]);
});

it("reads a file only when its data is asked for, and says if it is lost", () => {
  const store = open();
  add(store, 1, photo("pixels"));
  store.db.run("DELETE FROM files");
  const [part] = store.transcript.get(1).entry.content;
  expect(bytesIn(part)).toBe(6);
  expect(() => part.data).toThrow(`is not in ${store.db.file}`);
});

it("stores a file once, until its last entry is deleted", () => {
  const store = open();
  add(store, 1, photo("same"));
  add(store, 2, photo("same"), "b");
  expect(filesOf(store)).toEqual(["same"]);
  store.db.run("DELETE FROM transcript WHERE id = 1");
  expect(jsonOf(store, "b")).toEqual([JSON.stringify(photo("same"))]);
  store.db.run("DELETE FROM transcript");
  expect([filesOf(store), store.db.all("SELECT * FROM entry_files")]).toEqual([[], []]);
});

it("leaves no file of an entry that is completed twice, or that is another session's", () => {
  const store = open();
  add(store, 1, { role: "user", content: [], said: [] });
  for (const text of ["first", "second"]) store.transcript.complete("a", 1, photo(text));
  store.transcript.complete("b", 1, photo("stray"));
  expect(filesOf(store)).toEqual(["second"]);
});

it("comes back from a backup", async () => {
  const [dir, backup, restored] = [scratch(), scratch(), scratch()];
  add(open(dir), 1, RESULT);
  await backUp(dir, backup);
  await restoreBackup(backup, restored, false);
  expect(jsonOf(open(restored))).toEqual([JSON.stringify(RESULT)]);
});

describe("a database of format 1", () => {
  const FIRST = { ...agentSchema, migrations: agentSchema.migrations.slice(0, 1) };
  const ROWS = [photo("one"), { role: "notice", text: '"data":' }, RESULT, photo("one")].map((entry) =>
    JSON.stringify(entry),
  );

  function written(rows) {
    const dir = scratch();
    const db = new Database(agentDatabaseFile(dir, "main"), FIRST, "write");
    const sql = "INSERT INTO transcript (session_key, at, role, entry) VALUES ('a', 1, ?, ?)";
    for (const row of rows) db.run(sql, /"role":"(\w+)/.exec(row)[1], row);
    db.close();
    return dir;
  }

  it("has its files moved, and reads as before", () => {
    const store = open(written(ROWS));
    expect(filesOf(store)).toEqual(["chart", "one", "small", "sound"]);
    expect(rowsOf(store.db).join()).not.toContain(btoa("chart"));
    expect([jsonOf(store), store.db.get("PRAGMA user_version")]).toEqual([
      ROWS,
      { user_version: agentSchema.migrations.length },
    ]);
  });

  it("can be read before it is upgraded", () => {
    const store = new AgentStore(written(ROWS), "main", "read");
    expect([jsonOf(store), store.db.get("PRAGMA user_version")]).toEqual([ROWS, { user_version: 1 }]);
    store.db.close();
  });

  it("opens although a row is damaged", () => {
    const damaged = ROWS[2].slice(0, -20);
    const store = open(written([damaged, ROWS[0]]));
    expect([rowsOf(store.db)[0], filesOf(store)]).toEqual([damaged, ["one"]]);
  });

  it("is unchanged by a move that breaks off", () => {
    const dir = written(ROWS);
    const { moveOut } = Files.prototype;
    vi.spyOn(Files.prototype, "moveOut")
      .mockImplementationOnce(moveOut)
      .mockImplementationOnce(() => expect.unreachable("broken off"));
    expect(() => open(dir)).toThrow("broken off");
    const db = new Database(agentDatabaseFile(dir, "main"), FIRST, "read");
    expect(rowsOf(db)).toEqual(ROWS);
    db.close();
    expect(jsonOf(open(dir))).toEqual(ROWS);
  });
});

describe("a cluster's row", () => {
  it("holds its files, and each copy takes them out", async () => {
    const [here, there, cluster] = [openCopy(), openCopy(), createPages()];
    cluster.commit(here, () => add(here, 1, RESULT), true);
    expect(JSON.parse(cluster.pages.get(0)).rows.map(({ row }) => row.entry)).toEqual([JSON.stringify(RESULT)]);
    await cluster.pull(there);
    expect([filesOf(there), jsonOf(there)]).toEqual([["chart", "small", "sound"], [JSON.stringify(RESULT)]]);
  });

  it("leaves no file behind when it is replaced or gone", async () => {
    const [here, there, cluster] = [openCopy(), openCopy(), createPages()];
    cluster.commit(here, () => [1, 2].forEach((id) => add(here, id, photo(`old ${id}`))));
    await cluster.pull(there);
    cluster.commit(here, () => {
      here.transcript.complete("a", 1, photo("new"));
      here.db.run("DELETE FROM transcript WHERE id = 2");
    });
    await cluster.pull(there);
    expect(filesOf(there)).toEqual(["new"]);
  });
});
