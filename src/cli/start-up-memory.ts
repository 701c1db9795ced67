import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";

/** By then the channels have connected, and what waited for them is answered. */
const SETTLED_MS = 5000;

async function collectGarbage(): Promise<void> {
  const { Session } = await import("node:inspector/promises");
  // This session is inside the process. It opens no port.
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage").finally(() => setImmediate(() => session.disconnect()));
}

/**
 * Loading makes V8 grow its heap by about 12 MB, which an idle gateway never needs again. V8 gives that back by itself
 * after 8 s, 16 s or much later, so it is asked to, once.
 */
export function releaseStartUpMemory(log: Log): void {
  const failed = (error: unknown): void => log.debug(`could not release the start-up's memory: ${messageOf(error)}`);
  setTimeout(() => void collectGarbage().catch(failed), SETTLED_MS).unref();
}
