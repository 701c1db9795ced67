import { describe, expect, it, vi } from "vitest";
import { decideIn } from "../../../src/decisions/decide.ts";
import { StorageUnavailableError } from "../../../src/decisions/decision.ts";
import { setFate } from "../../../src/decisions/fates.ts";
import { takeHistory } from "../../../src/decisions/history.ts";
import { Router } from "../../../src/host/router.ts";
import { stopSession } from "../../../src/inbound/session-control.ts";
import { giveUp } from "../../../src/outbound/outbox.ts";
import { startGateway } from "../../support/harness.ts";

const KEY = "agent:main:main";
const OTHER = "agent:main:other";

/** Decides on the gateway's store, with actors of its own, and commits nothing. */
function decide(h, key, work) {
  let id = 1000;
  const router = new Router(1, h.gateway);
  return decideIn(key, h.store(), { now: h.clock.now(), router, newId: () => ++id, leavesAtOnce: () => false }, work);
}

describe("a decision", () => {
  it("gives its snapshot, records and effects as a value, and writes and starts nothing", async () => {
    const h = await startGateway();
    h.model.hold();
    const message = await h.dm("hello");
    const written = () => h.store().db.get("SELECT total_changes() AS count").count;
    const before = written();

    const { snapshot, records, effects } = decide(h, KEY, stopSession);
    await h.settle();
    expect(snapshot.value).toBe("aborting");
    expect(records.map(({ type }) => type)).toEqual(["journal", "snapshot", "messageState", "entry"]);
    expect(effects.map(({ type }) => type)).toEqual(["fate", "entry", "work"]);
    expect(JSON.parse(JSON.stringify({ snapshot, records, effects }))).toEqual({ snapshot, records, effects });
    expect([written(), h.fate(message), h.model.requests[0].signal.aborted]).toEqual([before, "running", false]);
  });

  it("sets nothing aside because its host could not read a row", async () => {
    const h = await startGateway();
    h.model.hold();
    await h.dm("hello");
    vi.spyOn(h.store().outbox, "ofTurn").mockImplementation(() => {
      throw new StorageUnavailableError("not loaded");
    });
    expect(() => decide(h, KEY, stopSession)).toThrow("not loaded");
  });

  it("cannot change another scope's message or send", async () => {
    const h = await startGateway();
    h.channel.intercept = (call) => call === "send" && new Promise(() => {});
    await h.dm("hello");
    const stop = (scope) => setFate(scope, 1, { fate: "stopped", reason: "it is not mine" });
    for (const work of [stop, (scope) => giveUp(scope, { id: 1 })])
      expect(() => decide(h, OTHER, work)).toThrow(`Row 1 does not belong to ${OTHER}`);
  });

  it("asks the room's session to forget the history that it has used", async () => {
    const h = await startGateway();
    const { id, source, sessionKey } = h.stored(await h.inRoom("overheard"));
    expect(decide(h, OTHER, (scope) => [takeHistory(scope, source), takeHistory(scope, source)])).toMatchObject({
      result: [[id], []],
      records: [],
      forOthers: [{ to: sessionKey, source, ids: [id] }],
    });
  });
});
