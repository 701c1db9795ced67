import { setImmediate as pause } from "node:timers/promises";

const SLICE_MS = 10;

/** For long work on the disk. Call the result between its parts, and other sessions get their turn now and then. */
export function inSlices(signal: AbortSignal): () => Promise<void> {
  let start = performance.now();
  return async () => {
    if (performance.now() - start <= SLICE_MS) return;
    await pause(undefined, { signal });
    start = performance.now();
  };
}
