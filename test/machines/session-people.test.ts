import { expect, it } from "vitest";
import { GRANT, runningSession } from "./drive.ts";
import { calls, failed, message, outage } from "./session-events.ts";

const ASKING = {
  type: "model.calledTools",
  calls: [{ id: "c", effect: "unknown", approval: { task: "t", waitMs: 60_000, policyKey: "tools.ask" } }],
};
const YES = { type: "approval.answered", task: "t", isApproved: true };
const FINISHED = { type: "tool.finished", callId: "c" };

it("tells of an outage that follows an approval", () => {
  const session = runningSession().send(ASKING, YES, GRANT, FINISHED);
  session.send(failed("transient", { ...outage(session.now), deferred: true, isDown: true }));
  session.send(failed("transient", { ...outage(session.now, "p/fallback"), deferred: true }));
  session.ring("late");
  expect(session.emitted("tellLate")).toMatchObject([{ toldThrough: 0 }]);
});

it("tells a room that waited for an approval when its run fails", () => {
  const session = runningSession({ inRoom: true }).send(ASKING, YES, GRANT, FINISHED, failed("refusal"));
  expect(session.emitted("postNotice")).toMatchObject([{ wasToldLate: true }]);
});

it("gives the person what was being debounced when they took the chat, in the order in which it came", () => {
  const hold = { group: "text", windowMs: 1000 };
  const session = runningSession({ source: "b" }).send(message(2, { hold, sender: "raj" }), message(3));
  session.send(
    { type: "takeover", chat: "a", task: "t", messageId: 3, lapseMs: 0 },
    message(4, { hold, sender: "raj" }),
  );
  expect(session.emitted("keepForPerson").flatMap(({ messages }) => messages)).toEqual([2, 3, 4]);
  expect(session.timers().debounce).toBeUndefined();
});

it.each([{ visibleReplies: "message_tool" }, { kind: "room_event" }, { muted: true }])(
  "offers no reviewer a block that %j keeps private",
  (facts) => {
    const block = { type: "model.wroteBlock", review: "t" };
    expect(runningSession({ reviewed: true }).send(block).types()).toEqual(["holdForReview"]);
    expect(
      runningSession({ reviewed: true, ...facts })
        .send(block)
        .types(),
    ).toEqual([]);
  },
);

it("starts no work for a step whose only call a restart does not repeat", () => {
  const session = runningSession().send({ ...ASKING, calls: [...calls("unknown").calls, ...ASKING.calls] });
  expect(session.send({ type: "resume" }).types()).toEqual(["closeCalls", "askApproval", "tellWaiting"]);
});
