import { type Clock, sleep, withTimeout } from "../clock.ts";
import { StorageUnavailableError, type Writer } from "../decisions/decision.ts";
import { messageOf, UserError } from "../errors.ts";
import { PATIENCE_MS } from "../host/committer.ts";
import type { DecisionPorts } from "../host/host.ts";
import type { Log } from "../log.ts";
import { type Job, settingAside, toJob } from "./jobs.ts";
import { type Applied, type ClusterJob, errorOf, firstPage, isLargerThan, MAX_JOB_BYTES } from "./protocol.ts";
import type { Replica } from "./replica.ts";
import { type Restate, RestateRefusal } from "./restate.ts";

const MAX_JOBS_PER_CALL = 64;
const RETRY_MS = 500;
/** A gateway that was cut off may deliver a request much later, when dedupe has forgotten its repeat. */
const REQUEST_LIFE_MS = 10 * 60_000;
const TOO_LARGE = `A cluster stores at most ${MAX_JOB_BYTES / 1024 / 1024} MiB at a time, and this is more.`;

interface Waiting {
  job: ClusterJob;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const isPatient = ({ until }: ClusterJob): boolean => until === undefined;
const isTooLarge = (error: unknown): boolean => error instanceof RestateRefusal && error.status === 413;

export interface WriterPorts {
  restate: Restate;
  replica: Replica;
  clock: Clock;
  log: Log;
  signal: AbortSignal;
}

/** Hands decisions to their virtual objects. A scope has one call under way, so they keep their order. */
export class ClusterWriter implements Writer<DecisionPorts> {
  readonly #lines = new Map<string, { waiting: Waiting[]; done: Promise<void> }>();
  /** Lets the work begin. Before that, the copy may be of another cluster, and nobody announces its changes. */
  open = (): void => {};
  readonly #opened = new Promise<void>((resolve) => (this.open = resolve));
  #stuck = 0;

  constructor(private readonly ports: WriterPorts) {}

  get isFailing(): boolean {
    return this.ports.restate.isFailing || this.#stuck > 0;
  }

  readonly request: Writer<DecisionPorts>["request"] = async (scope, decide, input) => {
    const { clock } = this.ports;
    const job = { ...toJob(scope, decide, input), until: clock.now() + REQUEST_LIFE_MS };
    const expired = (): Error => this.#turnAway(scope);
    return withTimeout(clock, PATIENCE_MS, expired, () => this.run(scope, job) as Promise<never>);
  };

  readonly submit: Writer<DecisionPorts>["submit"] = (scope, decide, input, committed) => {
    this.#submit(scope, toJob(scope, decide, input), committed);
  };

  #submit(scope: string, job: Job, committed?: (result: never) => void): void {
    this.run(scope, job)
      .then((result) => committed?.(result as never))
      .catch((error: unknown) => {
        if (error instanceof StorageUnavailableError) return;
        this.ports.log.error({ session: scope }, `could not record an event: ${messageOf(error)}`);
        // Otherwise the run would wait for this result until it timed out.
        if (job.name === "signal") this.#submit(scope, settingAside(job, messageOf(error)));
      });
  }

  /** Resolves once Restate has stored the job's changes and the replica has them, however long that takes. */
  run(scope: string, job: ClusterJob): Promise<unknown> {
    return new Promise((resolve, reject) => {
      // An import writes each row once, so it can bring the largest file that one gateway takes.
      if (job.name !== "adopt" && isLargerThan(MAX_JOB_BYTES, job)) throw new UserError(TOO_LARGE);
      const line = this.#lines.get(scope);
      if (line) return void line.waiting.push({ job, resolve, reject });
      const waiting = [{ job, resolve, reject }];
      this.#lines.set(scope, { waiting, done: this.#work(scope, waiting) });
    });
  }

  async flush(): Promise<void> {
    while (this.#lines.size > 0) await Promise.all([...this.#lines.values()].map(({ done }) => done));
  }

  /** All go together, or a later message could be stored ahead of an earlier one that is delivered again. */
  #turnAway(scope: string): Error {
    const error = new StorageUnavailableError("The cluster does not answer");
    const waiting = this.#lines.get(scope)?.waiting ?? [];
    for (const next of waiting.splice(0)) {
      if (isPatient(next.job)) waiting.push(next);
      else next.reject(error);
    }
    return error;
  }

  async #work(scope: string, waiting: Waiting[]): Promise<void> {
    await this.#opened;
    // What arrives together shares a call.
    await new Promise<void>((resolve) => this.ports.clock.soon(resolve));
    for (let most = MAX_JOBS_PER_CALL; waiting.length > 0;) {
      const jobs = firstPage(waiting.slice(0, most).map(({ job }) => job));
      const batch = waiting.splice(0, jobs.length);
      try {
        for (const outcome of await this.#apply(scope, jobs)) {
          const next = batch.shift();
          if ("problem" in outcome) next?.reject(errorOf(outcome));
          else next?.resolve(outcome.result);
        }
      } catch (error) {
        const failure = isTooLarge(error) ? error : new StorageUnavailableError(messageOf(error));
        if (isTooLarge(error) && jobs.length > 1) most = 1;
        else for (const next of batch.splice(0)) next.reject(failure);
      }
      waiting.unshift(...batch);
    }
    this.#lines.delete(scope);
  }

  async #apply(scope: string, jobs: ClusterJob[]): Promise<Applied["outcomes"]> {
    const { restate, replica } = this.ports;
    const call = (): Promise<Applied> => restate.call("session", scope, "apply", { jobs });
    const { outcomes, commit, version } = await (jobs.some(isPatient) ? this.#persist(call) : call());
    await this.#persist(() => (commit ? replica.take(commit) : replica.reach(scope, version)));
    return outcomes;
  }

  /** Outlasts what an operator can mend, such as a proxy's refusal or a full disk under the copy. */
  async #persist<Result>(work: () => Promise<Result>): Promise<Result> {
    const { clock, log, signal } = this.ports;
    for (let failures = 0; ; failures++) {
      try {
        return await work();
      } catch (error) {
        if (signal.aborted || isTooLarge(error)) throw error;
        if (failures === 0) log.warn(`could not store an event, and will keep trying: ${messageOf(error)}`);
        this.#stuck++;
        await sleep(clock, RETRY_MS, signal).finally(() => this.#stuck--);
      }
    }
  }
}
