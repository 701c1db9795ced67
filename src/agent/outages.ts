import { mayPass, type ModelFailure } from "../../machines/failure.ts";
import type { Run } from "../../machines/session/context.ts";
import type { SnapshotData } from "../../machines/session/machine.ts";
import { type Cancel, type Clock, steadyTime } from "../clock.ts";
import { getOrCreate } from "../config/setting.ts";
import type { Writer } from "../decisions/decision.ts";
import { sendSignal } from "../decisions/session.ts";
import type { Log } from "../log.ts";
import { ModelError } from "./models/model.ts";

/** A model is down once it has failed this many people in a row. One person's requests may be at fault themselves. */
const SENDERS_UNTIL_DOWN = 3;
const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** Each answer wakes this many, so that a provider which is barely back is not asked by everyone at once. */
const WOKEN_BY_ANSWER = 2;
/** With nobody waiting, failures that are older than this say nothing about the model now. */
const FORGET_MS = 5 * 60_000;

/** A model that is failing, for the operator. */
export interface OutageStatus {
  /** As `provider/model`. */
  model: string;
  failure: ModelFailure;
  since: number;
  /** How many messages wait for it. */
  waiting: number;
}

/** No request was made. */
export class DeferredError extends ModelError {}

interface Waiter {
  messages: number;
  /** Unset unless its session is in `awaitingProvider`. */
  wakesAfter?: number;
  hasFailed: boolean;
}

class ModelHealth {
  /** Unset once it has answered again. */
  failing: { since: number; lastAt: number; failure: ModelFailure; senders: Set<string | undefined> } | undefined;
  probe: "due" | "notDue" | "underWay" = "notDue";
  isAnnounced = false;
  /** By session key, longest waiting first. */
  readonly waiters = new Map<string, Waiter>();
  readonly woken = new Set<string>();
  cancelTick: Cancel | undefined;

  get isDown(): boolean {
    return (this.failing?.senders.size ?? 0) >= SENDERS_UNTIL_DOWN;
  }

  /** The next who can be woken, first the ones whose own requests have not failed. */
  sleepers(count: number, now: number): [key: string, waiter: Waiter][] {
    const found: [string, Waiter][] = [];
    for (const hasFailed of [false, true])
      for (const [key, waiter] of this.waiters) {
        if (found.length === count) return found;
        if (waiter.hasFailed === hasFailed && (waiter.wakesAfter ?? Infinity) <= now) found.push([key, waiter]);
      }
    return found;
  }
}

/**
 * What this gateway knows of the models that are failing. It lets one run at a time probe a model that is down, and
 * wakes the others when it answers. How long a run waits, and who is told, is for the session's statechart to say.
 */
export class Outages {
  readonly #models = new Map<string, ModelHealth>();

  /** All times in here are of this, so that setting the clock changes no wait. */
  readonly #now: () => number;

  constructor(private readonly ports: { writer: Writer; clock: Clock; log: Log }) {
    this.#now = steadyTime(ports.clock);
  }

  /** Makes a run's request, or throws a `DeferredError` if it is to wait. */
  async call<Reply>(model: string, key: string, run: Run, request: () => Promise<Reply>): Promise<Reply> {
    const startedAt = this.#now();
    // The config now names another model, so the runs that wait with this one need not wait for a probe.
    if (run.outage?.first === run.model && !run.outage.models.includes(model))
      for (const health of run.outage.models.flatMap((old) => this.#models.get(old) ?? []))
        this.#wake(health, WOKEN_BY_ANSWER);
    const probed = this.#admit(model, key, run);
    try {
      const reply = await request();
      this.answered(model);
      return reply;
    } catch (error) {
      if (error instanceof ModelError && mayPass(error.failure)) this.#failed(model, run, error.failure, startedAt);
      else if (error instanceof ModelError) this.answered(model);
      throw error;
    } finally {
      if (probed) probed.probe = "notDue";
      this.#review(model);
    }
  }

  isFailing(model: string): boolean {
    return this.#models.get(model)?.failing !== undefined;
  }

  isDown(model: string): boolean {
    return this.#models.get(model)?.isDown === true;
  }

  failingForMs(model: string): number {
    const since = this.#models.get(model)?.failing?.since;
    return since === undefined ? 0 : Math.round(this.#now() - since);
  }

  answered(model: string): void {
    const health = this.#models.get(model);
    if (!health) return;
    if (health.isAnnounced) this.ports.log.info({ model }, `${model} answers again`);
    health.cancelTick?.();
    Object.assign(health, { failing: undefined, isAnnounced: false, cancelTick: undefined });
    this.#wake(health, WOKEN_BY_ANSWER);
    this.#review(model);
  }

  /** Who waits is read from the committed snapshots, so it holds after a restart. */
  follow(key: string, { value, context: { run, queue, backlog, deadlines } }: SnapshotData): void {
    const outage = run?.outage;
    for (const [model, health] of this.#models) {
      if (outage?.models.includes(model)) continue;
      health.woken.delete(key);
      if (health.waiters.delete(key)) this.#review(model);
    }
    if (!run || !outage) return;
    const { since, failure, notBefore = 0 } = outage;
    const now = this.ports.clock.now();
    const steady = (time: number): number => this.#now() + time - now;
    const step = typeof value === "string" ? undefined : value.suspended;
    for (const model of outage.models) {
      const isNew = !this.#models.has(model);
      const health = getOrCreate(this.#models, model, () => new ModelHealth());
      if (isNew && step) health.failing = { since: steady(since), lastAt: this.#now(), failure, senders: new Set() };
      const wakesAfter = step === "awaitingProvider" ? steady(notBefore) : undefined;
      // One that has had its turn goes to the back.
      if (wakesAfter === undefined) health.waiters.delete(key);
      const messages = 1 + queue.length + (backlog?.count ?? 0);
      health.waiters.set(key, { messages, wakesAfter, hasFailed: run.failures > 0 });
      if ((deadlines.retry ?? 0) - now > LONGEST_PAUSE_MS) this.#announce(model, health);
      this.#review(model);
    }
  }

  list(): OutageStatus[] {
    return [...this.#models].flatMap(([model, health]) => {
      const waiting = [...health.waiters.values()].reduce((sum, { messages }) => sum + messages, 0);
      const { failing } = health;
      const isShown = failing && (waiting > 0 || (health.isDown && !this.#isStale(health)));
      const since = this.ports.clock.now() - this.failingForMs(model);
      return isShown ? { model, failure: failing.failure, since, waiting } : [];
    });
  }

  close(): void {
    for (const health of this.#models.values()) health.cancelTick?.();
    this.#models.clear();
  }

  /** Returns the model's health if the request is its probe. */
  #admit(model: string, key: string, { outage, model: index }: Run): ModelHealth | undefined {
    const known = this.#models.get(model);
    if (known && this.#isStale(known)) this.#models.delete(model);
    const health = this.#models.get(model);
    const wasWoken = health?.woken.delete(key);
    if (outage?.first === index && outage.models.includes(model) && this.ports.clock.now() < (outage.notBefore ?? 0))
      throw new DeferredError(outage.failure, `${model} asked for a longer pause`);
    if (!health?.failing || !health.isDown) return undefined;
    if (health.probe !== "due" || (!wasWoken && health.woken.size > 0))
      throw new DeferredError(health.failing.failure, `${model} has been failing for everyone`);
    health.probe = "underWay";
    return health;
  }

  #failed(model: string, run: Run, failure: ModelFailure, startedAt: number): void {
    const health = getOrCreate(this.#models, model, () => new ModelHealth());
    const { since = startedAt, senders = new Set<string | undefined>() } = health.failing ?? {};
    // A run that keeps failing while others are answered is no news of the model.
    if (!run.outage?.models.includes(model) && !health.isDown) senders.add(run.lead.sender);
    health.failing = { since, lastAt: this.#now(), failure, senders };
    if (health.probe === "due") health.probe = "notDue";
    if (health.isDown) this.#announce(model, health);
  }

  #announce(model: string, health: ModelHealth): void {
    if (health.isAnnounced || !health.failing) return;
    health.isAnnounced = true;
    const { failure } = health.failing;
    this.ports.log.warn({ model, failure }, `${model} is not answering. Turns wait for it, and it is tried again.`);
  }

  #isStale({ waiters, failing, probe }: ModelHealth): boolean {
    const ageMs = this.#now() - (failing?.lastAt ?? -Infinity);
    return waiters.size === 0 && probe !== "underWay" && ageMs > FORGET_MS;
  }

  /** Forgets a model that is well, and otherwise sees to it that the next probe comes. */
  #review(model: string): void {
    const health = this.#models.get(model);
    if (!health || health.cancelTick || health.probe === "underWay") return;
    if (!health.failing && health.waiters.size === 0) return void this.#models.delete(model);
    if (health.waiters.size === 0 && (health.probe === "due" || !health.isDown)) return;
    const { clock } = this.ports;
    const pauseMs = Math.min(Math.max(this.failingForMs(model) / 2, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    health.cancelTick = clock.at(clock.now() + Math.round(pauseMs), () => {
      health.cancelTick = undefined;
      if (health.probe === "underWay") return;
      health.probe = "due";
      this.#wake(health, 1);
      this.#review(model);
    });
  }

  #wake(health: ModelHealth, count: number): void {
    const { writer } = this.ports;
    for (const [key, waiter] of health.sleepers(count, this.#now())) {
      waiter.wakesAfter = undefined;
      health.woken.add(key);
      writer.submit(key, sendSignal, { signal: { type: "provider.ready" } });
    }
  }
}
