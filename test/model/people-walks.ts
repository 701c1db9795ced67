// Walks in which people approve calls, review replies and take chats over.
import { sessionMachine } from "../../machines/session/machine.ts";
import { calls, failed, message, outage } from "../machines/session-events.ts";
import { explore } from "./explore.ts";
import { abstract, eventsOf, inputsIn } from "./session-scenarios.ts";
import { messagesIn } from "./session-walks.ts";

export const WAIT_MS = 86_400_000;
export const LAPSE_MS = 3_600_000;

/** A call's ID says that it asks, so that a rule need not trust the machine to remember. */
export const asks = ({ id }) => id.startsWith("ask");
export const callOf = (task) => task.split("@")[0];

/** An effect with a `?` is that of a call that asks. */
const asking = (...effects) => ({
  type: "model.calledTools",
  calls: effects.map((effect, index) =>
    effect.endsWith("?")
      ? { id: `ask${index}`, effect: effect.slice(0, -1), approval: { waitMs: WAIT_MS, policyKey: "tools.ask" } }
      : { id: `c${index}`, effect },
  ),
});

const text = { group: "text", windowMs: 1000 };
const AT_ONCE = { debounceMs: 0 };
const OTHER = { source: "b", sender: "raj", debounceMs: 0 };
const ONE_STEP = { limits: { maxSteps: 1 } };
const BLOCK = { type: "model.wroteBlock" };
const TIME = [
  { type: "downtime", ms: 5000 },
  { type: "clock.stepped", byMs: -50 },
];

/**
 * As in `SCENARIOS`, and further: the `chats` that an operator may take, whether the model `handsOff`, how many
 * `drafts` may be held at once, and whether there are `voice` messages, `revisions` or a `rebuild`.
 */
export const PEOPLE_SCENARIOS = {
  approvals: {
    messages: [ONE_STEP, { mode: "interrupt", ...ONE_STEP }],
    most: 2,
    replies: [asking("unknown?", "readOnly?")],
    stops: true,
  },
  approvedDeaths: {
    messages: [ONE_STEP],
    most: 1,
    replies: [asking("readOnly", "readOnly?"), asking("idempotent?", "idempotent")],
    restarts: true,
    more: [{ type: "process.died" }, ...TIME],
  },
  behindApproval: {
    messages: [AT_ONCE, { ...OTHER, hold: text }],
    most: 2,
    replies: [asking("unknown?")],
  },
  approvalInOutage: {
    messages: [AT_ONCE],
    most: 2,
    replies: [asking("unknown?"), failed("transient", { ...outage(0), deferred: true })],
    more: [{ type: "provider.ready" }],
  },
  reviews: {
    messages: [{ reviewed: true }],
    most: 1,
    replies: [BLOCK, { type: "model.reachedLimit" }, calls("idempotent")],
    drafts: 2,
    stops: true,
    restarts: true,
  },
  mixedReviews: {
    messages: [{ reviewed: true, ...AT_ONCE }, AT_ONCE, { reviewed: true, hold: text, mode: "collect" }],
    most: 2,
    drafts: 1,
  },
  privateReviews: {
    messages: [
      { reviewed: true, visibleReplies: "message_tool" },
      { reviewed: true, muted: true },
    ],
    most: 1,
    replies: [BLOCK, { type: "model.answered", final: { kind: "text", substantive: true, digest: "same" } }],
    drafts: 1,
    chats: ["a"],
  },
  takeovers: {
    messages: [{}, OTHER, { mode: "interrupt" }],
    most: 2,
    chats: ["a"],
    stops: true,
  },
  heldTakeovers: {
    messages: [{ hold: text }, { kind: "unaddressed" }, { source: "hook", chat: "a", sender: "hook" }],
    most: 2,
    chats: ["a"],
  },
  twoTakeovers: { messages: [{}, OTHER], most: 1, chats: ["a", "b"], more: TIME, restarts: true, rebuild: true },
  handoffs: {
    messages: [
      { mode: "followup", ...AT_ONCE, ...ONE_STEP },
      { ...OTHER, ...ONE_STEP },
    ],
    most: 2,
    replies: [calls("idempotent", "unknown")],
    handsOff: true,
  },
  everyTask: {
    messages: [{ reviewed: true }, OTHER],
    most: 1,
    replies: [asking("unknown?"), failed("rate_limit")],
    chats: ["a"],
    drafts: 1,
  },
  revisedTasks: {
    messages: [{ ...AT_ONCE, ...ONE_STEP }],
    most: 2,
    replies: [asking("unknown?")],
    chats: ["a"],
    revisions: true,
  },
  spokenTasks: {
    messages: [{ mode: "followup", ...AT_ONCE, ...ONE_STEP }],
    most: 2,
    replies: [asking("unknown?")],
    chats: ["a"],
    voice: true,
  },
};

/** What the gateway adds to a step's result: a task for each call that asks and for each reply of a reviewed run. */
function withTasks(event, { run, reviews = [], step }, { drafts = 0, handsOff }) {
  if (event.calls) {
    const named = (call) =>
      call.approval ? { ...call, approval: { ...call.approval, task: `${call.id}@${step}` } } : call;
    return { ...event, calls: event.calls.map(named) };
  }
  if (event.sourceReply && handsOff)
    return { ...event, sourceReply: undefined, handoff: { task: "h", lapseMs: LAPSE_MS } };
  if (!run?.lead.reviewed || !(event.final || event.sourceReply || event.type === BLOCK.type)) return event;
  if (reviews.length >= drafts)
    return event.final ? { ...event, final: { ...event.final, kind: "silent", substantive: false } } : [];
  const review = ["r1", "r2"].find((task) => !reviews.includes(task));
  return event.final ? { ...event, final: { ...event.final, review } } : { ...event, review };
}

/** Also one that comes too late, and one for a call that is not asked about yet. */
function approvalAnswers(snapshot) {
  const { run, deadlines } = snapshot.context;
  const waits = snapshot.matches({ suspended: "awaitingApproval" });
  const answer = (task, isApproved, more) => ({ type: "approval.answered", task, isApproved, ...more });
  const [first, ...later] = (run?.pendingCalls ?? []).map(({ approval }) => approval?.task);
  if (!waits) return [answer(first ?? "ended", true, { stale: true })];
  return [
    answer(first, true),
    answer(first, false),
    answer(first, true, { at: deadlines.approval, stale: true }),
    ...["foreign", ...later.filter(Boolean)].map((task) => answer(task, true, { stale: true })),
  ];
}

function reviewAnswers({ reviews = [] }) {
  const answer = (task, given) => ({ type: "review.answered", task, answer: given });
  return [
    ...reviews.map((task, index) => answer(task, index ? "discard" : "send")),
    { ...answer("ended", "send"), stale: true },
  ];
}

function operatorActs({ takeovers = [] }, { chats = [], handsOff }) {
  return (handsOff ? ["a", "b"] : chats).flatMap((chat) => {
    const isTaken = takeovers.some((one) => one.chat === chat);
    const takeover = { type: "takeover", chat, task: `of ${chat}`, messageId: 0, lapseMs: chat === "a" ? LAPSE_MS : 0 };
    return [
      { type: "release", chat, stale: !isTaken },
      ...(handsOff
        ? []
        : [
            { ...takeover, stale: isTaken },
            { type: "takeover.renewed", chat, hasReplied: true, stale: !isTaken },
          ]),
    ];
  });
}

const RESTORED = {
  type: "tasks.restored",
  reviews: ["r1"],
  takeovers: [{ chat: "a", task: "of a", lapseMs: LAPSE_MS }],
};

function peopleEvents(scenario) {
  const usual = eventsOf({ ...scenario, messages: [] });
  return (snapshot, now) => {
    const { context } = snapshot;
    const ids = messagesIn(context);
    // Those who have been told are known by their IDs, so none is used again while that counts.
    const next = Math.max(context.toldThrough ?? 0, context.toldOfApproval ?? 0, ...ids) + 1;
    const hasRoom = ids.length < scenario.most;
    const revisions = (id) => [
      { type: "deleted", messages: [id] },
      ...(hasRoom ? [{ type: "edited", messageId: id, input: message(next, AT_ONCE).input }] : []),
    ];
    const speech = [
      ...(hasRoom ? [{ ...message(next), needsTranscript: true }] : []),
      ...(context.unheard ?? []).map(({ id }) => ({ type: "transcribed", messageId: id })),
    ];
    const signals = [
      ...(hasRoom ? scenario.messages.map((facts) => message(next, facts)) : []),
      ...approvalAnswers(snapshot),
      ...(scenario.drafts || scenario.rebuild ? reviewAnswers(context) : []),
      ...operatorActs(context, scenario),
      ...(scenario.revisions ? ids.flatMap(revisions) : []),
      ...(scenario.voice ? speech : []),
      ...(scenario.rebuild && snapshot.matches("idle") ? [RESTORED] : []),
    ];
    // An answer is in time unless it says otherwise, however late another alarm has rung.
    const at = Math.min(now + 100, (context.deadlines.approval ?? Infinity) - 1);
    return [
      ...signals.map((signal) => ({ at, ...signal })),
      ...usual(snapshot, now).flatMap((event) => withTasks(event, context, scenario)),
    ];
  };
}

function outline(snapshot) {
  const { context } = snapshot;
  const { run, ...session } = abstract(snapshot, {});
  const withoutTask = (call) => ({ ...call, approval: call.approval && true });
  return [
    session,
    run && { ...run, pendingCalls: run.pendingCalls.map(withoutTask), final: run.final?.kind },
    inputsIn(context).map(({ id }) => id <= context.toldOfApproval),
    context.reviews?.length,
    context.takeovers?.map(({ chat, isOwed }) => [chat, isOwed].join()).sort(),
    context.unheard?.map(({ input }) => !input),
  ];
}

const walks = {};

export function peopleWalk(name) {
  walks[name] ??= explore(sessionMachine, { events: peopleEvents(PEOPLE_SCENARIOS[name]), abstract: outline });
  return walks[name];
}
