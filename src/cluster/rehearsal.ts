import { isStorageFailure } from "../../storage/database.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import type { Services } from "../agent/services.ts";
import { messageOf, UserError } from "../errors.ts";
import { ownerOfScope } from "../host/scopes.ts";
import { phaseOf } from "../host/session-host.ts";
import type { AgentTransaction } from "../host/stores.ts";
import { type Store, Transaction } from "../host/transaction.ts";
import { slotsFor } from "../rules/queue.ts";
import { perform } from "../transactions.ts";
import { type ClusterJob, type Head, type JobOutcome, MAX_COMMIT_BYTES, sizeOf } from "./protocol.ts";
import type { Replica } from "./replica.ts";
import type { RowIds } from "./row-ids.ts";
import type { ClusterSessions } from "./sessions.ts";

/** What some jobs would do to a scope. */
export interface Rehearsed extends Pick<Head, "phase" | "deadlines"> {
  outcomes: JobOutcome[];
  rows: RowChange[];
  work?: NonNullable<Head["run"]>["work"];
  at: number;
  slots: number;
}

const UNDO = Symbol("undo");

/**
 * Runs the pipeline's own transactions on the replica, notes the rows that they change, and undoes them. The changes
 * become real only when Restate has stored them, so both hosts share all the code that decides anything.
 */
export class Rehearsal {
  constructor(
    private readonly services: Services,
    private readonly sessions: ClusterSessions,
    private readonly replica: Replica,
    private readonly ids: RowIds,
  ) {}

  async of(scope: string, head: Head, jobs: readonly ClusterJob[]): Promise<Rehearsed> {
    await this.replica.reach(scope, head.version);
    if (this.replica.mark(scope).version > head.version)
      throw new Error(`This gateway's copy of ${scope} is ahead of the cluster. Was Restate restored from a backup?`);
    this.ids.stayAbove(head.lastId);
    const rehearsed = this.#run(scope, head, jobs);
    if (sizeOf(rehearsed) <= MAX_COMMIT_BYTES) return rehearsed;
    if (jobs.length > 1) return this.of(scope, head, jobs.slice(0, 1));
    const [job, problem] = [jobs[0], "It changes more than a cluster can store at a time."];
    // A timer or a grant has no sender who could do this for it.
    if (job?.name === "signal")
      return this.of(scope, head, [{ name: "setAside", input: { signal: job.input.signal, problem } }]);
    return { ...this.#run(scope, head, []), outcomes: [{ problem, isUsers: true }] };
  }

  #run(scope: string, head: Head, jobs: readonly ClusterJob[]): Rehearsed {
    const { stores, clock } = this.services;
    const tx = new Transaction(stores.ofScope(scope).store, clock.now());
    const { phase, deadlines } = head;
    const slots = slotsFor(this.services.config());
    const rehearsed: Rehearsed = { outcomes: [], rows: [], phase, deadlines, at: tx.now, slots };
    tx.store.db.nextId = () => this.ids.next();
    try {
      tx.atomically(() => {
        rehearsed.rows = this.replica.copyOf(scope).changedBy(() => {
          rehearsed.outcomes = jobs.map((job) => this.#outcomeOf(tx, scope, job));
          if (ownerOfScope(scope) !== null) Object.assign(rehearsed, this.#sessionAfter(tx as AgentTransaction, scope));
        });
        throw UNDO;
      });
    } catch (error) {
      if (error !== UNDO) throw error;
    }
    return rehearsed;
  }

  #sessionAfter(tx: AgentTransaction, key: string): Pick<Rehearsed, "phase" | "deadlines" | "work"> {
    const snapshot = this.sessions.snapshot(tx, key);
    return { phase: phaseOf(snapshot), deadlines: snapshot.context.deadlines, work: this.sessions.work };
  }

  #outcomeOf(tx: Transaction<Store>, scope: string, job: ClusterJob): JobOutcome {
    if (tx.now > (job.until ?? Infinity))
      return { problem: "It reached the cluster too late. Do the gateways' clocks agree?", isUsers: false };
    try {
      return tx.atomically(() => {
        if (job.name !== "adopt") return { result: perform(this.services, tx, scope, job) };
        this.replica.copyOf(scope).addMissing(job.input);
        return {};
      });
    } catch (error) {
      if (isStorageFailure(error)) throw error;
      return { problem: messageOf(error), isUsers: error instanceof UserError };
    }
  }
}
