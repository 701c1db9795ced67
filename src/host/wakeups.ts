import { earliest } from "../../machines/deadlines.ts";
import type { Cancel, Clock } from "../clock.ts";
import type { Scope } from "../decisions/scope.ts";

/** Sends a session its next timer's event, unless a decision has changed that since the alarm rang. */
export function ringAlarm(scope: Scope, { due }: { due: number }): void {
  const timer = earliest(scope.host.router.snapshotOf(scope).context.deadlines);
  if (timer?.due === due) scope.send(timer);
}

/** One alarm for all the sessions that wait for a person. They may be many, and each costs only an entry here. */
export class Wakeups {
  readonly #dues = new Map<string, number>();
  #armed: { due: number; cancel: Cancel } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly ring: (key: string, due: number) => void,
  ) {}

  keys(): Iterable<string> {
    return this.#dues.keys();
  }

  set(key: string, due: number | undefined): void {
    if (due !== undefined) this.#dues.set(key, due);
    else if (this.#dues.delete(key) && this.#dues.size === 0) this.close();
    if (due !== undefined && due < (this.#armed?.due ?? Infinity)) this.#arm(due);
  }

  close(): void {
    this.#armed?.cancel();
    this.#armed = undefined;
  }

  #arm(due: number): void {
    this.close();
    this.#armed = { due, cancel: this.clock.at(due, () => this.#fire(Math.max(due, this.clock.now()))) };
  }

  #fire(now: number): void {
    this.#armed = undefined;
    let next = Infinity;
    for (const [key, due] of this.#dues) {
      if (due > now) next = Math.min(next, due);
      else if (this.#dues.delete(key)) this.ring(key, due);
    }
    if (next < Infinity) this.#arm(next);
  }
}
