import { EventEmitter, once } from "node:events";
import { atMost, sleep } from "../clock.ts";
import { accountOfScope, jobsOfScope, ownerOfScope } from "../decisions/scope-keys.ts";
import type { Engine } from "../host/engine.ts";
import { type HostPorts, SEND_GRACE_MS } from "../host/host.ts";
import { Commits } from "./commits.ts";
import { DECISIONS, failureOf } from "./jobs.ts";
import type { Opened } from "./objects/partition.ts";
import { type Job, type JobOutcome, jobsScopeOf, type Letter, letterName, roomOf } from "./protocol.ts";
import { makeRelayed, type Relayed } from "./relay.ts";
import type { Replica } from "./replica.ts";
import type { RowIds } from "./row-ids.ts";

/** A follower asks again after this long, so that the letter of one that is gone does not stay. */
export const FOLLOW_MS = 30_000;
const LOOK_AGAIN_MS = 20;
const TOO_LATE = "It reached its gateway too late. If nothing was down, do the gateways' clocks agree?";

export type HoldingPorts = HostPorts & { engine: Engine; replica: Replica; ids: RowIds; failed(error: unknown): void };

const decides = ({ jobs }: Letter): boolean => jobs.some(({ name }) => DECISIONS.has(name));

/** One partition, from when this gateway is given it until it lets go. Each decision in a scope is an event. */
export class Holding extends EventEmitter {
  /** Set once the partition is open. */
  commits: Commits | undefined;
  /** Resolves once it has been handed over. */
  leaving: Promise<void> | undefined;
  readonly since: number;
  readonly ended = new AbortController();
  /** Other gateways' requests to the platform. */
  #relaying = 0;

  constructor(
    readonly partition: string,
    readonly epoch: number,
    private readonly ports: HoldingPorts,
  ) {
    super();
    this.since = ports.clock.now();
    this.setMaxListeners(0);
    this.#serve().catch((error: unknown) => this.ended.signal.aborted || ports.failed(error));
  }

  readonly has = (scope: string): boolean => this.ports.replica.partitionOf(scope) === this.partition;

  /** Whether it could be handed over without leaving a letter half done, or the outcome of a request unknown. */
  get isSettled(): boolean {
    if (!this.commits || this.commits.pause || this.#relaying > 0) return false;
    const active = [...this.commits.head.busy, ...this.commits.touched.keys()].filter((scope) => !jobsOfScope(scope));
    return !active.some((scope) => this.ports.replica.copyOf(scope).isSending(ownerOfScope(scope)));
  }

  /** Stores what is left, after a moment for the sends in flight. The next holder goes on with the runs. */
  async handOver(): Promise<void> {
    const { clock, replica } = this.ports;
    const { signal } = this.ended;
    for (const end = clock.now() + SEND_GRACE_MS; !this.isSettled && clock.now() < end;)
      await sleep(clock, LOOK_AGAIN_MS, signal);
    const { commits } = this;
    if (!commits || commits.pause) return;
    this.ended.abort();
    commits.head.isClosed = true;
    await new Promise<void>((resolve, reject) => commits.whenStored(resolve, reject));
    for (const copy of replica.copies()) copy.confirm(this.epoch);
  }

  /** Stops at once. What has not been stored is void, and the copy of each scope that was claimed stays in doubt. */
  drop(): void {
    const { replica, engine, connections } = this.ports;
    this.ended.abort();
    if (replica.epochs.get(this.partition) !== this.epoch) return;
    replica.epochs.delete(this.partition);
    this.commits?.lose();
    // Their letters go to the next holder, and their timers would keep the process alive.
    for (const followed of this.eventNames()) if (followed !== "error") this.emit(followed);
    engine.letGo(this.has);
    const account = accountOfScope(this.partition);
    if (account) connections.review(account);
  }

  async #serve(): Promise<never> {
    const { replica, engine, ids, connections, log } = this.ports;
    const { partition, epoch } = this;
    const { signal } = this.ended;
    const account = accountOfScope(partition);
    const opened = await replica.restate.partition<Opened>(partition, "open", { epoch }, { signal });
    signal.throwIfAborted();
    if (!opened) throw new Error(`another gateway holds partition ${partition}`);
    const { head, lastSeen } = opened;
    ids.stayAbove(head.lastId);
    replica.epochs.set(partition, epoch);
    await this.#claim(account ? [partition] : head.busy);
    const commits = (this.commits = new Commits(partition, head, this.ports));
    if (head.busy.length > 0)
      await engine.takeUp((key) => this.has(key) && engine.holds(key), head.afterDeath === true);
    if (account) log.info(`this gateway now serves ${account}`);
    if (account) connections.review(account);

    for await (const letter of replica.values<Letter>(partition, head.unanswered.map(letterName)))
      if (letter) await this.#take(commits, [letter], lastSeen);
    for (const options = { lingers: true, signal }; ;) {
      const letters = await replica.restate.partition<Letter[]>(partition, "take", { after: head.taken }, options);
      await this.#take(commits, letters, lastSeen);
    }
  }

  async #claim(scopes: string[]): Promise<void> {
    this.ended.signal.throwIfAborted();
    const { replica } = this.ports;
    // Scopes are claimed in order. Jobs come first: once a session is claimed, its decisions may write them.
    const jobs = scopes.flatMap((scope) => jobsScopeOf(scope, replica.partitions) ?? []);
    await replica.pull([...jobs, ...scopes, ...scopes.map(roomOf)], this.epoch);
    this.ended.signal.throwIfAborted();
  }

  /** A letter's decisions are in one commit with its answer, so they are made exactly once. */
  async #take(commits: Commits, letters: Letter[], lastSeen: number): Promise<void> {
    const { clock, log } = this.ports;
    const { head } = commits;
    // Once it is leaving, the letters are the next holder's.
    await this.leaving;
    await this.#claim(letters.flatMap(({ jobs }) => jobs.map(({ scope }) => scope)));
    const answer = async (letter: Letter): Promise<void> => {
      const { number, replyTo, jobs, until } = letter;
      if (number > head.taken) Object.assign(head, { taken: number, unanswered: [...head.unanswered, number] });
      const isLate = clock.now() > until;
      if (isLate && decides(letter)) log.warn(`left ${jobs.length} unacknowledged events undone. ${TOO_LATE}`);
      const outcomeOf = async (job: Job): Promise<JobOutcome> =>
        isLate ? { problem: TOO_LATE, kind: "outage" } : { result: await this.#do(job, number <= lastSeen) };
      const outcomes = await Promise.all(jobs.map((job) => outcomeOf(job).catch(failureOf)));
      if (!this.ended.signal.aborted) commits.answer({ number, replyTo, outcomes });
    };
    // A call may take long, so nothing waits for it.
    const made = Promise.all(letters.map(async (letter) => (decides(letter) ? answer(letter) : void answer(letter))));
    await (commits.pause = made.finally(() => (commits.pause = undefined)));
  }

  async #do({ name, scope, input }: Job, mayBeRepeat: boolean): Promise<unknown> {
    const { engine, replica, connections, decisions, clock } = this.ports;
    const decide = DECISIONS.get(name);
    if (decide) return engine.commit(scope, (view) => decide(view, input as never, decisions));
    if (name === "outcome") return engine.outcomeOf(...(input as Parameters<Engine["outcomeOf"]>));
    if (name === "relay") {
      const [channel = "", accountId = ""] = accountOfScope(scope)?.split("/") ?? [];
      this.#relaying++;
      return makeRelayed(connections.online({ channel, accountId }), input as Relayed, mayBeRepeat).finally(
        () => this.#relaying--,
      );
    }
    if (name !== "follow") throw new Error(`There is no job "${name}". Are all gateways of one version?`);
    if (replica.versionOf(scope) === input && !this.commits?.touched.get(scope)?.size)
      await atMost(clock, FOLLOW_MS, (signal) => once(this, scope, { signal }));
    return null;
  }
}
