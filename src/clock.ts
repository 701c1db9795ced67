export type Cancel = () => void;

/** Time and chance, passed in so that tests can control both. */
export interface Clock {
  now(): number;
  /** Milliseconds on a clock that nobody can set. With it, timers keep their length when `now` jumps. */
  elapsed?(): number;
  /** Calls back at an absolute time, or soon if that has passed. */
  at(time: number, callback: () => void): Cancel;
  /** Calls back once the I/O that is ready now has been handled. */
  soon(callback: () => void): void;
  /** A number in [0, 1). */
  random(): number;
}

// A longer timeout overflows and fires at once.
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  at(time, callback) {
    let timer: NodeJS.Timeout;
    const arm = (): void => {
      const delay = Math.max(0, time - Date.now());
      timer = delay > LONGEST_TIMEOUT_MS ? setTimeout(arm, LONGEST_TIMEOUT_MS) : setTimeout(callback, delay);
    };
    arm();
    return () => clearTimeout(timer);
  },
  soon: (callback) => void setImmediate(callback),
  random: () => Math.random(),
};

/** Resolves after `ms`, or rejects with the signal's reason. */
export function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => {
      cancel();
      reject(signal.reason);
    };
    const cancel = clock.at(clock.now() + ms, () => {
      signal.removeEventListener("abort", abort);
      resolve();
    });
    signal.addEventListener("abort", abort, { once: true });
  });
}

/**
 * Gives `work` a signal that aborts after `ms`, and rejects with `expired()` at that moment even if the work
 * ignores it.
 */
export function withTimeout<T>(
  clock: Clock,
  ms: number,
  expired: () => Error,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const working = work(controller.signal);
    const cancel = clock.at(clock.now() + ms, () => {
      const error = expired();
      reject(error);
      controller.abort(error);
    });
    working.then(resolve, reject).finally(cancel);
  });
}

/** Waits for `work`, but no longer than `ms`, and does not say how it ended. */
export async function atMost(clock: Clock, ms: number, work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
  await withTimeout(clock, ms, () => new Error("the wait is over"), work).catch(() => {});
}

/** A time in milliseconds for measuring waits. It only goes forwards, however the clock is set. */
export function steadyTime(clock: Clock): () => number {
  const origin = clock.now() - (clock.elapsed?.() ?? 0);
  if (clock.elapsed) return () => origin + (clock.elapsed?.() ?? 0);
  // Another clock has only its time of day. A step back hides how long it has been, so it counts as time gone by.
  let last = clock.now();
  let steady = last;
  return () => {
    const now = clock.now();
    steady += Math.abs(now - last);
    last = now;
    return steady;
  };
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
}

/** As `Promise.withResolvers`, which Node 20 lacks. */
export function withResolvers<T = void>(): {
  promise: Promise<T>;
  resolve: (value: T) => void;
  reject: (error: unknown) => void;
} {
  let settlers = { resolve: (_value: T) => {}, reject: (_error: unknown) => {} };
  const promise = new Promise<T>((resolve, reject) => (settlers = { resolve, reject }));
  return { promise, ...settlers };
}
