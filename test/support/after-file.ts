import { AsyncLocalStorage } from "node:async_hooks";
import { afterAll, vi } from "vitest";

const run = vi.spyOn(AsyncLocalStorage.prototype, "run");

// The next file runs in the same process. Vitest itself restores only the spies.
afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  // Baileys leaves one enabled for each socket, and before Node 24 each slows every later promise.
  for (const storage of new Set(run.mock.contexts)) storage.disable();
});
