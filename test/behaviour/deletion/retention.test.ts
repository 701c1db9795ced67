import { expect, it } from "vitest";
import { MAIN } from "../people/support.ts";
import { ADA, start } from "./support.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const texts = (h) => h.transcript().map((entry) => entry.summary ?? entry.text ?? entry.content[0].text);

it("keeps transcripts unless retention.transcriptDays is set", async () => {
  const h = await start({ retention: { fateDays: 1 } });
  await h.say(ADA, "old");
  await h.advance(3 * DAY);
  expect([texts(h), h.fates()]).toEqual([["old", "re: old"], []]);
});

it("deletes old turns whole, with their messages, files and summary, and the session goes on", async () => {
  const h = await start({
    retention: { transcriptDays: 1 },
    agents: { defaults: { compaction: { keepRecentTokens: 1 } } },
  });
  await h.say(ADA, "oldest");
  await h.say(ADA, "old");
  h.model.queue("A summary");
  await h.dm("/compact", { from: "boss" });
  await h.advance(HOUR);
  // Its question is past the limit at a sweep, and its answer is not.
  const slow = h.model.hold();
  await h.say(ADA, "slow");
  await h.advance(7 * 60_000);
  slow.release("at last");
  await h.advance(DAY);
  expect(texts(h)).toEqual(["slow", "at last"]);
  expect(h.store().sessions.get(MAIN)).toMatchObject({ summaryId: null, windowTurns: 1 });
  await h.advance(HOUR);
  expect([texts(h), h.fates()]).toEqual([[], []]);
  await h.say(ADA, "new");
  expect(h.shown()).toEqual(["user: new"]);
});

it("deletes a long transcript in several commits, also if newer sessions have lower IDs", async () => {
  const h = await start({ retention: { transcriptDays: 1 } });
  await h.ask(ADA, "new");
  const { db, sessions, transcript } = h.store();
  db.atomically(() => {
    sessions.save({ ...sessions.list(1)[0], key: MAIN });
    for (let id = 100; id < 1300; id++)
      transcript.append(MAIN, { id, at: 0, turn: null, entry: { role: "notice", text: "old" } });
  });
  await h.advance(HOUR);
  expect([texts(h), db.all("SELECT id FROM transcript").length]).toEqual([[], 2]);
});
