import { backoffMs } from "../../machines/backoff.ts";
import { type Database, isDamage } from "../../storage/database.ts";
import type { Cancel, Clock } from "../clock.ts";
import { isOutage, StorageUnavailableError } from "../decisions/decision.ts";
import type { SessionRouter } from "../decisions/scope.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";

/** These keep one transaction from holding up the event loop under a flood. */
const MAX_JOBS_PER_COMMIT = 32;
const MAX_WORK_MS = 15;
const FIRST_RETRY_MS = 10;
const LONGEST_RETRY_MS = 500;
/** How long a caller who can try again is kept waiting for storage to come back. */
export const PATIENCE_MS = 30_000;

export interface Transaction {
  now: number;
  /** Anything that the outside world could notice waits here. */
  afterCommit: (() => void)[];
  /** The `addressKey` of each conversation that it holds a reply for. */
  addresses: Set<string>;
  /** For each table, the last ID that it has given out. */
  lastIds: Map<string, number>;
  allOrNothing(this: void, write: () => void): void;
}

interface Job {
  /** If it throws, it has undone what it wrote. */
  run(tx: Transaction): void;
  reject(error: unknown): void;
  /** When storage fails, it is tried until this time. Without one, it is tried for ever. */
  until?: number;
}

/** A savepoint copies each page that is written, so only a transaction that is tried again has them. */
function orFailTransaction(write: () => void): void {
  try {
    write();
  } catch (error) {
    throw isDamage(error) ? error : new StorageUnavailableError(messageOf(error));
  }
}

/** The one writer of a database. Work that arrives together shares a transaction, and so one sync to disk. */
export class Committer {
  #queue: Job[] = [];
  #state: "idle" | "scheduled" | "closed" = "idle";
  #failures = 0;
  /** How many jobs the next transaction may take. */
  #room = MAX_JOBS_PER_COMMIT;
  #cancelRetry: Cancel | undefined;

  constructor(
    private readonly db: Database,
    private readonly actors: Pick<SessionRouter, "atomically">,
    private readonly ports: { clock: Clock; log: Log },
    /** Throws if a commit would not be in the state directory, or not this process's to make. */
    private readonly checkFiles: () => void = () => {},
  ) {}

  get isFailing(): boolean {
    return this.#failures > 0;
  }

  /** A job that another adds joins its transaction if there is room, and is dropped if that fails. */
  add(job: Job): void {
    if (this.#state === "closed") return job.reject(new StorageUnavailableError("The gateway is stopping"));
    this.#queue.push(job);
    if (this.#state === "scheduled") return;
    this.#state = "scheduled";
    this.#gather(0);
  }

  /** Commits what it can, and turns away the rest. The database stays open. */
  close(): void {
    this.#cancelRetry?.();
    while (this.#queue.length > 0 && this.#commitBatch());
    this.#state = "closed";
    for (const job of this.#queue.splice(0)) this.add(job);
  }

  /** Waits for as long as each turn of the event loop brings more work, which then shares the sync. */
  #gather(queuedBefore: number): void {
    this.ports.clock.soon(() => {
      const queued = this.#queue.length;
      if (queued > queuedBefore && queued < MAX_JOBS_PER_COMMIT) this.#gather(queued);
      else this.#flush();
    });
  }

  #flush(): void {
    const { clock } = this.ports;
    if (this.#state === "closed") return;
    if (!this.#commitBatch()) {
      const delay = backoffMs(this.#failures, FIRST_RETRY_MS, LONGEST_RETRY_MS, clock.random());
      this.#cancelRetry = clock.at(clock.now() + delay, () => this.#flush());
    } else if (this.#queue.length > 0) clock.soon(() => this.#flush());
    else this.#state = "idle";
  }

  /** Returns false if it has to wait for storage. */
  #commitBatch(): boolean {
    const { clock, log } = this.ports;
    const allOrNothing = this.isFailing ? (write: () => void) => this.db.atomically(write) : orFailTransaction;
    const tx: Transaction = {
      now: clock.now(),
      afterCommit: [],
      addresses: new Set(),
      lastIds: new Map(),
      allOrNothing,
    };
    const queued = this.#queue.length;
    let done = 0;
    let isCommitting = false;
    try {
      this.checkFiles();
      const work = (): void => {
        for (const job of this.#queue) {
          this.#run(tx, job);
          if (++done === this.#room || clock.now() - tx.now >= MAX_WORK_MS) break;
        }
        isCommitting = true;
      };
      // The actors never keep what the database does not.
      this.actors.atomically(tx.now, () => this.db.atomically(work));
    } catch (error) {
      this.#queue.length = queued;
      if (isDamage(error)) this.#isolate(isCommitting ? done - 1 : done, error);
      else this.#keepForRetry(error);
      return isDamage(error);
    }
    this.#room = MAX_JOBS_PER_COMMIT;
    this.#queue.splice(0, done);
    if (this.#failures > 0) log.info({ file: this.db.file }, "storage is back");
    this.#failures = 0;
    for (const action of tx.afterCommit) this.#perform(action);
    return true;
  }

  #perform(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.ports.log.error({ err: error }, "an action failed after its commit");
    }
  }

  /**
   * Damage spoils the whole transaction, and waiting does not mend it. So the jobs before the one that met it are
   * committed without it, and it fails once it has met the damage on its own.
   */
  #isolate(index: number, damage: unknown): void {
    this.#room = index || MAX_JOBS_PER_COMMIT;
    if (index === 0) this.#perform(() => this.#queue.shift()?.reject(damage));
  }

  /** A job that throws fails alone. A failure of storage itself ends the whole transaction. */
  #run(tx: Transaction, job: Job): void {
    try {
      job.run(tx);
    } catch (error) {
      if (isOutage(error)) throw error;
      tx.afterCommit.push(() => job.reject(error));
    }
    this.db.checkUnspoiled();
  }

  #keepForRetry(cause: unknown): void {
    const problem = `Cannot write to ${this.db.file}: ${messageOf(cause)}`;
    if (this.#failures++ === 0) this.ports.log.warn(`${problem}. Nothing is acknowledged until that mends.`);
    const now = this.ports.clock.now();
    if (this.#queue.every(({ until = Infinity }) => now < until)) return;
    // All requests are turned away together, or a later message could be stored ahead of an earlier one.
    const requests = this.#queue.filter(({ until }) => until !== undefined);
    this.#queue = this.#queue.filter(({ until }) => until === undefined);
    for (const request of requests) request.reject(new StorageUnavailableError(problem));
  }
}
