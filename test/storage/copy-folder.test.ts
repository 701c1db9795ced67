import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { makeCopyFolder, removeCopyFolder, removeLeftCopies } from "../../storage/legacy/copy-folder.ts";
import { directoryWith } from "../src/config/support.ts";

it("removes a copy before a signal ends the process", () => {
  const dir = directoryWith({});
  const folder = makeCopyFolder(dir);
  const kill = vi.spyOn(process, "kill").mockReturnValue(true);
  onTestFinished(() => {
    kill.mockRestore();
    removeCopyFolder(folder);
  });
  process.emit("SIGHUP", "SIGHUP");
  expect([readdirSync(dir), kill.mock.calls]).toEqual([[], [[process.pid, "SIGHUP"]]]);
});

it("removes the copies of killed processes, and under the lock those of any other", () => {
  const dir = directoryWith({});
  const names = [process.ppid, process.pid, 2 ** 30].map((pid) => `chartroom-import-${pid}-abcdef`);
  for (const name of names) mkdirSync(join(dir, name));
  removeLeftCopies(dir);
  expect(readdirSync(dir)).toEqual([names[0]]);
  removeLeftCopies(dir, { isLocked: true });
  expect(readdirSync(dir)).toEqual([]);
});
