import { once } from "node:events";
import type { Cancel } from "../clock.ts";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import { messageOf } from "../errors.ts";
import type { HostPorts } from "../host/host.ts";
import type { ClusterDeliveries } from "./deliveries.ts";
import type { Follower } from "./follower.ts";
import type { Replica } from "./replica.ts";
import type { Restate } from "./restate.ts";

const ASK_AGAIN_MS = 10_000;

export interface ReadersPorts extends Pick<HostPorts, "connections" | "clock" | "log"> {
  restate: Restate;
  replica: Replica;
  follower: Follower;
  deliveries: ClusterDeliveries;
}

/** Has one gateway at a time read from each channel account and send its outbox. */
export class Readers {
  readonly #held = new Map<string, AbortController>();
  #accounts: readonly string[] = [];
  #cancel: Cancel | undefined;

  constructor(private readonly ports: ReadersPorts) {}

  /** Asks Restate for a reader of each account, and lets go of any that has left the config. */
  want(accounts: readonly string[]): void {
    const { restate, clock, log } = this.ports;
    this.#accounts = accounts;
    for (const [account, held] of this.#held) if (!accounts.includes(account)) held.abort();
    const asked = Promise.all(accounts.map((account) => restate.ensure("reader", account, "hold")));
    // A gateway whose config lacks the account ends the duty, so it is asked for again and again.
    void asked
      .catch((error: unknown) => log.debug(`could not ask for a reader: ${messageOf(error)}`))
      .then(() => {
        if (this.#accounts !== accounts || accounts.length === 0) return;
        this.#cancel = clock.at(clock.now() + ASK_AGAIN_MS, () => this.want(accounts));
      });
    this.#cancel?.();
  }

  stop(): void {
    this.#accounts = [];
    this.#cancel?.();
  }

  /** Resolves when the account leaves the config, and rejects when Restate is lost. */
  async hold(account: string, signal: AbortSignal): Promise<void> {
    const { connections, log, follower, replica, deliveries } = this.ports;
    if (!this.#accounts.includes(account)) return;
    // The last reader's cursor and unsent replies have to be here first.
    await Promise.all([follower.catchUp(), replica.refresh(SHARED_SCOPE)]);
    signal.throwIfAborted();

    const held = new AbortController();
    // An earlier attempt on this gateway may not have heard yet that it is over.
    if (this.#held.has(account)) this.#release(account);
    this.#held.set(account, held);
    log.info(`this gateway now serves ${account}`);
    connections.lead(account);
    deliveries.adopt(account);
    try {
      await once(held.signal, "abort", { signal });
    } finally {
      if (this.#held.get(account) === held) this.#release(account);
    }
  }

  #release(account: string): void {
    this.#held.delete(account);
    this.ports.deliveries.abandon(account);
    this.ports.connections.standBy(account);
  }
}
