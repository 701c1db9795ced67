// What must hold of every step of a session.
import { same } from "./explore.ts";
import { callOf } from "./people-walks.ts";
import { inputsIn } from "./session-scenarios.ts";

export const idsOf = (inputs) => inputs.flatMap(({ messages }) => messages);
export const sorted = (values) => values.toSorted((a, b) => (a < b ? -1 : 1));
const openCalls = ({ context: { run } }) =>
  [...(run?.runningCalls ?? []), ...(run?.pendingCalls ?? [])].map(({ id }) => id);
const arriving = ({ event }) => (event.type === "message" ? [event.input] : []);
const recorded = (step) => step.emitted("recordInputs").flatMap(({ inputs }) => inputs);

/** The messages whose fate the session still has to decide. Once a turn has begun, its run answers only for the lead. */
function undecided(snapshot) {
  const { batches, queue, run } = snapshot.context;
  const hasBegun = !snapshot.matches("awaitingSlot") || run.purpose === "recovery";
  return [
    ...idsOf([...batches.map(({ input }) => input), ...queue]),
    ...(run && hasBegun ? [run.lead.id] : idsOf(run?.inputs ?? [])),
  ];
}

/** The messages that a step hands on for good: to a final fate, to the outbox or to the history buffer. */
function decided(step) {
  const open = [...undecided(step.before), ...idsOf(arriving(step))];
  const handsOn = ({ verdict }) => !["debouncing", "queued", "running"].includes(verdict.fate);
  const refused = step.emitted("refuseByHook").map(({ messageId }) => ({ messages: [messageId] }));
  return [
    ...step.emitted("decide").filter(handsOn),
    ...refused,
    ...step.emitted("keepAsHistory"),
    ...step.emitted("keepForPerson"),
  ]
    .flatMap(({ messages }) => messages)
    .filter((id) => open.includes(id));
}

export const RULES = {
  "every message stays in one place or gets one fate": (step) =>
    same(
      sorted([...undecided(step.before), ...idsOf(arriving(step))]),
      sorted([...undecided(step.after), ...decided(step)]),
    ),

  "no message is recorded twice": (step) => {
    const ids = idsOf(recorded(step));
    return (
      new Set(ids).size === ids.length &&
      ids.every((id) => undecided(step.before).includes(id) || step.event.input?.id === id)
    );
  },

  "an unaddressed message never waits or runs": ({ after: { context } }) =>
    context.arrivals.length === 0 &&
    [...context.queue, ...(context.run?.inputs ?? [])].every(({ kind }) => kind !== "unaddressed"),

  "a run takes only messages of its own conversation, tools and visibility": ({ after: { context } }) =>
    new Set(
      context.run?.inputs.map(
        ({ source, permissions, visibleReplies, kind, reviewed }) =>
          source + permissions + visibleReplies + kind + reviewed,
      ),
    ).size <= 1,

  "a summary line joins only a turn of its own conversation": (step) =>
    step
      .emitted("recordInputs")
      .every(
        ({ overflow, inputs }) =>
          !overflow || (overflow.source === inputs[0].source && !step.after.context.overflow.includes(overflow)),
      ),

  "whoever is dropped with nothing else to come is told, or has a line on its way to the model": (step) => {
    const { context } = step.after;
    const lost = [...step.before.context.queue, ...arriving(step)].filter(({ id }) =>
      step.emitted("decide").some(({ messages, verdict }) => verdict.fate === "dropped" && messages.includes(id)),
    );
    const told = step.emitted("decide").flatMap(({ owed = [] }) => owed);
    const owedLater = context.overflow.flatMap(({ owed = [] }) => owed);
    const hasMore = ({ sender, source }) =>
      inputsIn(context).some((other) => other.sender === sender && other.source === source);
    return lost.every((input) => hasMore(input) !== [...told, ...owedLater].includes(input.id));
  },

  "a suspended run holds no slot, and starts nothing": (step) =>
    !step.after.matches("suspended") ||
    (!step.after.hasTag("holdsSlot") && step.effects.every((effect) => !("step" in effect))),

  "a run gets a slot only by a grant": ({ before, event, after }) =>
    before.matches("active") || !after.matches("active") || event.type === "slot.granted",

  "nothing overtakes a message of the same sender, conversation and mode": ({ before, after: { context } }) => {
    const place = ({ id }) => before.context.queue.findIndex((waiting) => waiting.id === id);
    const alike = (a, b) =>
      ["sender", "source", "permissions"].every((field) => a[field] === b[field]) && a.queue.mode === b.queue.mode;
    return (context.run?.inputs ?? []).every((taken) =>
      context.queue.every((left) => !alike(taken, left) || place(left) === -1 || place(left) > place(taken)),
    );
  },

  "each conversation stays within its cap": ({ after: { context } }) =>
    context.queue.every(
      ({ queue, source }) => context.queue.filter((other) => other.source === source).length <= queue.cap,
    ),

  "nothing leaves the queue for a run before the quiet window has passed": ({ before, event, after }) =>
    before.context.deadlines.quiet === undefined ||
    event.type === "timer.quiet" ||
    event.at >= before.context.queue[0]?.queuedAt + 4 * before.context.queue[0]?.queue.debounceMs ||
    // An arrival whose window is 0 ends the wait for the others too.
    [...before.context.batches, event].some(({ input }) => input?.queue.debounceMs === 0) ||
    before.context.queue.every(({ id }) => !after.context.run?.inputs.some((input) => input.id === id)),

  "work starts only in a run that holds a slot, one piece at a time": (step) => {
    const work = ["callModel", "continueAnswer", "callTools", "compact"]
      .flatMap((type) => step.emitted(type))
      .filter(({ step: number }) => number === step.after.context.step);
    return (
      work.length === 0 ||
      (work.length === 1 && step.after.hasTag("holdsSlot") && step.after.context.step > step.before.context.step)
    );
  },

  "every tool call gets exactly one result": (step) => {
    const isCurrent = !step.event.stale;
    const opened = isCurrent && step.event.type === "model.calledTools" ? step.event.calls.map(({ id }) => id) : [];
    const finished = isCurrent && step.event.callId !== undefined ? [step.event.callId] : [];
    const refused = step.emitted("endApproval").filter(({ status }) => status !== "approved");
    const closed = [
      ...step.emitted("closeCalls").flatMap(({ calls }) => calls),
      ...refused.map(({ task }) => callOf(task)),
    ];
    return same(
      sorted([...openCalls(step.before), ...opened]),
      sorted([...openCalls(step.after), ...finished, ...closed]),
    );
  },

  "a model call or a steer never comes between a tool call and its result": (step) =>
    (step.emitted("callModel").length === 0 && recorded(step).length === 0) || openCalls(step.after).length === 0,

  "a restart never repeats a call that may have taken effect": (step) =>
    step.event.type !== "resume" ||
    step
      .emitted("callTools")
      .every(({ run }) =>
        run.runningCalls.every(
          (call) => call.effect !== "unknown" || !step.before.context.run.runningCalls.includes(call),
        ),
      ),

  "private text is never posted": (step) =>
    step
      .emitted("postReply")
      .every(({ lead }) => lead.kind === "request" && lead.visibleReplies === "automatic" && !lead.muted),

  "a final that the message tool already sent is not posted again": (step) =>
    step.event.type !== "model.answered" ||
    step.emitted("postReply").length === 0 ||
    step.before.context.run.sourceReplies.length === 0,

  "a stranded final is retried, and only it": ({ before, event, after }) => {
    const { run } = before.context;
    if (run?.purpose === "recovery") return true;
    const isPrivate =
      run?.lead.kind === "request" && run.lead.visibleReplies === "message_tool" && run.sourceReplies.length === 0;
    const strands = event.type === "model.answered" && !event.stale && event.final.substantive && isPrivate;
    return strands === (after.context.run?.purpose === "recovery");
  },

  "a recovery is never retried, and if it sends nothing one diagnostic follows": (step) => {
    const { before, event, after } = step;
    if (
      before.context.run?.purpose !== "recovery" ||
      !before.matches("active") ||
      after.matches("active") ||
      after.matches("suspended")
    )
      return true;
    const wasStopped = ["stop", "cancel", "message", "takeover"].includes(event.type);
    const owesDiagnostic = !wasStopped && !before.context.run.replied && event.sourceReply === undefined;
    const diagnostics = step.emitted("postNotice").filter(({ notice }) => notice === "stranded");
    // Asking again would not help, so the notice of the budget stands in for it.
    if (step.emitted("tellOverBudget").length > 0)
      return diagnostics.length === 0 && after.context.run?.purpose !== "recovery";
    return after.context.run?.purpose !== "recovery" && diagnostics.length === Number(owesDiagnostic);
  },

  "a stop leaves nothing waiting and starts nothing, but a person's spares what nobody typed": ({
    event,
    before,
    after: { context },
  }) =>
    event.type !== "stop" ||
    [...context.queue, ...(context.run?.inputs ?? [])].every(
      ({ id, origin }) =>
        origin &&
        event.sender !== undefined &&
        (before.context.queue.some((one) => one.id === id) ||
          (before.matches("awaitingSlot") && before.context.run.lead.id === id)),
    ),

  "an idle session holds no message and no timer": ({ after }) =>
    !after.matches("idle") || (inputsIn(after.context).length === 0 && same(after.context.deadlines, {})),
};
