import { setTimeout as sleep } from "node:timers/promises";
import { ChannelError } from "../contract.ts";

const BURST = 5;
/** Well under the gateway's deadline for a send. */
const LONGEST_WAIT_MS = 10_000;

/** Keeps all conversations of one connection together under the rate at which servers throw a client out. */
export class Pacer {
  /** When the lines sent so far no longer count against the rate. */
  #clearAt = 0;

  constructor(private readonly intervalMs: number) {}

  async turn(signal: AbortSignal, longestWaitMs = LONGEST_WAIT_MS): Promise<void> {
    const now = performance.now();
    const clearAt = Math.max(this.#clearAt, now) + this.intervalMs;
    const waitMs = Math.ceil(clearAt - BURST * this.intervalMs - now);
    if (waitMs > longestWaitMs) throw new ChannelError("transient", "Too many IRC lines are waiting", waitMs);
    this.#clearAt = clearAt;
    if (waitMs > 0) await sleep(waitMs, undefined, { signal });
  }
}
