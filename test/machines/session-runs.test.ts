import { describe, expect, it } from "vitest";
import { GRANT, runningSession } from "./drive.ts";
import { calls, failed, final, message } from "./session-events.ts";

const ALONE = { limits: { models: 1, timeoutMs: 0 } };
const BY_TOOL = { visibleReplies: "message_tool" };
const BLOCK = { type: "model.wroteBlock" };
const COMPACTED = { type: "compaction.finished" };
const RESUME = { type: "resume" };
const finished = (callId, sourceReply) => ({ type: "tool.finished", callId, sourceReply });
const nextCall = (session) => session.emitted("callModel")[0]?.run;
const launched = (session) => session.emitted("callTools").flatMap(({ run }) => run.runningCalls.map(({ id }) => id));
const notices = (session) => session.emitted("postNotice").map(({ notice }) => notice);

/** Fails each call for as long as the same model is tried again, and returns the pauses in seconds. */
function retries(session, failure) {
  const pauses = [];
  while (pauses.length < 20 && session.send(failure).timers().retry) {
    pauses.push(session.ring("retry") / 1000);
    session.send(GRANT);
  }
  return pauses;
}

describe("a model that fails", () => {
  it.each([
    ["rate_limit", [1, 2, 4, 8, 16, 30, 30, 30, 30], "agents.defaults.model", /rate limit/],
    ["overloaded", [1, 2, 4, 8, 16, 30], "agents.defaults.model", /overloaded/],
    ["transient", [1, 2, 4, 8, 16, 30], "models.providers", /could not be reached/],
    ["auth", [], "models.providers", /credentials/],
    ["billing", [], "models.providers", /no credit/],
    ["model_not_found", [], "agents.defaults.model", /no such model/],
  ])("with %s is tried again after %j seconds, and then so is its fallback", (failure, pauses, key, reason) => {
    const session = runningSession({ limits: { timeoutMs: 0 } });
    expect(retries(session, failed(failure))).toEqual(pauses);
    expect(nextCall(session).model).toBe(1);
    expect(retries(session, failed(failure))).toEqual(pauses);
    expect(session.verdict(1)).toEqual({ fate: "failed", key, reason: expect.stringMatching(reason) });
    expect(session.emitted("cutShort")).toEqual([{ type: "cutShort", lead: 1, why: "failed" }]);
    expect([notices(session), session.state()]).toEqual([[failure], "idle"]);
  });

  it.each([
    ["refusal", /refused to answer/],
    ["invalid", /rejected/],
  ])("with %s gets no retry and no fallback", (failure, reason) => {
    const session = runningSession().send(failed(failure));
    expect(session.verdict(1)).toEqual({ fate: "failed", reason: expect.stringMatching(reason) });
  });

  it("is retried only within 90 seconds of its first failure", () => {
    expect(retries(runningSession(ALONE), failed("transient", { retryAfterMs: 45_000 }))).toEqual([45, 45]);
    expect(retries(runningSession(ALONE), failed("transient", { retryAfterMs: 45_001 }))).toEqual([45.001]);
  });

  it("is waited for over a minute only if there is no fallback", () => {
    const asking = (retryAfterMs) => failed("rate_limit", { retryAfterMs });
    expect(runningSession().send(asking(60_000)).timers().retry).toBe(60_000);
    expect(nextCall(runningSession().send(asking(60_001))).model).toBe(1);
    expect(runningSession(ALONE).send(asking(60_001)).timers().retry).toBe(60_001);
  });

  it("starts its count again after a reply", () => {
    const session = runningSession(ALONE).send(failed("transient"));
    session.ring("retry");
    session.send(GRANT).now += 100_000;
    expect(retries(session.send(calls()), failed("transient"))).toEqual([1, 2, 4, 8, 16, 30]);
  });

  it("on the history is shown less of it, and its fallback is shown all of it", () => {
    const rejected = (shorter) => failed("invalid", { rejected: true, shorter });
    const session = runningSession();
    expect(nextCall(session.send(rejected("plainText")))).toMatchObject({ model: 0, history: "plainText" });
    expect(nextCall(session.send(rejected(undefined)))).toMatchObject({ model: 1, history: undefined });
    expect(session.send(rejected(undefined)).verdict(1).fate).toBe("failed");
  });

  it("on a prompt that is too long gets two compactions", () => {
    const session = runningSession();
    for (const compactions of [1, 2]) {
      expect(session.send(failed("context_overflow")).types()).toEqual(["compact"]);
      expect(session.send(COMPACTED).types()).toEqual(["recordStep", "callModel"]);
      expect(nextCall(session).compactions).toBe(compactions);
    }
    expect(session.send(failed("context_overflow")).verdict(1)).toEqual({
      fate: "failed",
      key: "agents.defaults.compaction",
      reason: expect.stringMatching(/did not fit/),
    });
  });
});

describe("a run", () => {
  it("fails at its deadline, and closes its open calls", () => {
    const session = runningSession().send(calls("unknown", "unknown"));
    expect(session.ring("run")).toBe(60_000);
    expect(session.verdict(1)).toEqual({
      fate: "failed",
      key: "agents.defaults.timeoutSeconds",
      reason: expect.stringMatching(/deadline/),
    });
    expect(session.emitted("closeCalls")).toEqual([
      { type: "closeCalls", lead: 1, calls: ["c0", "c1"], why: "aborted" },
    ]);
    expect([notices(session), session.emitted("halt")]).toEqual([["timeout"], [{ type: "halt", step: 2 }]]);
  });

  it("has no deadline at a timeout of 0", () => {
    expect(runningSession(ALONE).timers()).toEqual({});
  });

  it("fails at its step limit", () => {
    const session = runningSession().send(calls());
    expect(session.state()).toBe("running");
    expect(session.send(calls()).verdict(1)).toEqual({
      fate: "failed",
      key: "agents.defaults.maxSteps",
      reason: expect.stringMatching(/step limit/),
    });
    expect(notices(session)).toEqual(["step_limit"]);
  });

  it("counts its steps from the last steer", () => {
    const session = runningSession().send(calls(), message(2, { debounceMs: 0 }), calls(), calls());
    expect(session.state()).toBe("running");
    expect(session.send(calls()).state()).toBe("idle");
  });

  it("asks once for the rest of an answer that reached the output limit", () => {
    const session = runningSession().send({ type: "model.reachedLimit" });
    expect(session.effects).toMatchObject([
      { type: "recordStep", lead: { id: 1 } },
      { type: "continueAnswer", step: 2 },
    ]);
    expect(session.send(final("text", false, { cutShort: true })).verdict(1)).toEqual({
      fate: "replying",
      key: "models.providers",
      reason: expect.stringMatching(/cut short/),
    });
  });

  it("fails without a retry if the rest of an answer cannot be had", () => {
    const session = runningSession().send({ type: "model.reachedLimit" }, failed("transient"));
    expect([session.verdict(1).fate, notices(session), session.state()]).toEqual(["failed", ["transient"], "idle"]);
  });

  it("for /compact compacts and calls no model", () => {
    const session = runningSession({ kind: "compact" });
    expect(session.types()).toEqual(["decide", "compact"]);
    expect(session.send(COMPACTED).types()).toEqual(["recordStep", "decide"]);
    expect([session.verdict(1).fate, session.state()]).toEqual(["replying", "idle"]);
  });

  it.each([
    ["callModel", []],
    ["continueAnswer", [{ type: "model.reachedLimit" }]],
    ["compact", [{ type: "context.full" }]],
    ["callTools", [calls("readOnly")]],
  ])("repeats %s after a restart, under a new number", (type, events) => {
    const session = runningSession().send(...events);
    const { step } = session.context();
    expect(session.send(RESUME).emitted(type)).toMatchObject([{ step: step + 1, run: { lead: { id: 1 } } }]);
  });
});

describe("tool calls", () => {
  it("go out together if all only read, and the model waits for the last", () => {
    const session = runningSession().send(calls("readOnly", "readOnly"));
    expect(launched(session)).toEqual(["c0", "c1"]);
    expect(session.send(finished("c1")).types()).toEqual(["recordStep"]);
    expect(session.send(finished("c1")).types()).toEqual([]);
    expect(session.send(finished("c0")).types()).toEqual(["recordStep", "callModel"]);
  });

  it("otherwise go one at a time", () => {
    const session = runningSession().send(calls("readOnly", "idempotent"));
    expect(launched(session)).toEqual(["c0"]);
    expect(launched(session.send(finished("c0")))).toEqual(["c1"]);
  });

  it("are skipped for a steer if they have not started", () => {
    const session = runningSession().send(calls("unknown", "unknown"), message(2, { debounceMs: 0 }));
    expect(session.send(finished("c0")).emitted("closeCalls")).toMatchObject([{ calls: ["c1"], why: "skipped" }]);
  });

  it("have an unknown outcome after a restart if they may have taken effect", () => {
    const session = runningSession().send(calls("unknown")).send(RESUME);
    expect(session.emitted("closeCalls")).toMatchObject([{ calls: ["c0"], why: "unknown" }]);
  });
});

describe("a final", () => {
  const ESSAY = final("text", true);
  const EMPTY = final("empty", false, { mayAskAgain: true });
  const ROOM_EVENT = { ...BY_TOOL, kind: "room_event" };
  const sends = (digest) => [calls("idempotent"), finished("c0", digest)];

  const REPLYING = { fate: "replying", reason: expect.stringMatching(/outbox/) };
  const SILENT = { fate: "silent", reason: expect.stringMatching(/chose not to/) };
  const DENIED = { fate: "withheld", key: "session.sendPolicy", reason: expect.stringMatching(/send policy/) };
  const unsent = (fate, key) => ({ fate, key, reason: expect.stringMatching(/did not use the message tool$/) });

  it.each([
    ["is posted", {}, [], ESSAY, "postReply", REPLYING],
    ["is posted after other text from the message tool", {}, sends("other"), ESSAY, "postReply", REPLYING],
    ["is not posted twice", {}, sends("same"), ESSAY, "withhold", REPLYING],
    ["may be silent", {}, [], final("silent"), "withhold", SILENT],
    ["may be silent after a tool that sent nothing", {}, sends(undefined), final("silent"), "withhold", SILENT],
    ["may be empty after a block", {}, [BLOCK], EMPTY, "withhold", REPLYING],
    ["may be empty after a block and a tool", {}, [BLOCK, ...sends(undefined)], EMPTY, "withhold", REPLYING],
    ["may be empty under message_tool", BY_TOOL, [], EMPTY, "withhold", SILENT],
    ["is withheld by the send policy", { muted: true }, [], ESSAY, "withhold", DENIED],
    ["is not recovered against the send policy", { ...BY_TOOL, muted: true }, [], ESSAY, "withhold", DENIED],
    ["is not recovered after a send", BY_TOOL, sends("other"), ESSAY, "withhold", REPLYING],
    [
      "is not recovered if short",
      BY_TOOL,
      [],
      final("text"),
      "withhold",
      unsent("withheld", "messages.visibleReplies"),
    ],
    [
      "names the key for rooms",
      { ...BY_TOOL, inRoom: true },
      [],
      final("text", false, { cutShort: true }),
      "withhold",
      unsent("withheld", "messages.groupChat.visibleReplies"),
    ],
    [
      "of a room event stays private in either mode",
      { ...ROOM_EVENT, visibleReplies: "automatic" },
      [],
      ESSAY,
      "withhold",
      unsent("silent", "messages.groupChat.unmentionedInbound"),
    ],
  ])("%s", (_, options, before, answer, effect, verdict) => {
    const session = runningSession(options)
      .send(...before)
      .send(answer);
    expect(session.effects).toMatchObject([
      { type: "recordStep" },
      { type: effect, lead: { id: 1 } },
      { type: "decide" },
    ]);
    expect([session.verdict(1), session.state()]).toEqual([verdict, "idle"]);
  });

  it("is posted in blocks only where it is visible", () => {
    expect(runningSession().send(BLOCK).types()).toEqual(["postReply"]);
    expect(runningSession(BY_TOOL).send(BLOCK).types()).toEqual([]);
  });

  it("that is empty is asked for once more, at no cost in steps", () => {
    const session = runningSession({ limits: { maxSteps: 1 } }).send(EMPTY);
    expect(nextCall(session)).toMatchObject({ steps: 0, emptyFinals: 1 });
    expect(session.send(EMPTY).verdict(1)).toEqual({ fate: "failed", reason: expect.stringMatching(/empty/) });
    expect(notices(session)).toEqual(["empty"]);
  });

  it("that is empty fails at once where asking again could do harm", () => {
    expect(notices(runningSession().send(final("empty")))).toEqual(["empty"]);
  });

  describe("that is stranded", () => {
    const recovering = () => runningSession(BY_TOOL).send(ESSAY).send(GRANT);

    it("is withheld, and a recovery is asked to send it", () => {
      const session = runningSession(BY_TOOL).send(ESSAY);
      expect(session.emitted("withhold")).toMatchObject([{ final: ESSAY.final }]);
      expect(nextCall(session.send(GRANT)).purpose).toBe("recovery");
    });

    it("is withheld for good if the recovery sends nothing", () => {
      expect(recovering().send(ESSAY).verdict(1)).toEqual({
        fate: "withheld",
        key: "messages.visibleReplies",
        reason: expect.stringMatching(/asked again/),
      });
    });

    it("is what the notice of a failed recovery speaks of", () => {
      expect(notices(recovering().send(failed("refusal")))).toEqual(["stranded"]);
    });

    it("is answered once the recovery has sent it, even if the model then fails", () => {
      const session = recovering().send(...sends("same"), failed("refusal"));
      expect([session.verdict(1), notices(session)]).toEqual([REPLYING, []]);
    });

    it("is not the only way to fail after a reply", () => {
      expect(notices(runningSession().send(BLOCK, failed("refusal")))).toEqual(["refusal"]);
    });
  });
});
