import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { anonymised, recordingOf, replay } from "../../../src/operator/replay.ts";
import { startGateway } from "../../support/harness.ts";
import { sending } from "../../support/tools.ts";

const KEY = "agent:main:main";

/** Two turns, the second still running: it has used the message tool, been steered and lived through a restart. */
async function busySession() {
  const h = await startGateway();
  await h.dm("my secret", { from: "ana-5551234" });
  h.model.script = () => new Promise(() => {});
  h.model.queue(sending("a private word"));
  await h.dm("second", { from: "ana-5551234" });
  await h.dm("steer", { from: "ana-5551234" });
  await h.advance(500);
  await h.restart();
  return h;
}

it("arrives at the stored snapshot, by the transitions that the session took", async () => {
  const { steps, mismatch } = replay(recordingOf((await busySession()).store(), KEY));
  expect(mismatch).toBeUndefined();
  expect(steps.map(({ event, value }) => `${event.type} ${value.active?.input ?? value}`)).toEqual([
    "message awaitingSlot",
    "slot.granted running",
    "model.answered idle",
    "message awaitingSlot",
    "slot.granted running",
    "model.calledTools running",
    "tool.finished running",
    "message steering",
    "timer.quiet steering",
    "resume running",
  ]);
});

it("can start at a later checkpoint", async () => {
  const { steps, mismatch } = replay(recordingOf((await busySession()).store(), KEY, 2));
  expect([steps.map(({ id }) => id), mismatch]).toEqual([[4, 5, 6, 7, 8, 9, 10], undefined]);
});

it.each([
  ["DELETE FROM journal WHERE id = 3", "checkpoint before event 4"],
  ["DELETE FROM journal WHERE id = 10", "does not end at the stored snapshot"],
  ["UPDATE sessions SET snapshot = '{}'", "stored snapshot is damaged"],
])("notices %s", async (damage, words) => {
  const store = (await busySession()).store();
  store.db.run(damage);
  expect(replay(recordingOf(store, KEY)).mismatch).toContain(words);
});

it("goes through the rebuilding of a damaged snapshot", async () => {
  const h = await busySession();
  h.store().db.run("UPDATE sessions SET snapshot = '{}'");
  await h.restart();
  const { steps, mismatch } = replay(recordingOf(h.store(), KEY));
  expect([steps.some(({ event }) => event.type === "rebuilt"), mismatch]).toEqual([true, undefined]);
});

it("exports a fixture that still replays, with no text, sender or digest in it", async () => {
  const recording = recordingOf((await busySession()).store(), KEY);
  const fixture = JSON.stringify(anonymised(recording));
  expect(replay(JSON.parse(fixture))).toMatchObject({ steps: { length: 10 }, mismatch: undefined });
  for (const hidden of ["secret", "private", "5551234", recording.snapshot.context.run.sourceReplies[0]])
    expect(fixture).not.toContain(hidden);
});

it("replays a fixture of the first format", () => {
  const fixture = JSON.parse(readFileSync(new URL("steered-run.json", import.meta.url), "utf8"));
  const { steps, mismatch } = replay(fixture);
  expect([steps.some(({ value }) => value.active?.input === "steering"), mismatch]).toEqual([true, undefined]);
});
