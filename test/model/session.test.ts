import { isDeepStrictEqual } from "node:util";
import { describe, expect, it } from "vitest";
import { sessionMachine } from "../../machines/session/machine.ts";
import { decodeSnapshot, encodeSnapshot } from "../../src/decisions/snapshots.ts";
import { changesNothing, counterexample, deadEnds, disagreement, explore, same, take, uncovered } from "./explore.ts";
import { backlogWalk, formatOneWalk, messagesIn, revisionWalk, speechWalk, splitWalk } from "./session-walks.ts";
import { oracle } from "./session-oracle.ts";
import { abstract, eventsOf, inputsIn, SCENARIOS } from "./session-scenarios.ts";

const NAMES = Object.keys(SCENARIOS);
const walks = {};

function walkOf(name) {
  const scenario = SCENARIOS[name];
  walks[name] ??= explore(sessionMachine, {
    events: eventsOf(scenario),
    abstract: (snapshot) => abstract(snapshot, scenario),
  });
  return walks[name];
}

const allSteps = () => [
  ...NAMES.flatMap(walkOf),
  ...[backlogWalk, formatOneWalk, revisionWalk, speechWalk, splitWalk].flatMap((walk) => walk()),
];

const idsOf = (inputs) => inputs.flatMap(({ messages }) => messages);
const sorted = (values) => values.toSorted((a, b) => (a < b ? -1 : 1));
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
  return [...step.emitted("decide").filter(handsOn), ...step.emitted("keepAsHistory")]
    .flatMap(({ messages }) => messages)
    .filter((id) => open.includes(id));
}

const RULES = {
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
        ({ source, permissions, visibleReplies, kind }) => source + permissions + visibleReplies + kind,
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
    const finished = isCurrent && step.event.type === "tool.finished" ? [step.event.callId] : [];
    const closed = step.emitted("closeCalls").flatMap(({ calls }) => calls);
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
    const wasStopped = ["stop", "cancel", "message"].includes(event.type);
    const owesDiagnostic = !wasStopped && !before.context.run.replied && event.sourceReply === undefined;
    const diagnostics = step.emitted("postNotice").filter(({ notice }) => notice === "stranded");
    return after.context.run?.purpose !== "recovery" && diagnostics.length === Number(owesDiagnostic);
  },

  "a stop leaves nothing waiting and starts nothing": ({ event, after }) =>
    event.type !== "stop" || (after.context.queue.length === 0 && after.context.run === null),

  "an idle session holds no message and no timer": ({ after }) =>
    !after.matches("idle") || (inputsIn(after.context).length === 0 && same(after.context.deadlines, {})),
};

describe.each(NAMES)("the session machine in the %s scenario", (name) => {
  it("agrees with the reference model", () => {
    expect(disagreement(walkOf(name), oracle)).toBeUndefined();
  });

  it("ignores a stale result, alarm or grant", () => {
    expect(counterexample(walkOf(name), (step) => !step.event.stale || changesNothing(step))).toBeUndefined();
  });

  it("keeps every rule", () => {
    const steps = walkOf(name).filter(({ event }) => !event.stale);
    for (const [rule, holds] of Object.entries(RULES)) expect(counterexample(steps, holds), rule).toBeUndefined();
  });

  it("always gets back to idle with no further message", () => {
    const helpful = ({ event }) =>
      !["message", "stop", "cancel", "resume", "timer.run", "process.died"].includes(event.type);
    expect(deadEnds(walkOf(name), { helpful, goal: (snapshot) => snapshot.matches("idle") })).toEqual([]);
  });
});

describe("the session machine with a backlog", () => {
  const countOf = ({ context }) => context.backlog?.count ?? 0;
  const verdictOf = (step) =>
    step.emitted("decide").find(({ messages }) => messages.includes(step.event.input?.id))?.verdict;
  const isNew = ({ event }) => event.type === "message" && !event.fromBacklog;

  it.each(
    Object.entries({
      "lets no new message pass those in it": (step) =>
        !isNew(step) || countOf(step.before) === 0 || verdictOf(step).inBacklog || verdictOf(step).fate === "dropped",
      "counts each message that it leaves in storage": (step) =>
        !isNew(step) || countOf(step.after) - countOf(step.before) === Number(verdictOf(step)?.inBacklog === true),
      "takes no more conversations into its snapshot than 32": (step) =>
        !isNew(step) || step.after.context.queue.length + step.after.context.batches.length <= 32,
      "holds 20,000 messages, and tells the sender of the next": (step) => {
        const isFull = step.before.context.queue.length + countOf(step.before) >= 20_000;
        return !isNew(step) || same(step.emitted("decide")[0]?.owed, isFull ? [step.event.input.id] : undefined);
      },
      "forgets only what it has asked for or stopped": (step) => {
        const [read] = step.emitted("readBacklog");
        const gone = step.emitted("decide").some(({ backlog }) => backlog === "all") ? Infinity : (read?.count ?? 0);
        return isNew(step) || countOf(step.after) === Math.max(0, countOf(step.before) - gone);
      },
      "is never idle, and reads as soon as there is room": ({ after }) =>
        countOf(after) === 0 ||
        (!after.matches("idle") &&
          (after.context.deadlines.backlog !== undefined ||
            after.context.queue.length + after.context.batches.length >= 32)),
    }),
  )("%s", (_, holds) => {
    expect(counterexample(backlogWalk(), holds)).toBeUndefined();
  });
});

describe("the session machine with edits and deletions", () => {
  const isRecorded = ({ before }, id) =>
    !before.matches("awaitingSlot") && idsOf(before.context.run?.inputs ?? []).includes(id);

  it.each(
    Object.entries({
      "steers with an edit just if a run has recorded its message, and else applies it and moves nothing": (step) => {
        const { event, before, after } = step;
        if (event.type !== "edited") return true;
        const steer = after.context.queue.find(({ id }) => id === event.input.id);
        if (isRecorded(step, event.messageId))
          return steer?.queue.mode === "steer" && step.emitted("applyEdit").length === 0;
        return step.emitted("applyEdit").length === 1 && same(messagesIn(after.context), messagesIn(before.context));
      },
      "applies every deletion, and forgets no other message": (step) => {
        const { event, before, after } = step;
        if (event.type !== "deleted") return true;
        const gone = [...event.messages, ...(before.context.run?.deleted ?? [])];
        const others = (context) => sorted(messagesIn(context).filter((id) => !gone.includes(id)));
        return step.emitted("applyDeletion").length === 1 && same(others(before.context), others(after.context));
      },
      "keeps a deleted message only in a run that has others to answer": (step) => {
        const { event, after } = step;
        if (event.type !== "deleted" || !messagesIn(after.context).includes(event.messages[0])) return true;
        return isRecorded(step, event.messages[0]) && idsOf(after.context.run.inputs).length > 1;
      },
      "answers an input at the newest message that it has": ({ after }) =>
        inputsIn(after.context).every(({ id, messages }) => id === messages.at(-1)),
    }),
  )("%s", (_, holds) => {
    expect(counterexample(revisionWalk(), holds)).toBeUndefined();
  });
});

describe("the session machine with voice messages", () => {
  const unheardOf = ({ context }) => context.unheard ?? [];
  const started = (snapshot) =>
    unheardOf(snapshot)
      .filter(({ isStarted }) => isStarted)
      .map(({ id }) => id);

  it.each(
    Object.entries({
      "lets no message pass one of its conversation that waits for a transcript, and holds up no other": ({
        before,
        event,
        after,
      }) =>
        event.type !== "message" ||
        unheardOf(after).some(({ id }) => id === event.input.id) ===
          (event.needsTranscript === true || unheardOf(before).some(({ source }) => source === event.input.source)),
      "is transcribing the first of each conversation that waits, and no other": ({ after }) =>
        unheardOf(after).every(
          (entry) =>
            Boolean(entry.isStarted) === (unheardOf(after).find(({ source }) => source === entry.source) === entry),
        ),
      "asks for a transcript once, and again only if the request was lost": (step) =>
        same(
          step.emitted("transcribe").map(({ messageId }) => messageId),
          started(step.after).filter(
            (id) => step.event.type === "transcription.lost" || !started(step.before).includes(id),
          ),
        ),
      "hands each message back or gives it a fate": (step) => {
        const ended = ["readHeard", "decide", "applyDeletion"]
          .flatMap((type) => step.emitted(type))
          .flatMap(({ messages }) => messages);
        return unheardOf(step.before).every(
          ({ id }) => ended.includes(id) !== unheardOf(step.after).some((left) => left.id === id),
        );
      },
      "is not idle while one waits": ({ after }) => !after.matches("idle") || unheardOf(after).length === 0,
    }),
  )("%s", (_, holds) => {
    expect(counterexample(speechWalk(), holds)).toBeUndefined();
  });
});

describe("the session machine with split messages", () => {
  it("gives a part that may continue its sender's next message, unless that is a command", () => {
    const joins = ({ before, event, after }) => {
      const [open] = before.context.batches;
      if (event.type !== "message" || !open) return true;
      const { messages } = inputsIn(after.context).find((input) => input.messages.includes(event.input.id));
      return messages.includes(open.input.id) === !event.isCommand;
    };
    expect(counterexample(splitWalk(), joins)).toBeUndefined();
  });

  it.each(Object.keys(RULES))("keeps the rule: %s", (rule) => {
    expect(
      counterexample(
        splitWalk().filter(({ event }) => !event.stale),
        RULES[rule],
      ),
    ).toBeUndefined();
  });
});

describe("the session machine", () => {
  it("retries an input of format 1 without a grant, as the hosts of that release expect", () => {
    const retries = formatOneWalk().filter(({ event }) => event.type === "timer.retry" && !event.stale);
    expect(new Set(retries.map((step) => step.emitted("callModel").length))).toEqual(new Set([1]));
  });

  it("has every state and transition covered", () => {
    expect(uncovered(sessionMachine, allSteps())).toEqual([]);
  });

  it("would have a transition that was left out named", () => {
    const withoutOne = allSteps().filter(({ event }) => event.input?.queue.drop !== "old");
    expect(uncovered(sessionMachine, withoutOne)).toEqual(["session: always [overflowOld]"]);
  });

  it.each(["tools", "failures", "debounce"])("takes each %s step alike after being stored and restored", (name) => {
    const restored = {};
    const outcome = ({ after, effects }) => JSON.stringify([after.value, after.context, effects]);
    const behavesAlike = (step) => {
      restored[step.from] ??= decodeSnapshot(encodeSnapshot(step.before));
      const first = outcome(step);
      const again = outcome(take(sessionMachine, restored[step.from], step.event));
      // Storing drops undefined fields, which can change the order of keys.
      return first === again || isDeepStrictEqual(JSON.parse(first), JSON.parse(again));
    };
    expect(counterexample(walkOf(name), behavesAlike)).toBeUndefined();
  });
});
