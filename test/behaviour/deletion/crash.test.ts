import { expect, it, vi } from "vitest";
import { Database } from "../../../storage/database.ts";
import { markRunning } from "../../../storage/running-mark.ts";
import { Sqlite } from "../../../storage/sqlite.ts";
import { writing } from "../people/support.ts";
import { ADA, BOB, PER_PERSON, ROOM, start, WORD } from "./support.ts";

/** From just before or after one commit on, nothing is written. */
function dieAt(commit, side) {
  const { run } = Database.prototype;
  let commits = 0;
  const death = { isDead: false };
  const spy = vi.spyOn(Database.prototype, "run").mockImplementation(function (sql, ...values) {
    const isFatal = sql === "COMMIT" && !death.isDead && ++commits === commit;
    if (isFatal && side === "before") death.isDead = true;
    if (death.isDead) throw new Sqlite.SqliteError("the process is gone", "SQLITE_FULL");
    const changes = run.call(this, sql, ...values);
    death.isDead ||= isFatal;
    return changes;
  });
  return Object.assign(death, { restore: () => spy.mockRestore() });
}

it("finishes a deletion at the next start, whichever commit the process died at", async () => {
  const endings = [];
  for (let point = 0, hasDied = true; hasDied; point++) {
    const [commit, side] = [Math.floor(point / 2) + 1, point % 2 ? "after" : "before"];
    const h = await start({ ...PER_PERSON, tools: { ask: ["write"] } });
    await h.answered(await h.say(ADA, WORD, h.file()));
    await h.ask(BOB, "aardvark");
    h.model.queue(writing({ text: WORD }));
    await h.ask(ADA, WORD);
    h.model.hold();
    await h.say(ADA, `running ${WORD}`);

    const death = dieAt(commit, side);
    let hasEnded = false;
    void h
      .run("people/forget", { channel: "test", senderId: ADA.id, yes: true })
      .catch(() => {})
      .then(() => (hasEnded = true));
    await vi.waitUntil(() => death.isDead || hasEnded, { interval: 2 });
    hasDied = death.isDead;
    const requests = h.model.requests.length;
    await h.restart({ meanwhile: () => (death.restore(), markRunning(h.stateDir)) });

    const isGone = h.residue().length === 0;
    endings.push(isGone);
    // Before its first commit nothing is deleted, and her run goes on. After it no model is called for her again.
    const left = [h.model.requests.length - requests, h.list("approvals").length, h.transcript(ROOM).length];
    expect(left, `${side} commit ${commit}`).toEqual(isGone ? [0, 0, 2] : [1, 1, 5]);
    expect(JSON.stringify(h.transcript(ROOM))).toContain("aardvark");
    await h.gateway.close();
  }
  expect(endings.length).toBeGreaterThan(10);
  expect(endings).toEqual(endings.map((_, point) => point > 0));
});
