import { LRUCache } from "lru-cache";
import type { Clock } from "../clock.ts";

const FREE_FAILURES = 10;
const FORGIVEN_AFTER_MS = 60_000;
const SPACING_MS = 500;
const LONGEST_WAIT_MS = 10_000;
const MOST_CLIENTS = 1000;

type Attempts = Record<"failures" | "lastFailureAt" | "nextTurnAt", number>;

/**
 * Slows guessing. After a few failures a client's attempts are spaced out before they are judged, right or wrong, so
 * that neither parallel guesses nor the timing of an answer helps, and the right secret still gets in.
 */
export class LoginThrottle {
  readonly #clients = new LRUCache<string, Attempts>({ max: MOST_CLIENTS });

  constructor(private readonly clock: Clock) {}

  turnFor(client: string): "now" | "refused" | Promise<void> {
    const now = this.clock.now();
    const record = this.#clients.peek(client);
    if (record && now - record.lastFailureAt >= FORGIVEN_AFTER_MS) this.#clients.delete(client);
    else if (record && record.failures >= FREE_FAILURES) {
      const turnAt = Math.max(now, record.nextTurnAt) + SPACING_MS;
      if (turnAt - now > LONGEST_WAIT_MS) return "refused";
      record.nextTurnAt = turnAt;
      return new Promise((resolve) => this.clock.at(turnAt, resolve));
    }
    return "now";
  }

  /** Returns how many failures of the client are not forgiven yet. */
  failed(client: string): number {
    const record = this.#clients.get(client) ?? { failures: 0, lastFailureAt: 0, nextTurnAt: 0 };
    this.#clients.set(client, { ...record, failures: record.failures + 1, lastFailureAt: this.clock.now() });
    return record.failures + 1;
  }
}
