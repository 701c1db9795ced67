// What the walks leave out: the reasons and keys of fates, models and thinking levels, and longer queues.
import { describe, expect, it } from "vitest";
import { GRANT, idleSession, runningSession } from "./drive.ts";
import { calls, final, message } from "./session-events.ts";

const MODE = "messages.queue.mode";
const CAP = "messages.queue.cap";
const hold = { group: "text", windowMs: 1000, key: "messages.inbound.debounceMs" };
const numbered = (list, shared) => list.map((options, index) => message(index + 2, { ...shared, ...options }));
const idsOf = (inputs) => inputs.map(({ id }) => id);

describe("a verdict", () => {
  const full = (drop) => numbered([{}, {}], { cap: 1, drop });
  const collected = [...numbered([{}, {}], { mode: "collect", debounceMs: 0 }), final("text"), GRANT];

  it.each([
    [1, /run began/, { fate: "running" }, [final("text"), message(1), GRANT]],
    [2, /in case more follow/, { fate: "debouncing", key: hold.key }, [message(2, { hold })]],
    [2, /waiting in followup mode/, { fate: "queued", key: MODE }, [message(2, { mode: "followup" })]],
    [2, /joined the active run/, { fate: "steered", key: MODE, into: 1 }, [message(2, { debounceMs: 0 }), calls()]],
    [2, /later message's turn/, { fate: "merged", into: 3 }, collected],
    [3, /full, so it was turned away/, { fate: "dropped", key: CAP, retryable: true }, full("new")],
    [2, /full, so it made room/, { fate: "dropped", key: CAP, retryable: true }, full("old")],
    [2, /full, so the model gets one line/, { fate: "dropped", key: CAP, retryable: true }, full("summarize")],
    [1, /interrupted/, { fate: "stopped", key: MODE }, [message(2, { mode: "interrupt" })]],
    [2, /interrupted/, { fate: "stopped", key: MODE }, numbered([{}, { mode: "interrupt" }])],
    [1, /told to stop/, { fate: "stopped" }, [{ type: "stop" }]],
    [1, /cancelled/, { fate: "stopped" }, [{ type: "cancel", messageId: 1 }]],
  ])("on message %i says %s", (id, reason, verdict, events) => {
    const session = runningSession().send(...events);
    expect(session.verdict(id)).toEqual({ ...verdict, reason: expect.stringMatching(reason) });
  });
});

describe("a debounced batch", () => {
  function merged(...parts) {
    const session = idleSession().send(...numbered(parts, { hold }));
    session.ring("debounce");
    return session.context().run.lead;
  }

  it("takes the settings of its newest request, and answers its newest message", () => {
    expect(merged({ model: "a" }, { model: "b" })).toMatchObject({ id: 3, model: "b" });
    expect(merged({ model: "a" }, { model: "b", kind: "room_event" })).toMatchObject({ id: 3, model: "a" });
    expect(merged({ model: "a", kind: "room_event" }, { model: "b", kind: "room_event" }).model).toBe("b");
  });

  it("keeps the last thinking level that one of its messages asked for", () => {
    expect(merged({ ownThinking: "low" }, {}).ownThinking).toBe("low");
    expect(merged({ ownThinking: "low" }, { ownThinking: "high" }).ownThinking).toBe("high");
  });
});

describe("a steer", () => {
  it.each([
    [{ model: "a" }, { model: "a" }, "steering"],
    [{ model: "a" }, { model: "b" }, "running"],
    [{ ownThinking: "low" }, {}, "steering"],
    [{ ownThinking: "low" }, { ownThinking: "low" }, "steering"],
    [{ ownThinking: "low" }, { ownThinking: "high" }, "running"],
    [{}, { kind: "room_event" }, "running"],
  ])("to a run with %j that has %j leaves the session %s", (lead, steer, state) => {
    expect(runningSession(lead).send(message(2, steer)).state()).toBe(state);
  });
});

describe("a collected turn", () => {
  it.each([
    ["passes another chat's message", [{}, { source: "b" }, {}], [2, 4]],
    ["ends at another mode", [{}, {}, { mode: "followup" }, {}], [2, 3]],
    ["ends at another model", [{}, { model: "b" }, {}], [2]],
    ["ends at a thinking level that its first message lacks", [{}, { ownThinking: "low" }], [2]],
    ["does not lose its first message's thinking level", [{ ownThinking: "low" }, {}], [2]],
    ["never holds two compactions", [{ kind: "compact" }, { kind: "compact" }], [2]],
  ])("%s", (_, waiting, turn) => {
    const session = runningSession().send(...numbered(waiting, { mode: "collect", debounceMs: 0 }), final("text"));
    expect(idsOf(session.context().run.inputs)).toEqual(turn);
  });
});

describe("a full queue", () => {
  it("shrinks to a lower cap that an arrival brings", () => {
    const session = runningSession().send(...numbered([{}, {}, {}, { cap: 2, drop: "old" }]));
    expect(idsOf(session.context().queue)).toEqual([4, 5]);
  });

  it("keeps a summary for each audience until that audience has a turn", () => {
    const waiting = [{ source: "b" }, { source: "c" }, { source: "c" }, { source: "b" }];
    const session = runningSession().send(...numbered(waiting, { cap: 1, debounceMs: 0 }));
    const nextSummary = () => session.send(final("text"), GRANT).emitted("recordInputs")[0].overflow;
    expect(nextSummary()).toEqual({ source: "c", permissions: "all", lines: [[3]], count: 1 });
    expect(nextSummary()).toEqual({ source: "b", permissions: "all", lines: [[2]], count: 1 });
  });

  it.each([
    ["a stop", { type: "stop" }, 0],
    ["an interrupt", message(9, { mode: "interrupt" }), 0],
    ["a cancel", { type: "cancel", messageId: 3 }, 1],
  ])("after %s", (_, event, summaries) => {
    const session = runningSession().send(...numbered([{}, {}], { cap: 1 }), event);
    expect(session.context().overflow).toHaveLength(summaries);
  });
});

describe("stopping", () => {
  it.each([{ type: "stop" }, { type: "cancel", messageId: 1 }, message(2, { mode: "interrupt" })])(
    "by $type marks the missing answer and halts the work",
    (event) => {
      const session = runningSession().send(event);
      expect(session.emitted("cutShort")).toEqual([{ type: "cutShort", lead: 1, why: "stopped" }]);
      expect(session.emitted("halt")).toEqual([{ type: "halt", step: 1 }]);
    },
  );

  it("with no sender takes everyone's debounced text", () => {
    const session = idleSession().send(...numbered([{ sender: "ana" }, { sender: "raj" }], { hold }), { type: "stop" });
    expect([session.verdict(2).fate, session.verdict(3).fate, session.state()]).toEqual(["stopped", "stopped", "idle"]);
  });

  it("is not what a room event in interrupt mode does", () => {
    const session = runningSession().send(message(2, { mode: "interrupt", kind: "room_event" }));
    expect([session.state(), session.verdict(2).fate]).toEqual(["running", "queued"]);
  });
});

describe("a run slot", () => {
  it("is wanted by a chosen turn, and held until the run's work has ended", () => {
    const session = idleSession();
    const tagsAfter = (event) => [...session.send(event).snapshot().tags];
    expect([message(1), GRANT, { type: "stop" }, { type: "run.halted" }].map(tagsAfter)).toEqual([
      ["wantsSlot"],
      ["holdsSlot"],
      ["holdsSlot"],
      [],
    ]);
  });
});
