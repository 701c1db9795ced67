import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isSharedPending } from "../../../../src/legacy/shared/pending.ts";
import { job, sharedState } from "./support.ts";

const APPROVALS = "credentials/telegram-default-allowFrom.json";
const offset = (lastUpdateId) => JSON.stringify({ version: 3, lastUpdateId, botId: "70" });
const files = {
  [APPROVALS]: '{"allowFrom":["1"]}',
  "cron/jobs.json": JSON.stringify({ jobs: [job("left"), job("moved", { name: "stale" })] }),
  "telegram/update-offset-default.json": offset(10),
};
const rows = { plugin_state_entries: [["telegram.update-offsets", "default", offset(41), Date.now()]] };
const cursorOf = (state) => state.shared(({ cursors }) => cursors.get("telegram", "default"));

test.each([15, 16, 17])("schema %i is read, and the files that it replaced are not", async (version) => {
  const state = sharedState({ version, paired: [["telegram", "2"]], jobs: [job("moved")] }, { files });
  expect(await state.step()).toMatchObject({ errors: [], files: [expect.stringMatching(/openclaw.sqlite$/)] });
  expect([state.paired(), Object.keys(state.jobs())]).toEqual([["telegram/default/2"], ["moved"]]);
});

test("beside the early database, pairing comes from the files, and so do the jobs that it lacks", async () => {
  const state = sharedState({ version: 1, jobs: [job("moved")], rows }, { files });
  expect((await state.step()).errors).toEqual([]);
  expect([state.paired(), Object.keys(state.jobs()).sort()]).toEqual([["telegram/default/1"], ["left", "moved"]]);
  expect(cursorOf(state)).toMatch(/\b42\b/);
  expect(isSharedPending(state.stateDir)).toBe(false);

  writeFileSync(join(state.stateDir, APPROVALS), '{"allowFrom":["1","3"]}');
  expect(isSharedPending(state.stateDir)).toBe(true);
});

test("an empty early database hides no file, and takes back no approval", async () => {
  const state = sharedState({ version: 1 }, { files });
  expect((await state.step()).errors).toEqual([]);
  expect(Object.keys(state.jobs()).sort()).toEqual(["left", "stale"]);
  expect(cursorOf(state)).toMatch(/\b11\b/);

  rmSync(join(state.stateDir, APPROVALS));
  await state.step();
  expect(state.paired()).toEqual(["telegram/default/1"]);
});

test("a schema between the known ones is refused, with the way to convert it", async () => {
  const { errors } = await sharedState({ version: 6 }).step();
  expect(errors).toEqual([expect.stringMatching(/version 6, .* run openclaw doctor --fix/)]);
});
