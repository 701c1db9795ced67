import { setImmediate as nextTurn } from "node:timers/promises";
import type { Clock } from "../clock.ts";

export interface VirtualClock extends Clock {
  /** Lets the gateway do all that it can without time passing. It does not wait for the network or a child process. */
  settle(): Promise<void>;
  /** Moves time on, firing each timer in turn and settling after it. */
  advance(ms: number): Promise<void>;
  /** How many timers are set. */
  pending(): number;
}

/** A clock that moves only when told to, and whose `random` is always 0.5. */
export function createVirtualClock(start: number = Date.UTC(2026, 0, 1, 12)): VirtualClock {
  const timers = new Set<{ time: number; callback: () => void }>();
  let now = start;
  let busy = 0;

  async function settle(): Promise<void> {
    do await nextTurn();
    while (busy > 0);
  }

  function fireNext(end: number): boolean {
    let next;
    for (const timer of timers) if (timer.time <= end && timer.time < (next?.time ?? Infinity)) next = timer;
    if (!next) return false;
    timers.delete(next);
    now = Math.max(now, next.time);
    next.callback();
    return true;
  }

  return {
    now: () => now,
    random: () => 0.5,
    at(time, callback) {
      const timer = { time, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    soon(callback) {
      busy++;
      setImmediate(() => {
        busy--;
        callback();
      });
    },
    settle,
    pending: () => timers.size,
    async advance(ms) {
      const end = now + ms;
      do await settle();
      while (fireNext(end));
      now = end;
    },
  };
}
