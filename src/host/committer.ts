import { backoffMs } from "../../machines/backoff.ts";
import { isStorageFailure } from "../../storage/database.ts";
import type { Cancel, Clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import { type Store, Transaction } from "./transaction.ts";

/** These keep one transaction from holding up the event loop under a flood. */
const MAX_JOBS_PER_COMMIT = 32;
const MAX_WORK_MS = 15;
const FIRST_RETRY_MS = 10;
const LONGEST_RETRY_MS = 500;
/** How long a caller who can try again is kept waiting for storage to come back. */
export const PATIENCE_MS = 30_000;

export type Work<S extends Store, T> = (tx: Transaction<S>) => T;

interface Job<S extends Store> {
  /** Returns what to do once the work is committed. */
  run: Work<S, () => void>;
  reject(error: unknown): void;
  /** What to do when storage fails: keep trying, try until a time, or drop the job if it had run to its end. */
  retry: "always" | "never" | { until: number };
}

/** Nothing was stored. A transport that gets this must not acknowledge. */
export class StorageUnavailableError extends Error {
  override readonly name = "StorageUnavailableError";
}

/** The one writer of a database. Work that arrives together shares a transaction, and so one sync to disk. */
export class Committer<S extends Store> {
  #queue: Job<S>[] = [];
  #state: "idle" | "scheduled" | "closed" = "idle";
  #failures = 0;
  #cancelRetry: Cancel | undefined;

  constructor(
    readonly store: S,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  get isFailing(): boolean {
    return this.#failures > 0;
  }

  /** Resolves once the work is on disk. Rejects if it throws, or if storage stays unavailable. */
  request<T>(work: Work<S, T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const run: Job<S>["run"] = (tx) => resolve.bind(undefined, work(tx));
      this.#add({ run, reject, retry: { until: this.clock.now() + PATIENCE_MS } });
    });
  }

  /** For work that nobody else will repeat, such as a model's answer. It waits for storage however long that takes. */
  submit(work: Work<S, void>, retry: "always" | "never" = "always"): void {
    const reject = (error: unknown): void => {
      if (!(error instanceof StorageUnavailableError)) this.log.error({ err: error }, "could not record an event");
    };
    this.#add({ run: (tx) => (work(tx), () => {}), reject, retry });
  }

  /** Commits what it can, and turns away the rest. The database stays open. */
  close(): void {
    this.#cancelRetry?.();
    while (this.#queue.length > 0 && this.#commitBatch());
    this.#state = "closed";
    for (const job of this.#queue.splice(0)) this.#add(job);
  }

  #add(job: Job<S>): void {
    if (this.#state === "closed") return job.reject(new StorageUnavailableError("The gateway is stopping"));
    this.#queue.push(job);
    if (this.#state === "scheduled") return;
    this.#state = "scheduled";
    this.clock.soon(() => this.#flush());
  }

  #flush(): void {
    if (this.#state === "closed") return;
    if (!this.#commitBatch()) {
      const delay = backoffMs(this.#failures, FIRST_RETRY_MS, LONGEST_RETRY_MS, this.clock.random());
      this.#cancelRetry = this.clock.at(this.clock.now() + delay, () => this.#flush());
    } else if (this.#queue.length > 0) this.clock.soon(() => this.#flush());
    else this.#state = "idle";
  }

  #commitBatch(): boolean {
    const tx = new Transaction(this.store, this.clock.now());
    const outcomes: (() => void)[] = [];
    try {
      tx.atomically(() => {
        // A job may add another, such as the grant of a run slot, which then needs no commit of its own.
        for (const job of this.#queue) {
          outcomes.push(this.#run(tx, job));
          if (outcomes.length === MAX_JOBS_PER_COMMIT || this.clock.now() - tx.now >= MAX_WORK_MS) break;
        }
      });
    } catch (error) {
      this.#keepForRetry(outcomes.length, error);
      return false;
    }
    this.#queue.splice(0, outcomes.length);
    if (this.#failures > 0) this.log.info({ file: this.store.db.file }, "storage is back");
    this.#failures = 0;
    for (const action of [...tx.takeCommitActions(), ...outcomes]) this.#perform(action);
    return true;
  }

  /** A job that throws fails alone. A failure of storage itself ends the whole transaction. */
  #run(tx: Transaction<S>, job: Job<S>): () => void {
    try {
      return tx.atomically(() => job.run(tx));
    } catch (error) {
      if (isStorageFailure(error)) throw error;
      return () => job.reject(error);
    }
  }

  #perform(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.log.error({ err: error }, "an action failed after its commit");
    }
  }

  #keepForRetry(finished: number, cause: unknown): void {
    const problem = `Cannot write to ${this.store.db.file}: ${messageOf(cause)}`;
    if (this.#failures++ === 0) this.log.warn(`${problem}. Nothing is acknowledged until that mends.`);
    const now = this.clock.now();
    // All requests are turned away together, or a later message could be stored ahead of an earlier one.
    const outOfPatience = this.#queue.some(({ retry }) => typeof retry === "object" && retry.until <= now);
    this.#queue = this.#queue.filter((job, index) => {
      const kept = typeof job.retry === "object" ? !outOfPatience : job.retry === "always" || index >= finished;
      if (!kept) job.reject(new StorageUnavailableError(problem));
      return kept;
    });
  }
}
