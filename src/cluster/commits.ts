import { pack } from "../../storage/replica/pack.ts";
import { inGroups } from "../../storage/replica/pages.ts";
import { jobsOfScope, ownerOfScope } from "../decisions/scope-keys.ts";
import { type Answer, type Commit, MESSAGE_BYTES, type Named, pageName, type PartitionHead } from "./protocol.ts";
import type { Replica } from "./replica.ts";
import type { Restate } from "./restate.ts";
import type { RowIds } from "./row-ids.ts";

/** Resolves once Restate has stored all of it. */
export async function sendCommit(restate: Restate, partition: string, whole: Omit<Commit, "staged">): Promise<void> {
  const parts = [...inGroups(whole.values, MESSAGE_BYTES)];
  const commit: Commit = { ...whole, values: parts.pop() ?? [], staged: parts.length };
  for (const [index, values] of parts.entries())
    await restate.partition(partition, "stage", { head: whole.head, index, values });
  if (!(await restate.partition(partition, "commit", commit)))
    throw new Error(`it no longer holds partition ${partition}`);
}

/** Stores a partition's decisions in Restate. All that are made while one commit is under way share the next. */
export class Commits {
  /** By scope, the pages that were written since the last commit began. */
  readonly touched = new Map<string, Set<number>>();
  /** No commit begins while this is set. */
  pause: Promise<unknown> | undefined;
  #answers: Answer[] = [];
  #waiters: { stored(): void; lost?(): void }[] = [];
  #state: "idle" | "committing" | "lost" = "idle";

  /** `head` is that of the next commit, so far. After `failed`, what SQLite has of the partition cannot be stored. */
  constructor(
    private readonly partition: string,
    readonly head: PartitionHead,
    private readonly ports: { replica: Replica; ids: RowIds; failed(error: unknown): void },
  ) {}

  whenStored(stored: () => void, lost?: () => void): void {
    if (this.#state === "lost") return lost?.();
    this.#waiters.push({ stored, lost });
    if (this.#state === "idle")
      this.#work().catch((error: unknown) => this.#state === "lost" || this.ports.failed(error));
  }

  answer(answer: Answer): void {
    this.head.unanswered = this.head.unanswered.filter((number) => number !== answer.number);
    this.#answers.push(answer);
    this.whenStored(() => {});
  }

  lose(): void {
    this.#state = "lost";
    for (const waiter of this.#waiters.splice(0)) waiter.lost?.();
  }

  async #work(): Promise<void> {
    const { restate } = this.ports.replica;
    for (this.#state = "committing"; this.#waiters.length > 0;) {
      await new Promise<void>((resolve) => restate.ports.clock.soon(resolve));
      while (this.pause) await this.pause;
      const count = this.#waiters.length;
      const commit = count > 0 && this.#next();
      if (commit) await sendCommit(restate, this.partition, commit);
      for (const waiter of this.#waiters.splice(0, count)) waiter.stored();
    }
    if (this.#state === "committing") this.#state = "idle";
  }

  #next(): Omit<Commit, "staged"> | undefined {
    const { head } = this;
    const changed = [...this.touched].filter(([, pages]) => pages.size > 0);
    this.touched.clear();
    if (changed.length + this.#answers.length === 0 && !head.isClosed) return undefined;
    const busy = new Set(head.busy);
    const values: Named[] = [];
    for (const [scope, touched] of changed) {
      const copy = this.ports.replica.copyOf(scope);
      // Whoever takes the partition has to know when its jobs fall due.
      const hasJobs = jobsOfScope(scope) !== undefined;
      const isBusy = !hasJobs && copy.isBusy(ownerOfScope(scope));
      busy[isBusy || hasJobs ? "add" : "delete"](scope);
      const pages = copy.db.atomically(() => pack(copy, scope, touched, head.version + 1, isBusy));
      for (const [number, page] of pages) values.push([pageName(scope, number), page]);
    }
    Object.assign(head, { version: head.version + 1, busy: [...busy], lastId: this.ports.ids.last });
    return { head: { ...head }, values, answers: this.#answers.splice(0) };
  }
}
