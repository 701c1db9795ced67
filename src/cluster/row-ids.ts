import type { Clock } from "../clock.ts";

const ORIGIN = Date.UTC(2026, 0, 1);
/** With this many, IDs stay safe integers until 2095. */
export const MAX_GATEWAYS = 4096;

/** Row IDs that no other gateway makes, and that grow with time: a millisecond, and then the gateway's number. */
export class RowIds {
  gateway = 0;
  /** The highest that was made or heard of. */
  last = 0;
  readonly #ticks = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  /** A session's rows keep their order, also if the last were written by a gateway whose clock is ahead. */
  stayAbove(id: number): void {
    this.last = Math.max(this.last, id);
    this.#ticks.clear();
  }

  /** Each table counts for itself, so that a busy gateway's IDs do not run ahead of its clock. */
  readonly next = (table: string): number => {
    const before = this.#ticks.get(table) ?? Math.floor(this.last / MAX_GATEWAYS);
    const tick = Math.max(before + 1, this.clock.now() - ORIGIN);
    this.#ticks.set(table, tick);
    this.last = Math.max(this.last, tick * MAX_GATEWAYS + this.gateway);
    return tick * MAX_GATEWAYS + this.gateway;
  };
}
