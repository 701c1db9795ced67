import { type Deadlines, earliest, type TimerEvent } from "../../machines/deadlines.ts";
import type { Cancel, Clock } from "../clock.ts";

/** Rings at the earliest of a machine's deadlines. */
export class Alarm<Name extends string> {
  #armed: { event: TimerEvent<Name>; cancel: Cancel } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly ring: (event: TimerEvent<Name>) => void,
  ) {}

  set(deadlines: Deadlines<Name>): void {
    const event = earliest(deadlines);
    if (event?.type === this.#armed?.event.type && event?.due === this.#armed?.event.due) return;
    this.#armed?.cancel();
    this.#armed = event && { event, cancel: this.clock.at(event.due, () => this.#fire(event)) };
  }

  #fire(event: TimerEvent<Name>): void {
    this.#armed = undefined;
    this.ring(event);
  }
}
