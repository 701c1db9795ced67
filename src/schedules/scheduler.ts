import { type SnapshotData, waitsForPerson } from "../../machines/session/machine.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import type { Cancel } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { heartbeatsOf } from "../rules/heartbeat.ts";
import { runsJobs } from "../rules/schedule.ts";
import { Heartbeats } from "./heartbeats.ts";
import { replanJob } from "./jobs.ts";
import { JobRunner, type RunnerPorts } from "./runner.ts";

/** A timer does not notice a clock that is set or a machine that sleeps, so the stores are read this often. */
const REVIEW_MS = 60_000;
/** The rest are kept for people, however many jobs are due. */
const SHARE_OF_SLOTS = 0.75;
const REPLANS_AT_ONCE = 32;

export interface SchedulerPorts extends RunnerPorts {
  /** Whether this process starts the jobs of a session. */
  holdsJobsOf(this: void, sessionKey: string): boolean;
  slots(this: void): number;
}

/** Says when jobs start. The stores have the jobs, and it holds only the sessions that have one due or running. */
export class Scheduler {
  readonly runner: JobRunner;
  readonly #heartbeats: Heartbeats;
  /** In the order of their turns. */
  readonly #due = new Set<string>();
  readonly #starting = new Set<string>();
  /** Their run is a job's, and has a slot or will want one. */
  readonly #atWork = new Set<string>();
  /** They have a job whose end is not recorded yet. */
  readonly #unsettled = new Set<string>();
  /** Their runs are being looked at. With `true`, that has to be done once more. */
  readonly #settling = new Map<string, boolean>();
  #isOn = false;
  #hasHeartbeats = false;
  /** Every job that was due by this time has been seen. */
  #seenUntil = -Infinity;
  #alarm: { due: number; cancel: Cancel } | undefined;
  #cancelReview: Cancel | undefined;

  constructor(private readonly ports: SchedulerPorts) {
    this.runner = new JobRunner(ports);
    this.#heartbeats = new Heartbeats(ports);
  }

  start(): void {
    this.#isOn = true;
    this.reload();
  }

  reload(): void {
    this.#hasHeartbeats = false;
    this.review();
  }

  stop(): void {
    this.#isOn = false;
    this.runner.stop();
    this.#alarm?.cancel();
    this.#cancelReview?.();
  }

  /** Reads afresh what is due or has ended. That also makes up for whatever could not be stored since the last time. */
  review(): void {
    if (!this.#isOn) return;
    const { stores, clock, holdsJobsOf } = this.ports;
    this.#cancelReview?.();
    this.#cancelReview = undefined;
    if (!this.#hasHeartbeats || this.#holdsOldHeartbeat()) this.#followHeartbeats();
    this.#unsettled.clear();
    const running = new Set(this.#read(({ jobs }) => jobs.runningSessions()));
    for (const key of running) if (holdsJobsOf(key)) void this.#settle(key);
    this.#replan().catch((error: unknown) => this.#complain("follow a change of the clock", error));
    this.#seenUntil = -Infinity;
    this.#findDue(clock.now());
    if (stores.agents().some(({ jobs }) => unlessDamaged(() => !jobs.isEmpty()))) this.#reviewLater();
  }

  /** A decision has stored one of the session's jobs, or removed one. */
  jobChanged(key: string, job: Job | undefined): void {
    if (!this.#isOn) return;
    this.#reviewLater();
    if (job?.running) void this.#settle(key);
    else if (job?.nextAt) this.#setAlarm(job.nextAt);
    this.#offer(key);
  }

  messageSettled(key: string): void {
    if (this.#unsettled.has(key)) void this.#settle(key);
  }

  follow(key: string, snapshot: SnapshotData): void {
    if (snapshot.context.run?.lead.origin === "schedule" && !waitsForPerson(snapshot)) this.#atWork.add(key);
    else if (this.#atWork.delete(key)) this.#offer(key);
  }

  #read<T>(read: (store: AgentStore) => T[]): T[] {
    return this.ports.stores.agents().flatMap((store) => unlessDamaged(() => read(store)) ?? []);
  }

  #reviewLater(): void {
    const { clock } = this.ports;
    if (this.#isOn) this.#cancelReview ??= clock.at(clock.now() + REVIEW_MS, () => this.review());
  }

  #setAlarm(due: number): void {
    const { clock } = this.ports;
    if (due >= (this.#alarm?.due ?? Infinity)) return;
    this.#alarm?.cancel();
    this.#alarm = { due, cancel: clock.at(due, () => this.#findDue(clock.now())) };
  }

  #findDue(now: number): void {
    const due = new Set(this.#read(({ jobs }) => jobs.dueSessions(this.#seenUntil, now)));
    for (const key of due) if (this.#due.has(key) || this.ports.holdsJobsOf(key)) this.#due.add(key);
    this.#seenUntil = now;
    this.#alarm?.cancel();
    this.#alarm = undefined;
    this.#setAlarm(Math.min(...this.#read(({ jobs }) => [jobs.nextDue(now) ?? Infinity])));
    this.#startMore();
  }

  #offer(key: string): void {
    if (!this.#isOn) return;
    if (unlessDamaged(() => this.runner.nextIn(key))) this.#due.add(key);
    this.#startMore();
  }

  #startMore(): void {
    const { setups, slots, holdsJobsOf } = this.ports;
    if (!runsJobs(setups.current.config)) return this.#due.clear();
    const room = Math.max(1, Math.floor(slots() * SHARE_OF_SLOTS));
    for (const key of this.#due) {
      if (this.#starting.size + this.#atWork.size >= room) return;
      if (this.#starting.has(key)) continue;
      this.#due.delete(key);
      const job = holdsJobsOf(key) && unlessDamaged(() => this.runner.nextIn(key));
      if (job) void this.#start(job);
    }
  }

  /** After an error the session is left until the next review, or the same error would come again at once. */
  async #start(job: Job): Promise<void> {
    const key = job.sessionKey;
    this.#starting.add(key);
    try {
      await this.runner.start(job);
      this.#due.add(key);
    } catch (error) {
      this.#due.delete(key);
      this.#complain(`start the job ${job.id}`, error);
    }
    this.#starting.delete(key);
    if (this.#isOn) this.#startMore();
  }

  /** One at a time in a session, or the same end would be logged and requested again while it is being stored. */
  async #settle(key: string): Promise<void> {
    this.#unsettled.add(key);
    if (this.#settling.has(key)) return void this.#settling.set(key, true);
    try {
      do {
        this.#settling.set(key, false);
        await this.runner.settle(key);
      } while (this.#isOn && this.#settling.get(key));
      if (this.#isOn && this.ports.stores.ofSession(key).jobs.runningIn(key).length === 0) this.#unsettled.delete(key);
    } catch (error) {
      this.#complain("record the end of a job's run", error);
    }
    this.#settling.delete(key);
  }

  /** A gateway of a cluster sees a partition's jobs only once it has taken it up, which is after its start. */
  #holdsOldHeartbeat(): boolean {
    const { setups, holdsJobsOf } = this.ports;
    const wanted = heartbeatsOf(setups.current.config).map(({ sessionKey }) => sessionKey);
    const stored = this.#read(({ jobs }) => jobs.heartbeats());
    return stored.some(({ sessionKey }) => !wanted.includes(sessionKey) && holdsJobsOf(sessionKey));
  }

  #followHeartbeats(): void {
    this.#hasHeartbeats = true;
    this.#heartbeats.follow().catch((error: unknown) => {
      this.#hasHeartbeats = false;
      this.#complain("set up the heartbeats", error);
      this.#reviewLater();
    });
  }

  /** A few at a time, so that no message waits behind them all. */
  async #replan(): Promise<void> {
    const { writer, clock, holdsJobsOf } = this.ports;
    const ahead = this.#read(({ jobs }) => jobs.plannedAfter(clock.now() + REVIEW_MS));
    for (let done = 0; done < ahead.length && this.#isOn; done += REPLANS_AT_ONCE) {
      const held = ahead.slice(done, done + REPLANS_AT_ONCE).filter(({ sessionKey }) => holdsJobsOf(sessionKey));
      await Promise.all(held.map(({ sessionKey, id }) => writer.request(sessionKey, replanJob, { id })));
    }
  }

  #complain(task: string, error: unknown): void {
    if (this.#isOn) this.ports.log.warn(`could not ${task}, and will try again in a minute: ${messageOf(error)}`);
  }
}
