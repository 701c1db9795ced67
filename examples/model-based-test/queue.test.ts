// Before you change messages.queue, check what you expect of it on every order in which things can happen.
import { type SessionEvent, type SessionInput, sessionMachine } from "chartroom/machines";
import { expect, it } from "vitest";
import type { SnapshotFrom } from "xstate";
import { getShortestPaths } from "xstate/graph";

type Session = SnapshotFrom<typeof sessionMachine>;
type Queue = SessionInput["queue"];

const MY_QUEUE: Queue = { mode: "followup", debounceMs: 500, cap: 2, drop: "new" };
const MOST_AT_ONCE = 4;

const waiting = ({ context }: Session) => context.queue.flatMap((input) => input.messages);
const running = ({ context }: Session) => context.run?.inputs.flatMap((input) => input.messages) ?? [];

/** What can happen next: someone writes, a slot comes free, the model answers, or the quiet window ends. */
function eventsOf(session: Session, queue: Queue): SessionEvent[] {
  const { step, deadlines } = session.context;
  const present = [...running(session), ...waiting(session)];
  const id = Math.max(0, ...present) + 1;
  const input: SessionInput = {
    id,
    messages: [id],
    kind: "request",
    source: "chat",
    sender: "me",
    inRoom: false,
    permissions: "all",
    visibleReplies: "automatic",
    muted: false,
    queue,
    limits: { timeoutMs: 0, maxSteps: 10, models: 1 },
  };
  const events: SessionEvent[] = [
    { type: "slot.granted", at: 0 },
    { type: "model.answered", step, final: { kind: "text", substantive: true, digest: "" }, at: 0 },
  ];
  if (present.length < MOST_AT_ONCE) events.push({ type: "message", input, sender: "me", at: 0 });
  if (deadlines.quiet !== undefined) events.push({ type: "timer.quiet", due: deadlines.quiet, at: deadlines.quiet });
  return events;
}

/** The shortest series of events that breaks a rule, if there is one. */
function counterexample(queue: Queue, holds: (session: Session) => boolean): string[] | undefined {
  const paths = getShortestPaths(sessionMachine, {
    events: (session) => eventsOf(session, queue),
    // IDs and step numbers only count up, so they are left out of what makes two states the same.
    serializeState: (session) => JSON.stringify([session.value, running(session).length, waiting(session).length]),
  });
  const [shortest] = paths.filter(({ state }) => !holds(state)).sort((a, b) => a.weight - b.weight);
  return shortest?.steps.slice(1).map(({ event }) => event.type);
}

const answersOneAtATime = (session: Session) => running(session).length <= 1;

it("never has more than two messages waiting, and does get to two", () => {
  expect(counterexample(MY_QUEUE, (session) => waiting(session).length <= 2)).toBeUndefined();
  expect(counterexample(MY_QUEUE, (session) => waiting(session).length <= 1)).toBeDefined();
});

it("gives each message a turn of its own", () => {
  expect(counterexample(MY_QUEUE, answersOneAtATime)).toBeUndefined();
});

it("shows how collect mode would break that", () => {
  const events = counterexample({ ...MY_QUEUE, mode: "collect" }, answersOneAtATime);
  expect(events).toEqual(["message", "slot.granted", "message", "model.answered", "message", "timer.quiet"]);
});
