import { isDeepStrictEqual } from "node:util";
import { describe, expect, it } from "vitest";
import { sessionMachine } from "../../machines/session/machine.ts";
import { inputsAtStake } from "../../src/agent/usage/over-budget.ts";
import { decodeSnapshot, encodeSnapshot } from "../../src/decisions/snapshots.ts";
import { BAN, withBans } from "./ban-steps.ts";
import { callsModel, isAsUsual, overBudget } from "./budget-steps.ts";
import { changesNothing, counterexample, deadEnds, disagreement, explore, same, take, uncovered } from "./explore.ts";
import { PEOPLE_RULES } from "./people-rules.ts";
import { PEOPLE_SCENARIOS, peopleWalk } from "./people-walks.ts";
import {
  backlogWalk,
  checkWalk,
  formatOneWalk,
  messagesIn,
  revisionWalk,
  speechWalk,
  splitWalk,
} from "./session-walks.ts";
import { oracle } from "./session-oracle.ts";
import { idsOf, RULES, sorted } from "./session-rules.ts";
import { abstract, eventsOf, inputsIn, SCENARIOS } from "./session-scenarios.ts";

const NAMES = Object.keys(SCENARIOS);
const WITH_PEOPLE = Object.keys(PEOPLE_SCENARIOS);
const walks = {};

function walkOf(name) {
  const scenario = SCENARIOS[name];
  walks[name] ??= explore(sessionMachine, {
    events: eventsOf(scenario),
    abstract: (snapshot) => abstract(snapshot, scenario),
  });
  return walks[name];
}

const WITH_CALLS = ["tools", "failures", "summaryFailures", "badAnswers", "recovery", "outages", "deaths"];
const budgetSteps = () => (walks.budgets ??= overBudget(WITH_CALLS.flatMap(walkOf)));

const banSteps = () => (walks.bans ??= withBans(peopleWalk("approvals")));

const allSteps = () => [
  ...banSteps(),
  ...budgetSteps(),
  ...NAMES.flatMap(walkOf),
  ...WITH_PEOPLE.flatMap(peopleWalk),
  ...[backlogWalk, checkWalk, formatOneWalk, revisionWalk, speechWalk, splitWalk].flatMap((walk) => walk()),
];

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

/** The reference queue and the general rules know no transcripts, edits or deletions. */
const isPlain = (name) => !PEOPLE_SCENARIOS[name].voice && !PEOPLE_SCENARIOS[name].revisions;

it.each(WITH_PEOPLE.filter(isPlain))(
  "the session machine agrees with the reference model in the %s scenario",
  (name) => {
    expect(disagreement(peopleWalk(name), oracle)).toBeUndefined();
  },
);

describe.each(WITH_PEOPLE)("the session machine in the %s scenario", (name) => {
  it("ignores a stale or foreign answer, release, result or alarm", () => {
    expect(counterexample(peopleWalk(name), (step) => !step.event.stale || changesNothing(step))).toBeUndefined();
  });

  it("keeps every rule", () => {
    const steps = peopleWalk(name).filter(({ event }) => !event.stale);
    for (const [rule, holds] of Object.entries({ ...PEOPLE_RULES, ...(isPlain(name) && RULES) }))
      expect(counterexample(steps, holds), rule).toBeUndefined();
  });

  const cutsShort = ["message", "stop", "cancel", "deleted", "resume", "timer.run", "process.died", "takeover"];

  it("always gets back to idle once people have answered", () => {
    const helpful = ({ event }) => ![...cutsShort, "timer.approval", "timer.takeover"].includes(event.type);
    expect(deadEnds(peopleWalk(name), { helpful, goal: (snapshot) => snapshot.matches("idle") })).toEqual([]);
  });

  it("keeps no message waiting for ever if nobody answers", () => {
    const helpful = ({ event }) => !/answered|release/.test(event.type) || event.type === "model.answered";
    const steps = peopleWalk(name);
    const goal = ({ context }) => messagesIn(context).length === 0;
    expect(deadEnds(steps, { helpful: (step) => helpful(step) && !cutsShort.includes(step.event.type), goal })).toEqual(
      [],
    );
  });
});

describe("the session machine with a budget that is spent", () => {
  it("calls no model, wherever it would have", () => {
    expect(budgetSteps().filter(({ usual }) => callsModel(usual)).length).toBeGreaterThan(100);
    expect(budgetSteps().find(callsModel)?.event).toBeUndefined();
  });

  it("keeps every rule", () => {
    for (const [rule, holds] of Object.entries(RULES))
      expect(budgetSteps().find((step) => !holds(step))?.event, rule).toBeUndefined();
  });

  it("is told of budgets with every event that would call a model", () => {
    const calling = [...NAMES.flatMap(walkOf), ...WITH_PEOPLE.flatMap(peopleWalk)].filter(callsModel);
    expect(
      calling.find(({ event, before }) => inputsAtStake(event, before.context).length === 0)?.event,
    ).toBeUndefined();
  });

  it("goes on as usual if it is another sender's", () => {
    expect(overBudget(walkOf("tools"), "somebody else").every(isAsUsual)).toBe(true);
  });
});

describe("the session machine when a sender is banned", () => {
  const wasInRun = ({ before, event }) => idsOf(before.context.run?.inputs ?? []).includes(event.messages[0]);

  it.each(
    Object.entries({
      "forgets nobody else's message": ({ before, event, after }) =>
        messagesIn(before.context).every((id) => id === event.messages[0] || messagesIn(after.context).includes(id)),
      "stops a run that is theirs alone, and names the ban": (step) =>
        !wasInRun(step) ||
        idsOf(step.before.context.run.inputs).length > 1 ||
        step.emitted("decide").some(({ verdict }) => same(verdict, { fate: "stopped", ...BAN })),
      "leaves no call of their run waiting for approval": (step) =>
        !wasInRun(step) || !step.after.matches({ suspended: "awaitingApproval" }),
      "ends each task once": PEOPLE_RULES["every task that is opened ends exactly once"],
      "gives each call one result": RULES["every tool call gets exactly one result"],
    }),
  )("%s", (_, holds) => {
    expect(banSteps().find((step) => !holds(step))?.before.value).toBeUndefined();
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

describe("the session machine with a beforeTurn hook", () => {
  const entriesOf = ({ context }) => context.unheard ?? [];
  const asked = (snapshot) => entriesOf(snapshot).flatMap(({ id, check }) => (check === "asked" ? id : []));
  const listed = (step, type) => step.emitted(type).flatMap(({ messages, messageId }) => messages ?? messageId);

  it.each(
    Object.entries({
      "gives a message that needs a check to no queue or run": ({ event, after }) =>
        !event.needsCheck || entriesOf(after).some(({ id, check }) => check && id === event.input.id),
      "hands a message back only once it and all before it in its conversation have been passed": (step) =>
        listed(step, "readHeard").every((id) => {
          const { event, before, after } = step;
          const { source, check } = entriesOf(before).find((entry) => entry.id === id);
          const isPassed = !check || (event.type === "checked" && event.messageId === id && !event.isRefused);
          return isPassed && entriesOf(after).every((entry) => entry.source !== source || entry.id > id);
        }),
      "has asked about each message that has its transcript": ({ after }) =>
        entriesOf(after).every(({ check, input }) => check !== "due" || input),
      "asks once, and again only if the question was lost": (step) =>
        same(
          listed(step, "check"),
          asked(step.after).filter(
            (id) => step.event.type === "transcription.lost" || !asked(step.before).includes(id),
          ),
        ),
      "refuses just the message that a hook refused, and forgets it": (step) => {
        const { event, before, after } = step;
        const isRefused = event.isRefused && entriesOf(before).some(({ id, check }) => check && id === event.messageId);
        if (!isRefused) return listed(step, "refuseByHook").length === 0;
        return (
          same(listed(step, "refuseByHook"), [event.messageId]) && !messagesIn(after.context).includes(event.messageId)
        );
      },
      "is not idle while one waits": ({ after }) => !after.matches("idle") || entriesOf(after).length === 0,
    }),
  )("%s", (_, holds) => {
    expect(counterexample(checkWalk(), holds)).toBeUndefined();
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

  it.each(["tools", "failures", "debounce", "everyTask"])(
    "takes each %s step alike after being stored and restored",
    (name) => {
      const restored = {};
      const outcome = ({ after, effects }) => JSON.stringify([after.value, after.context, effects]);
      const behavesAlike = (step) => {
        restored[step.from] ??= decodeSnapshot(encodeSnapshot(step.before));
        const first = outcome(step);
        const again = outcome(take(sessionMachine, restored[step.from], step.event));
        // Storing drops undefined fields, which can change the order of keys.
        return first === again || isDeepStrictEqual(JSON.parse(first), JSON.parse(again));
      };
      expect(counterexample((name in SCENARIOS ? walkOf : peopleWalk)(name), behavesAlike)).toBeUndefined();
    },
  );
});
