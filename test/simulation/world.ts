import { setImmediate as flushPromises } from "node:timers/promises";

/**
 * Time and chance for one simulation. Everything that happens is a task here, so a seed decides it all. With
 * `onlyFaults`, no other fault happens.
 */
export function createWorld(seed, onlyFaults) {
  let state = seed;
  let now = Date.UTC(2026, 0, 1);
  /** Latest first. */
  const tasks = [];

  // A 32-bit counter through an integer hash.
  function random() {
    let bits = (state = (state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  function at(time, run) {
    const task = { time: Math.max(time, now), run };
    tasks.splice(tasks.findLastIndex((other) => other.time > task.time) + 1, 0, task);
    return () => {
      if (tasks.includes(task)) tasks.splice(tasks.indexOf(task), 1);
    };
  }

  const world = {
    /** While false, nothing goes wrong. */
    hasFaults: true,
    /** How often each fault was injected. */
    faults: {},
    /** How many processes were killed, by whichever fault. */
    kills: 0,
    /** How far the clock that the gateway reads is from `now`. */
    clockErrorMs: 0,
    now: () => now,
    random,
    at,
    after: (ms, run) => at(now + ms, run),
    sleep: (ms) => new Promise((resolve) => at(now + ms, resolve)),
    below: (limit) => Math.floor(random() * limit),
    pick: (options) => options[world.below(options.length)],

    fault(name, chance) {
      const happens = world.hasFaults && (onlyFaults?.includes(name) ?? true) && random() < chance;
      if (happens) world.faults[name] = (world.faults[name] ?? 0) + 1;
      return happens;
    },

    maySetClock(chance) {
      if (world.fault("clock step", chance)) world.clockErrorMs += world.pick([-3_600_000, -5000, 5000, 3_600_000]);
    },

    async step() {
      const task = tasks.pop();
      now = task.time;
      task.run();
      await flushPromises();
    },
  };
  return world;
}

/** A new one each time, since a shared one would keep all that ever waited on it in memory. */
export const never = () => new Promise(() => {});
