import { existsSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, it, vi } from "vitest";
import { saveToInbox } from "../../../src/agent/media/inbox.ts";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { startGateway } from "../../support/harness.ts";
import { inRoom } from "../../support/messages.ts";
import { heard } from "../../support/scripted-model.ts";

const HOUR_MS = 60 * 60_000;
const DAY_MS = 24 * HOUR_MS;
const counts = (h) =>
  ["journal", "messages", "outbox", "transcript"].map((table) => h.store().db.all(`SELECT id FROM ${table}`).length);

it("keeps the journal for a week, fates and sends for 30 days, and the transcript for good", async () => {
  const h = await startGateway();
  await h.dm("a");
  await h.advance(7 * DAY_MS - HOUR_MS);
  expect(counts(h)).toEqual([3, 1, 1, 2]);
  await h.dm("b");
  await h.advance(2 * HOUR_MS);
  expect(counts(h)).toEqual([3, 2, 2, 4]);
  expect(replay(recordingOf(h.store(), "agent:main:main"))).toMatchObject({
    steps: { length: 3 },
    mismatch: undefined,
  });
  await h.advance(23 * DAY_MS);
  expect(counts(h)).toEqual([0, 1, 1, 4]);
});

it("never takes what is still needed: an open turn, an unsent reply, a room's pending history", async () => {
  const h = await startGateway({
    retention: { fateDays: 1, journalDays: 1 },
    agents: { defaults: { timeoutSeconds: 0 } },
    session: { dmScope: "per-peer" },
  });
  await h.dm("forgotten", { from: "3" });
  await h.inRoom("overheard");
  const open = h.model.hold();
  await h.dm("slow");
  const late = h.model.hold();
  await h.dm("offline", { from: "2" });
  h.channel.reachable = false;
  h.channel.disconnect();
  await h.settle();
  late.release("late");
  await h.advance(DAY_MS + 2 * HOUR_MS);
  expect(h.fates()).toEqual(["history", "running", "replying"]);

  open.release("at last");
  await h.advance(31_000);
  h.channel.connect();
  await h.advance(31_000);
  await h.inRoom("hello", { mention: true });
  expect(h.channel.texts()).toEqual(expect.arrayContaining(["late", "at last"]));
  expect(heard(h.model).at(-1)).toContain("overheard");
});

it("deletes a few rows to a commit", async () => {
  const h = await startGateway({ retention: { fateDays: 1 }, channels: { test: { groupPolicy: "disabled" } } });
  await h.channel.link().receive(Array.from({ length: 500 }, () => inRoom("room", "1", "a", { channel: "test" })));
  const run = vi.spyOn(h.store().db, "run");
  await h.advance(DAY_MS + HOUR_MS);
  const deleted = run.mock.calls.flatMap(([sql], index) =>
    /^DELETE|^COMMIT/.test(sql) ? (sql === "COMMIT" ? "|" : run.mock.results[index].value) : [],
  );
  expect(deleted.join("")).toMatch(/^\|*200\|200\|100\|+$/);
  expect(h.fates()).toEqual([]);
});

it.each([
  [30, {}],
  [2, { inboxDays: 2 }],
])("deletes a received file after %i days, and nothing that somebody else put beside it", async (days, retention) => {
  const h = await startGateway({ retention });
  const workspace = join(h.stateDir, "workspace");
  const owner = { sessionKey: "agent:main:main", chat: "a" };
  const save = async (root) =>
    join(root, await saveToInbox(join(root, "inbox"), owner, { kind: "audio" }, new Uint8Array(1)));
  const [old, guests, recent] = [await save(workspace), await save(h.stateDir), await save(workspace)];
  const [own, released] = ["notes.txt", basename(old)].map((name) => join(workspace, "inbox", name));
  for (const path of [own, released]) writeFileSync(path, "text");
  const age = (path, ms) => utimesSync(path, 0, new Date(h.clock.now() - ms));
  for (const path of [old, guests, released, own]) age(path, days * DAY_MS);
  age(recent, days * DAY_MS - HOUR_MS);
  await h.advance(5 * 60_000);
  await expect
    .poll(() => [old, guests, released, recent, own].filter((path) => existsSync(path)))
    .toEqual([recent, own]);
});
