import type { Database } from "../../storage/database.ts";

export interface Store {
  db: Database;
}

/** An open database transaction, and what must happen in memory when it commits or is undone. */
export class Transaction<S extends Store> {
  readonly #onCommit: (() => void)[] = [];
  readonly #onRollback: (() => void)[] = [];

  constructor(
    readonly store: S,
    readonly now: number,
  ) {}

  /** Anything that the outside world could notice waits here. */
  afterCommit(action: () => void): void {
    this.#onCommit.push(action);
  }

  onRollback(undo: () => void): void {
    this.#onRollback.push(undo);
  }

  /** If `work` throws, everything it did is undone, in the database and in memory. Calls may nest. */
  atomically<T>(work: () => T): T {
    const [commits, rollbacks] = [this.#onCommit.length, this.#onRollback.length];
    try {
      return this.store.db.atomically(work);
    } catch (error) {
      this.#onCommit.length = commits;
      for (const undo of this.#onRollback.splice(rollbacks).reverse()) undo();
      throw error;
    }
  }

  /** What was waiting for the commit, in order. */
  takeCommitActions(): (() => void)[] {
    return this.#onCommit.splice(0);
  }
}
