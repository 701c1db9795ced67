import { createActor } from "xstate";
import { stateOf, sessionMachine } from "../../machines/session/machine.ts";
import { message } from "./session-events.ts";

/** A real actor on a clock that only alarms move. `current(context)` numbers an event as news of the latest work. */
export function drive(machine, { input, current }) {
  const actor = createActor(machine, { input });
  const driver = {
    now: 1_000_000,
    /** What the latest `send` or `ring` emitted. */
    effects: [],
    emitted: (type) => driver.effects.filter((effect) => effect.type === type),
    snapshot: () => actor.getSnapshot(),
    context: () => actor.getSnapshot().context,

    send(...events) {
      driver.effects = [];
      for (const event of events) {
        actor.send({ at: driver.now, ...current(driver.context()), ...event });
        if (actor.getSnapshot().status === "error") throw actor.getSnapshot().error;
      }
      return driver;
    },

    /** How long until each timer is due. */
    timers: () =>
      Object.fromEntries(Object.entries(driver.context().deadlines).map(([name, due]) => [name, due - driver.now])),

    /** Waits for a timer, and returns how long that took. */
    ring(name) {
      const waitedMs = driver.timers()[name];
      driver.now += waitedMs;
      driver.send({ type: `timer.${name}`, due: driver.now });
      return waitedMs;
    },
  };
  actor.on("*", (effect) => driver.effects.push(effect));
  actor.subscribe({ error() {} });
  actor.start();
  return driver;
}

export const GRANT = { type: "slot.granted" };

export function idleSession() {
  const session = drive(sessionMachine, { current: ({ step }) => ({ step }) });
  return Object.assign(session, {
    state: () => stateOf(session.snapshot()),
    types: () => session.effects.map(({ type }) => type),
    /** The last verdict on a message among the latest effects. */
    verdict: (id) => session.emitted("decide").findLast(({ messages }) => messages.includes(id))?.verdict,
  });
}

/** A session whose model has just been called for message 1. */
export const runningSession = (options) => idleSession().send(message(1, options), GRANT);
