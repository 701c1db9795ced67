import { addAbortListener } from "node:events";

/** Settles as `work` does, or rejects with the signal's reason if that comes first. */
export function unlessAborted<T>(signal: AbortSignal, work: PromiseLike<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    void Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => listener[Symbol.dispose]());
  });
}

/** The life of one connection whose library reports by events. It ends with its parent, or at the first failure. */
export class Lifetime {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(parent: AbortSignal) {
    const listener = addAbortListener(parent, () => this.end(parent.reason));
    this.onEnd(() => listener[Symbol.dispose]());
  }

  readonly end = (reason: unknown): void => this.#controller.abort(reason);

  onEnd(action: () => void): void {
    addAbortListener(this.signal, action);
  }

  /** Gives up on `work` if the connection ends first. */
  during<T>(work: PromiseLike<T>): Promise<T> {
    return unlessAborted(this.signal, work);
  }

  /** Rejects with the reason for the end. */
  ended(): Promise<never> {
    return this.during(new Promise<never>(() => {}));
  }
}
