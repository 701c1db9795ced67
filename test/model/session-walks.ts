// Walks that the reference queue does not follow, since it keeps no backlog and knows only today's inputs.
import { sessionMachine } from "../../machines/session/machine.ts";
import { GRANT, idleSession } from "../machines/drive.ts";
import { failed, final, formatOne, message } from "../machines/session-events.ts";
import { explore, timerEvents } from "./explore.ts";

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
  const abstract = ({ context: { queue, batches, backlog, deadlines } }) => [
    queue.length,
    batches.length,
    backlog?.count,
    Object.keys(deadlines).sort(),
  ];
  return [nearlyFull, atBound, chatter].flatMap((start) =>
    explore(sessionMachine, { from: start, events: backlogEvents, abstract }),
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
