import type { Cancel, Clock } from "../../clock.ts";

const SECOND_MS = 1000;

/** Runs tasks in the order given, a limited number each second. One that is cancelled while it waits costs nothing. */
export class Pacer {
  readonly #waiting = new Set<() => void>();
  #second = { start: -Infinity, used: 0 };
  #cancelWait: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly perSecond: number,
  ) {}

  add(task: () => void): Cancel {
    this.#waiting.add(task);
    // What the caller is about to send, such as the model's request, goes out first.
    this.clock.soon(() => this.#serve());
    return () => {
      this.#waiting.delete(task);
      if (this.#waiting.size === 0) this.#cancelWait?.();
    };
  }

  #serve(): void {
    this.#cancelWait?.();
    const now = this.clock.now();
    // The clock may also have been set back.
    if (now < this.#second.start || now >= this.#second.start + SECOND_MS) this.#second = { start: now, used: 0 };
    for (const task of this.#waiting) {
      if (this.#second.used === this.perSecond) {
        this.#cancelWait = this.clock.at(this.#second.start + SECOND_MS, () => this.#serve());
        return;
      }
      this.#second.used++;
      this.#waiting.delete(task);
      task();
    }
  }
}
