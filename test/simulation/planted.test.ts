import { afterEach, expect, it, vi } from "vitest";
import { sessionMachine } from "../../machines/session/machine.ts";
import { Outages } from "../../src/agent/outages.ts";
import { Step } from "../../src/agent/steps/step.ts";
import { Turn } from "../../src/agent/turn.ts";
import { Scope } from "../../src/decisions/scope.ts";
import { Router } from "../../src/host/router.ts";
import { Timekeeper } from "../../src/host/timekeeper.ts";
import { Wakeups } from "../../src/host/wakeups.ts";
import { Intake } from "../../src/inbound/intake.ts";
import { OPERATIONS } from "../../src/operator/operations.ts";
import { Deliveries } from "../../src/outbound/deliveries.ts";
import { Messages } from "../../storage/agent/messages.ts";
import { Transcript } from "../../storage/agent/transcript.ts";
import { simulateLoad } from "./load.ts";
import { plant } from "./plant.ts";
import { simulate, simulateStaff } from "./simulate.ts";

const { actions, guards } = sessionMachine.implementations;

const BUGS = [
  [
    "acknowledging before the commit",
    "nothing is acknowledged before it is stored",
    () => plant(Intake.prototype, "receive", async (real, ...values) => void real(...values).catch(() => {})),
  ],
  ["no dedupe", "no message is consumed twice", () => plant(Messages.prototype, "original", () => undefined)],
  [
    "taking a result whatever its step",
    "no stale result is sent",
    () => plant(guards, "isCurrent", (_, { event }) => "step" in event),
  ],
  [
    "posting a final under message_tool",
    "no private text is sent",
    () => plant(guards, "finalIsVisible", (_, { context }) => context.run.final.kind === "text"),
  ],
  [
    "recovering a recovery",
    "at most one recovery retry",
    () =>
      plant(guards, "finalIsStranded", (real, { context }) =>
        real({ context: { ...context, run: { ...context.run, purpose: "turn" } } }),
      ),
  ],
  [
    "replying from the default account",
    "no reply goes to the wrong place",
    () =>
      plant(Turn.prototype, "reply", (real, ...values) => {
        const reply = real(...values);
        return { ...reply, address: { ...reply.address, accountId: "default" } };
      }),
  ],
  [
    "sending a reply's chunks backwards",
    "replies keep their order and come once",
    () => plant(Turn.prototype, "chunks", (real, post) => real(post).reverse()),
  ],
  [
    "not aborting a run that was stopped",
    "one run per session",
    () => vi.spyOn(AbortController.prototype, "abort").mockImplementation(function () {}),
  ],
  [
    "repeating any tool after a crash",
    "no tool with effects is repeated",
    () =>
      plant(Step.prototype, "report", (real, result, payload) =>
        real({ ...result, calls: result.calls?.map((call) => ({ ...call, effect: "idempotent" })) }, payload),
      ),
  ],
  [
    "not resuming sessions after a restart",
    "everything is idle in the end",
    () =>
      plant(
        Router.prototype,
        "send",
        (real, scope, signal, payload) => signal.type === "resume" || real(scope, signal, payload),
      ),
  ],
  [
    "not sending the outbox after a restart",
    "everything is idle in the end",
    () => plant(Deliveries.prototype, "recover", async () => {}),
  ],
];

const GIVEN_UP = "a polite sender is never given up";
const IN_TIME = "a polite sender is answered in time";

/** Changes each `message` event before the session takes it. */
const plantInput = (change) =>
  plant(Turn.prototype, "toSignal", (real, mayWait) => {
    const signal = real(mayWait);
    return { ...signal, input: { ...signal.input, ...change(signal.input) } };
  });

const withoutEvents = (type) =>
  plant(Timekeeper.prototype, "eventsFor", (real, scope, actor, signal) => {
    const events = real(scope, actor, signal).filter((event) => event.type !== type);
    return type === "clock.stepped" ? events.with(-1, signal) : events;
  });

/** Unfair behaviours, one at a time. The search for each starts at a seed that has caught it. */
const UNFAIR = [
  ["one cap for the whole session", IN_TIME, 1, () => plantInput(() => ({ sender: undefined }))],
  [
    "a quiet window without an end",
    IN_TIME,
    9,
    () =>
      plant(actions.enqueue, "assignment", (real, { context, event }) => {
        const queue = context.queue.map((input) => ({ ...input, queuedAt: undefined }));
        return real({ context: { ...context, queue }, event });
      }),
  ],
  ["overflow and turns that are blind to the sender", IN_TIME, 22, () => plantInput(() => ({ sender: "anyone" }))],
  ["a steered run that keeps its slot", IN_TIME, 7, () => plant(guards, "yieldsSlot", () => false)],
  [
    "a slot that is held while backing off",
    IN_TIME,
    4,
    () =>
      plant(Router.prototype, "tell", function (real, signal, at) {
        const isBackingOff = signal.phase === "busy" && signal.key.startsWith("agent:second:");
        return real(isBackingOff ? { ...signal, phase: "holdsSlot" } : signal, at);
      }),
  ],
  ["giving up after the retries", GIVEN_UP, 4, () => plant(guards, "mayAwaitProvider", () => false)],
  [
    "waiting in silence",
    "whoever waits for a provider is told",
    4,
    () => plant(guards, "someoneIsUntold", () => false),
  ],
  [
    "every chat calling a provider that is down",
    "an outage is probed by a few calls",
    12,
    () => plant(Outages.prototype, "call", (_, ...values) => values.at(-1)()),
  ],
  ["counting downtime towards the deadline", GIVEN_UP, 6, () => withoutEvents("downtime")],
  ["waiting out a clock that was set back", IN_TIME, 4, () => withoutEvents("clock.stepped")],
  ["not counting deaths", "a turn that keeps killing the process is set aside", 3, () => withoutEvents("process.died")],
  [
    "giving up on a turn at its third death",
    IN_TIME,
    1,
    () => plant(guards, "keepsKilling", (_, args) => guards.mayBeKilling(args)),
  ],
  ["blaming every run that the process died beside", IN_TIME, 3, () => plant(guards, "mayBeKilling", () => false)],
];

/** Changes each signal, or what comes with it, before its session takes it. */
const plantSignal = (change) =>
  plant(Router.prototype, "send", (real, scope, signal, payload) => {
    const changed = { signal, payload, ...change(signal, payload) };
    return real(scope, changed.signal, changed.payload);
  });

/** Faults in what waits for a person. The search for each starts at a seed that has caught it. */
const CARELESS = [
  [
    "taking a denial for a yes",
    "an unapproved call never runs",
    7,
    () => plantSignal((signal) => signal.type === "approval.answered" && { signal: { ...signal, isApproved: true } }),
  ],
  [
    "repeating an approved call after a crash",
    "an approved call never runs twice",
    11,
    () =>
      plant(actions.settleCall, "assignment", (real, args) => {
        const { run } = real(args);
        return {
          run: {
            ...run,
            pendingCalls: run.pendingCalls.map((call) => (call.isApproved ? { ...call, effect: "idempotent" } : call)),
          },
        };
      }),
  ],
  [
    "an expiry that comes later than was said",
    "an expired call never runs",
    5,
    () =>
      plant(actions.startExpiry, "assignment", (real, { context, event }) =>
        real({ context, event: { ...event, at: event.at + 60_000 } }),
      ),
  ],
  [
    "recording another name than the approver's",
    "only an approver's answer counts",
    1,
    () => plantSignal((_, payload) => payload?.answer && { payload: { answer: { ...payload.answer, by: "anyone" } } }),
  ],
  [
    "confirming a second answer",
    "the first answer wins, and the others are refused",
    3,
    () => plant(OPERATIONS["approvals/approve"], "run", (real, ...values) => real(...values).catch(() => ({}))),
  ],
  [
    "keeping a denial's reason from the model",
    "the model is told of a denial",
    7,
    () =>
      plantSignal((_, payload) => payload?.answer && { payload: { answer: { ...payload.answer, reason: undefined } } }),
  ],
  ["never waking a session that waits", "every task ends", 2, () => plant(Wakeups.prototype, "set", () => {})],
  [
    "not reviewing a room",
    "nothing is sent unreviewed",
    1,
    () =>
      plant(Turn.prototype, "isReviewedBy", function (real, config) {
        return !this.inRoom && real(config);
      }),
  ],
  [
    "leaving a sent draft held",
    "a draft that was sent is not lost",
    1,
    () =>
      plant(Scope.prototype, "updateOutbox", (real, state, changes) => {
        if (state.status !== "held" || changes.status !== "pending") real(state, changes);
      }),
  ],
  [
    "leaving the model's words in place of the reviewer's",
    "the transcript has what was really sent",
    2,
    () => plant(Scope.prototype, "rewriteEntry", (real, id, entry) => entry.editedBy || real(id, entry)),
  ],
  [
    "letting a run go on in a chat that is taken over",
    "no model runs for a chat that is taken over",
    3,
    () => plant(guards, "runIsTakenOver", () => false),
  ],
  [
    "giving the person every chat of the session",
    "a takeover covers one chat, until it ends",
    1,
    () =>
      plant(Router.prototype, "send", function (real, scope, signal, payload) {
        const chat = signal.input && this.snapshotOf(scope).context.takeovers?.[0].chat;
        return real(scope, chat ? { ...signal, input: { ...signal.input, chat } } : signal, payload);
      }),
  ],
  [
    "posting a person's reply again when it is retried",
    "a person's reply is sent once, and the model knows of it",
    3,
    () => plant(Transcript.prototype, "latest", () => []),
  ],
];

afterEach(() => vi.restoreAllMocks());

it.each(BUGS)("catches %s: %s", { timeout: 120_000 }, async (_, rule, plantIt) => {
  plantIt();
  let violation;
  for (let seed = 1; seed <= 40 && violation?.rule !== rule; seed++) ({ violation } = await simulate(seed));
  expect(violation?.rule).toBe(rule);
});

it.each(UNFAIR)("catches %s: %s", { timeout: 120_000 }, async (_, rule, first, plantIt) => {
  plantIt();
  let violation;
  for (let seed = first; seed < first + 40 && violation?.rule !== rule; seed++)
    ({ violation } = await simulateLoad(seed));
  expect(violation?.rule).toBe(rule);
});

it.each(CARELESS)("catches %s: %s", { timeout: 120_000 }, async (_, rule, first, plantIt) => {
  plantIt();
  let violation;
  for (let seed = first; seed < first + 40 && violation?.rule !== rule; seed++)
    ({ violation } = await simulateStaff(seed));
  expect(violation?.rule).toBe(rule);
});
