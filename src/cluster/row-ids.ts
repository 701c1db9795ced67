import type { Clock } from "../clock.ts";

const EPOCH = Date.UTC(2026, 0, 1);
/** With this many, IDs stay safe integers until 2095. */
export const MAX_GATEWAYS = 4096;

/** Row IDs that no other gateway makes, and that grow with time: a millisecond, and then the gateway's number. */
export class RowIds {
  #tick = 0;

  constructor(
    private readonly gateway: number,
    private readonly clock: Clock,
  ) {}

  /** A session's rows keep their order, also if the last were written by a gateway whose clock is ahead. */
  stayAbove(id: number): void {
    this.#tick = Math.max(this.#tick, Math.floor(id / MAX_GATEWAYS));
  }

  next(): number {
    this.#tick = Math.max(this.#tick + 1, this.clock.now() - EPOCH);
    return this.#tick * MAX_GATEWAYS + this.gateway;
  }
}
