import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs, { existsSync, readdirSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { createServer } from "node:net";
import { join, relative } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { backUp, restoreBackup } from "../../storage/backup.ts";
import { OPEN_FILES } from "../../storage/open-files.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { leavesOf, zeroPage } from "../support/pages.ts";
import { scratchDir } from "../support/scratch.ts";

/** The path of each file or directory that is synced from now on. */
function watchSyncs() {
  const synced = [];
  const open = vi.spyOn(fs, "openSync");
  const sync = vi.spyOn(fs, "fsyncSync").mockImplementation(() => void synced.push(open.mock.lastCall[0]));
  syncBuiltinESMExports();
  onTestFinished(() => {
    for (const spy of [open, sync]) spy.mockRestore();
    syncBuiltinESMExports();
  });
  return synced;
}

function setUp() {
  const root = scratchDir();
  const state = join(root, "state");
  const { db } = new SharedStore(state);
  db.close();
  writeFileSync(join(state, "notes"), "kept");
  return { root, state, file: db.file, to: join(root, "backups", "monday") };
}

it("asks macOS to flush the drive's cache, for commits and checkpoints", () => {
  const { db } = new SharedStore(scratchDir());
  onTestFinished(() => db.close());
  expect([db.get("PRAGMA fullfsync"), db.get("PRAGMA checkpoint_fullfsync")]).toEqual([
    { fullfsync: 1 },
    { checkpoint_fullfsync: 1 },
  ]);
});

it("syncs the files of a backup and of a restore, and then their new names", async () => {
  const { root, state, to } = setUp();
  const synced = watchSyncs();
  const taken = () => synced.splice(0).map((path) => relative(root, path).replace(/(partial|restoring)-\w+/, "$1"));
  await backUp(state, to);
  const draft = ["/chartroom-backup.json", "/chartroom.sqlite", "/notes", ""].map(
    (name) => `backups/monday.partial${name}`,
  );
  expect(taken()).toEqual([...draft, "backups", ""]);
  await restoreBackup(to, join(root, "new"), false);
  expect(taken()).toEqual(["new/restoring/chartroom.sqlite", "new/restoring/notes", "new/restoring", "new", ""]);
});

it("leaves out a socket and a FIFO", async () => {
  const { state, to } = setUp();
  const server = createServer().listen(join(state, "s"));
  onTestFinished(() => void server.close());
  await once(server, "listening");
  execFileSync("mkfifo", [join(state, "fifo")]);
  await backUp(state, to);
  expect(readdirSync(to)).toEqual(["chartroom-backup.json", "chartroom.sqlite", "notes"]);
});

it("is not put off by the list of files that a killed gateway left", async () => {
  const { state, to } = setUp();
  writeFileSync(join(state, OPEN_FILES), JSON.stringify([["chartroom.sqlite-wal", "1"]]));
  expect(await backUp(state, to)).toMatchObject({ databases: ["chartroom.sqlite"] });
});

it("makes none of a damaged database, and names it", async () => {
  const { state, file, to } = setUp();
  zeroPage(file, leavesOf(file, "cursors")[0]);
  await expect(backUp(state, to)).rejects.toThrow(`${file} is damaged`);
  expect(existsSync(to)).toBe(false);
});
