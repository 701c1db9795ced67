import type { SessionNeeds } from "../../machines/router.ts";
import { isStorageFailure } from "../../storage/database.ts";
import type { RowChange } from "../../storage/replica/tables.ts";
import { decideAndWrite } from "../decisions/decide.ts";
import type { HistoryTaken } from "../decisions/decision.ts";
import { agentOfScope, ownerOfScope } from "../decisions/scope-keys.ts";
import type { Scope } from "../decisions/scope.ts";
import { messageOf, UserError } from "../errors.ts";
import type { HostPorts } from "../host/host.ts";
import { needsOf, Router } from "../host/router.ts";
import { slotsFor } from "../rules/queue.ts";
import { DECISIONS, inputOf, settingAside } from "./jobs.ts";
import { type ClusterJob, type Head, type JobOutcome, MAX_COMMIT_BYTES, sizeOf, TOO_LATE } from "./protocol.ts";
import type { Replica } from "./replica.ts";
import type { RowIds } from "./row-ids.ts";

/** What some jobs would do to a scope. */
export interface Rehearsed extends SessionNeeds, Pick<Head, "deadlines"> {
  outcomes: JobOutcome[];
  rows: RowChange[];
  /** Unset in what an older gateway left in a journal. */
  forOthers?: HistoryTaken[];
  work?: NonNullable<Head["run"]>["work"];
  at: number;
  slots: number;
}

/** Makes decisions on the replica, and turns their records into rows. Those count only once Restate has stored them. */
export class Rehearsal {
  constructor(
    private readonly ports: Pick<HostPorts, "stores" | "decisions" | "clock">,
    private readonly replica: Replica,
    private readonly ids: RowIds,
    /** As far as this gateway has heard. */
    private readonly othersWait: () => boolean,
  ) {}

  async of(scope: string, head: Head, jobs: readonly ClusterJob[]): Promise<Rehearsed> {
    await this.replica.reach(scope, head.version);
    if (this.replica.mark(scope).version > head.version)
      throw new Error(`This gateway's copy of ${scope} is ahead of the cluster. Was Restate restored from a backup?`);
    this.ids.stayAbove(head.lastId);
    const rehearsed = this.#run(scope, head, jobs);
    if (sizeOf(rehearsed) <= MAX_COMMIT_BYTES) return rehearsed;
    if (jobs.length > 1) return this.of(scope, head, jobs.slice(0, 1));
    const [job] = jobs;
    const problem = "It changes more than a cluster can store at a time.";
    // A timer or a grant has no sender who could do this for it.
    if (job?.name === "signal") return this.of(scope, head, [settingAside(job, problem)]);
    return { ...this.#run(scope, head, []), outcomes: [{ problem, isUsers: true }] };
  }

  #run(key: string, { phase, deadlines }: Head, jobs: readonly ClusterJob[]): Rehearsed {
    const { stores, decisions, clock } = this.ports;
    const store = stores.ofScope(key);
    const slots = slotsFor(decisions.config());
    const now = clock.now();
    const rehearsed: Rehearsed = { outcomes: [], rows: [], forOthers: [], phase, deadlines, at: now, slots };
    // The next event may come to another gateway, so no actor is kept. This router grants no slot: the hub's does.
    const router = new Router(slots, decisions, { othersWait: this.othersWait() });
    const allOrNothing = (write: () => void): void => store.db.atomically(write);
    // The gateway that stores a chunk need not be the one that sends it.
    const host = { now, router, allOrNothing, newId: () => this.ids.next(), leavesAtOnce: () => false };

    const decide = <Result>(work: (scope: never) => Result): Result => {
      const decision = decideAndWrite(key, store, host, work);
      rehearsed.work = decision.effects.findLast((effect) => effect.type === "work")?.work ?? rehearsed.work;
      rehearsed.forOthers?.push(...decision.forOthers);
      return decision.result;
    };
    const run = (job: ClusterJob): unknown => {
      if (job.name === "adopt") return allOrNothing(() => this.replica.copyOf(key).addMissing(job.input));
      return decide((scope) => DECISIONS[job.name](scope, inputOf(job) as never, decisions));
    };
    const outcomeOf = (job: ClusterJob): JobOutcome => {
      if (now > (job.until ?? Infinity)) return { problem: TOO_LATE, isUsers: false };
      try {
        return { result: run(job) };
      } catch (error) {
        if (isStorageFailure(error)) throw error;
        return { problem: messageOf(error), isUsers: error instanceof UserError };
      }
    };

    rehearsed.rows = this.replica.copyOf(key).wouldChange(() => {
      rehearsed.outcomes = jobs.map(outcomeOf);
      if (ownerOfScope(key) === null) return;
      const snapshot = decide((scope: Scope) => router.snapshotOf(scope));
      Object.assign(rehearsed, { ...needsOf(agentOfScope(key), snapshot), deadlines: snapshot.context.deadlines });
    });
    return rehearsed;
  }
}
