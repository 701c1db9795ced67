import { randomUUID } from "node:crypto";
import { aborted, atMost, sleep, withResolvers, withTimeout } from "../clock.ts";
import { messageOf } from "../errors.ts";
import type { Stay } from "./objects/gateway.ts";
import type { Offer, Share } from "./protocol.ts";
import type { Restate } from "./restate.ts";

/** How long Restate tries to bring an invocation to this gateway, before the gateway asks for another. */
const ARRIVAL_MS = 5000;
const CHECK_MS = 1000;
const CUT_OFF_MS = 7000;

/** `id` is that of its invocation, which `end` ends. */
type Member = { id: string; over: Promise<void>; end: () => void };

/** Keeps this gateway in the hub's roster, and joins again whenever it has dropped out. */
export class Presence {
  readonly stays = new Map<string, Stay>();
  #current: Member | undefined;
  #pauseMs = 0;

  /** Without a share, the gateway must stop work at once: the hub may be giving its partitions to others. */
  constructor(
    private readonly restate: Restate,
    private readonly gateway: { offer(): Offer; shared(share: Share | undefined): void },
  ) {}

  /** Ends only by rejecting, when `signal` aborts. */
  async keep(signal: AbortSignal): Promise<never> {
    void aborted(signal).then(() => this.leave(0));
    for (;;) {
      this.#pauseMs = 0;
      await this.#join(signal);
      while (this.#current) await this.#check(this.#current);
      await sleep(this.restate.ports.clock, this.#pauseMs, signal);
    }
  }

  report(news: { offer?: Offer; ended?: number }): void {
    const id = this.#current?.id;
    const failed = (error: unknown): unknown => this.#current?.id === id && this.leave(ARRIVAL_MS, messageOf(error));
    if (id) this.restate.hub("report", { id, ...news }).catch(failed);
  }

  /** It joins again after `pauseMs`. */
  leave(pauseMs: number, problem?: string): void {
    const stay = this.#current;
    if (!stay) return;
    if (problem) this.restate.ports.log.warn(`this gateway gives up its share of the work for now: ${problem}`);
    [this.#current, this.#pauseMs] = [undefined, pauseMs];
    this.gateway.shared(undefined);
    stay.end();
    // The invocation says so too, but one whose stream is broken does that later.
    this.restate.hub("leave", { id: stay.id }).catch(() => {});
  }

  async #join(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.restate.ports;
    const key = randomUUID();
    const arrival = withResolvers();
    const { promise: over, resolve: end } = withResolvers();
    const isCurrent = (): boolean => this.#current?.over === over;
    const arrived: Stay["arrived"] = (id, lost) => {
      this.#current = { id, over, end };
      void aborted(lost).then(() => isCurrent() && this.leave(0, "it has lost touch with Restate"));
      arrival.resolve();
      return this.gateway.offer();
    };
    this.stays.set(key, { arrived, over, shared: (share) => isCurrent() && this.gateway.shared(share) });
    await this.restate
      .call(`${this.restate.nameOf("Gateway")}/${key}/attend/send`, { until: clock.now() + ARRIVAL_MS }, { signal })
      .catch((error: unknown) => signal.aborted || log.warn(`could not join the cluster: ${messageOf(error)}`));
    if (!signal.aborted) await atMost(clock, ARRIVAL_MS, () => arrival.promise);
    this.stays.delete(key);
  }

  /** Restate may still reach a gateway that cannot reach it, and would leave it its partitions for ever. */
  async #check(member: Member): Promise<void> {
    const { clock } = this.restate.ports;
    const expired = (): Error => new Error("it cannot reach Restate");
    try {
      await withTimeout(clock, CUT_OFF_MS, expired, () =>
        Promise.race([member.over, this.restate.call("restate/health")]),
      );
      await atMost(clock, CHECK_MS, () => member.over);
    } catch (error) {
      if (this.#current === member) this.leave(0, messageOf(error));
    }
  }
}
