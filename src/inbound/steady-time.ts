import { type Clock, systemClock } from "../clock.ts";

/** A time in milliseconds for measuring waits. It only goes forwards, however the clock is set. */
export function steadyTime(clock: Clock): () => number {
  if (clock === systemClock) return () => performance.timeOrigin + performance.now();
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
