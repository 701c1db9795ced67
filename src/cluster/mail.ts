import { inGroups } from "../../storage/replica/pages.ts";
import { withResolvers } from "../clock.ts";
import { getOrCreate } from "../config/setting.ts";
import { messageOf } from "../errors.ts";
import { PATIENCE_MS } from "../host/committer.ts";
import { resultOf } from "./jobs.ts";
import { type Job, type JobOutcome, MESSAGE_BYTES } from "./protocol.ts";
import type { Replica } from "./replica.ts";

const JOBS_PER_LETTER = 128;
/** A gateway that was cut off may deliver a letter much later. It is void by then, with a margin for the clocks. */
const LETTER_LIFE_MS = 120_000;
const NO_ANSWER = "The cluster does not answer. What was asked for may still be done in the next two minutes.";

type Waiting = { job: Job; settle: (outcome: JobOutcome | undefined) => void };

/** Hands jobs to the gateways that hold their scopes. That may be this one, and costs the same. */
export class Mail {
  /** A partition has one letter of decisions under way, so they keep their order wherever it moves. */
  readonly #lines = new Map<string, Waiting[]>();

  constructor(private readonly replica: Replica) {}

  /** Resolves once the decision is stored. */
  async decide(job: Job): Promise<unknown> {
    const { clock } = this.replica.restate.ports;
    // It throws for a name that is no scope's, which the holder could not take.
    this.replica.copyOf(job.scope);
    const { promise, resolve: settle } = withResolvers<JobOutcome | undefined>();
    const line = getOrCreate(this.#lines, this.replica.partitionOf(job.scope), () => {
      // What arrives together shares a letter.
      clock.soon(() => void this.#work(job.scope, line));
      return [];
    });
    line.push({ job, settle });
    const expire = (): void => turnAway([{ job, settle }, ...line.splice(0)], NO_ANSWER);
    return resultOf(await promise.finally(clock.at(clock.now() + PATIENCE_MS, expire)));
  }

  /** For a job that may take long. It has a letter of its own, which is void after `lifeMs`. */
  async call(job: Job, lifeMs: number, signal?: AbortSignal): Promise<unknown> {
    return resultOf((await this.#ask(job.scope, [job], lifeMs, signal))[0]);
  }

  async #work(scope: string, line: Waiting[]): Promise<void> {
    while (line.length > 0) {
      const [batch = []] = inGroups(line.slice(0, JOBS_PER_LETTER), MESSAGE_BYTES);
      const jobs = line.splice(0, batch.length).map(({ job }) => job);
      await this.#ask(scope, jobs, LETTER_LIFE_MS).then(
        (outcomes) => batch.forEach(({ settle }, index) => settle(outcomes[index])),
        (error: unknown) => turnAway([...batch, ...line.splice(0)], messageOf(error)),
      );
    }
    this.#lines.delete(this.replica.partitionOf(scope));
  }

  #ask(scope: string, jobs: Job[], lifeMs: number, signal?: AbortSignal): Promise<JobOutcome[]> {
    const { restate, partitionOf } = this.replica;
    const letter = { jobs, until: restate.ports.clock.now() + lifeMs };
    return restate.partition(partitionOf(scope), "ask", letter, { lingers: true, signal });
  }
}

/** All go together, or a later message could be stored ahead of an earlier one that is delivered again. */
function turnAway(waiting: Waiting[], problem: string): void {
  for (const { settle } of waiting) settle({ problem, kind: "outage" });
}
