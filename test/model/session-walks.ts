// Walks that the reference queue does not follow, since it keeps no backlog and knows only today's plain inputs.
import { sessionMachine } from "../../machines/session/machine.ts";
import { GRANT, idleSession } from "../machines/drive.ts";
import { failed, final, formatOne, message } from "../machines/session-events.ts";
import { explore, timerEvents } from "./explore.ts";
import { abstract, eventsOf, inputsIn } from "./session-scenarios.ts";

const once = (make) => {
  let made;
  return () => (made ??= make());
};

const from = (id, more) => message(id, { source: `chat${id}`, sender: `p${id}`, debounceMs: 0, ...more });
const crowd = (count, more) => Array.from({ length: count }, (_, index) => from(index + 1, more));

function backlogEvents({ context }, now) {
  const ids = [...context.queue, ...context.batches.map(({ input }) => input)].map(({ id }) => id);
  const next = Math.max(100, ...ids, context.backlog?.lastId ?? 0) + 1;
  const count = context.backlog?.count ?? 0;
  const isCrowded = ids.length >= 30;
  const signals = [
    ...(isCrowded && (count < 2 || count === 19_968) ? [from(next)] : []),
    ...(isCrowded && ids.length < 32 && count > 0 ? [{ ...from(next), fromBacklog: true }] : []),
    ...(isCrowded ? [GRANT, { ...final("text"), step: context.step }] : []),
    ...(count > 0 ? [{ type: "stop" }, { type: "cancel", messageId: next - 1 }] : []),
  ];
  const timers = count > 2 ? [] : timerEvents(context, now).filter(({ type }) => type !== "timer.run");
  return [...signals.map((signal) => ({ ...signal, at: now })), ...timers];
}

/** From a queue that is nearly full, from one with a backlog at its bound, and from chatter that is debounced. */
export const backlogWalk = once(() => {
  const nearlyFull = idleSession()
    .send(...crowd(32))
    .snapshot();
  const full = idleSession()
    .send(...crowd(33))
    .snapshot();
  const atBound = sessionMachine.resolveState({
    ...full,
    context: { ...full.context, backlog: { count: 19_968, lastId: 99 } },
  });
  const chatter = idleSession()
    .send(...crowd(33, { kind: "unaddressed", hold: { group: "text", windowMs: 10 } }))
    .snapshot();
  const outline = ({ context: { queue, batches, backlog, deadlines } }) => [
    queue.length,
    batches.length,
    backlog?.count,
    Object.keys(deadlines).sort(),
  ];
  return [nearlyFull, atBound, chatter].flatMap((start) =>
    explore(sessionMachine, { from: start, events: backlogEvents, abstract: outline }),
  );
});

export const formatOneWalk = once(() =>
  explore(sessionMachine, {
    abstract: () => null,
    events: ({ value, context }, now) => [
      ...(value === "idle" ? [formatOne(1)] : [GRANT, { ...failed("transient"), step: context.step }]).map(
        (signal) => ({ ...signal, at: now }),
      ),
      ...timerEvents(context, now),
    ],
  }),
);

const unheardIn = ({ unheard = [] }) => unheard.map(({ id }) => id);
export const messagesIn = (context) => [
  ...inputsIn(context).flatMap(({ messages }) => messages),
  ...unheardIn(context),
];

/** For what the reference queue does not know: `extra` gives the events about each message that the session has. */
function walkWith(scenario, extra, more = () => []) {
  const usual = eventsOf({ ...scenario, messages: [] });
  const events = (snapshot, now) => {
    const ids = messagesIn(snapshot.context);
    const next = Math.max(0, ...ids) + 1;
    const hasRoom = ids.length < scenario.most;
    const arriving = scenario.messages.map(({ marks, ...facts }) => ({ ...message(next, facts), ...marks }));
    const signals = [...(hasRoom ? arriving : []), ...ids.flatMap((id) => extra(id, next, hasRoom)), ...more(next)];
    return [...signals.map((signal) => ({ ...signal, at: now + 100 })), ...usual(snapshot, now)];
  };
  const lineOf = ({ unheard = [] }) =>
    unheard.map(({ source, input, isStarted, check }) => [source, !input, isStarted, check]);
  const openEnds = ({ batches }) => batches.map(({ takesNext }) => takesNext);
  return explore(sessionMachine, {
    events,
    abstract: (snapshot) => [abstract(snapshot, scenario), lineOf(snapshot.context), openEnds(snapshot.context)],
  });
}

const edited = (messageId, next) => ({ type: "edited", messageId, input: message(next, { mode: "followup" }).input });
const deleted = (id) => ({ type: "deleted", messages: [id] });

export const revisionWalk = once(() =>
  walkWith(
    {
      messages: [{ mode: "collect" }, { hold: { group: "text", windowMs: 1000 }, mode: "collect" }],
      most: 2,
      replies: [failed("rate_limit")],
    },
    (id, next, hasRoom) => [deleted(id), ...(hasRoom ? [edited(id, next)] : [])],
    (next) => [edited(0, next), deleted(0)],
  ),
);

const SPOKEN = { needsTranscript: true };

export const speechWalk = once(() =>
  walkWith(
    {
      messages: [{ marks: SPOKEN }, { marks: SPOKEN, source: "b", sender: "raj" }, { debounceMs: 0, mode: "followup" }],
      most: 3,
      stops: true,
    },
    (id) => [{ type: "transcribed", messageId: id }, deleted(id)],
    () => [{ type: "transcription.lost" }],
  ),
);

const UNCHECKED = { needsCheck: true };

/** The last kind of message is one that the hooks have passed, as it comes back. */
export const checkWalk = once(() =>
  walkWith(
    {
      messages: [
        { marks: UNCHECKED },
        { marks: { ...UNCHECKED, ...SPOKEN } },
        { marks: UNCHECKED, source: "b", sender: "raj" },
        { marks: { wasUnheard: true }, debounceMs: 0, mode: "followup" },
      ],
      most: 2,
      stops: true,
    },
    (messageId) => [
      { type: "checked", messageId },
      { type: "checked", messageId, isRefused: true },
      { type: "transcribed", messageId },
      deleted(messageId),
    ],
    () => [{ type: "transcription.lost" }],
  ),
);

export const splitWalk = once(() =>
  walkWith(
    {
      messages: [{ hold: { group: "text", windowMs: 1000, takesNext: true } }, {}, { marks: { isCommand: true } }],
      most: 3,
    },
    () => [],
  ),
);
