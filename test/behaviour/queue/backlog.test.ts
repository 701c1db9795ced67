import { describe, expect, it } from "vitest";
import { abort } from "../../../src/inbound/session-control.ts";
import { recordingOf, replay } from "../../../src/operator/replay.ts";
import { startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { failing } from "../../support/scripted-model.ts";

const KEY = "agent:main:main";
const range = (count) => Array.from({ length: count }, (_, index) => index);
const tally = (values) => values.reduce((counts, value) => ({ ...counts, [value]: (counts[value] ?? 0) + 1 }), {});
const snapshotOf = (h) => JSON.parse(h.store().sessions.snapshot(KEY).json).context;

/** A hundred people each write twice to one session, whose first run is held. */
async function crowded(config) {
  const h = await startGateway(config);
  h.hold = h.model.hold();
  h.written = [1, 2].flatMap((nth) => range(100).map((from) => dm(`p${from}`, `p${from} ${nth}`, { channel: "test" })));
  await h.channel.link().receive(h.written);
  await h.advance(1000);
  return h;
}

async function expectAllAnswered(h) {
  await h.advance(60_000);
  for (const from of range(100))
    expect(h.channel.texts(`p${from}`).join()).toMatch(new RegExp(`p${from} 1[^]*p${from} 2`));
  expect([h.state(), snapshotOf(h).backlog]).toEqual(["idle", undefined]);
}

describe("a session with more conversations waiting than a snapshot should hold", () => {
  it.each([0, 300])(
    "keeps the rest in storage and answers them all, with an inbound debounce of %i",
    async (debounceMs) => {
      const h = await crowded({ messages: { inbound: { debounceMs } } });
      const { queue, backlog } = snapshotOf(h);
      expect(queue.length).toBeLessThan(50);
      expect([backlog.count > 140, h.verdict(h.written.at(-1)).reason]).toEqual([
        true,
        expect.stringMatching(/behind other/),
      ]);
      h.hold.release("p0 1");
      await expectAllAnswered(h);
      expect(replay(recordingOf(h.store(), KEY)).mismatch).toBeUndefined();
    },
  );

  it.each([
    ["a restart", "SELECT 1"],
    ["a damaged snapshot", "UPDATE sessions SET snapshot_checksum = 0"],
  ])("answers each once after %s", async (_, damage) => {
    const h = await crowded();
    h.store().db.get(damage.startsWith("UPDATE") ? `${damage} RETURNING 1` : damage);
    await h.restart();
    await expectAllAnswered(h);
    expect(
      h.channel
        .texts()
        .join()
        .match(/p\d+ \d/g),
    ).toHaveLength(200);
  });

  it("stops them too, and tells each of the others once", async () => {
    const h = await crowded();
    await h.dm("/stop", { from: "p0" });
    await h.advance(5000);
    expect([tally(h.fates()), h.state()]).toEqual([{ stopped: 200, answered: 1 }, "idle"]);
    expect(h.channel.sent.map(({ to }) => to).sort()).toEqual(
      range(100)
        .map((from) => `p${from}`)
        .sort(),
    );
  });

  it("cancels one of them", async () => {
    const h = await crowded();
    await h.gateway.host.writer.request(KEY, abort, { messageId: h.stored(h.written[150]).id });
    h.hold.release("done");
    await h.advance(60_000);
    expect([h.fate(h.written[150]), tally(h.fates()).stopped, h.state()]).toEqual(["stopped", 1, "idle"]);
  });

  it("tells each person once that the provider is down", async () => {
    const h = await crowded();
    h.model.script = failing("transient");
    h.hold.fail(await h.model.script().catch((error) => error));
    await h.advance(60_000);
    await h.dm("again", { from: "p99" });
    await h.dm("new", { from: "p100" });
    await h.advance(60_000);
    expect(h.channel.sent.map(({ to }) => to).sort()).toEqual(
      range(101)
        .map((from) => `p${from}`)
        .sort(),
    );
  });
});
