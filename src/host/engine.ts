import { earliest } from "../../machines/deadlines.ts";
import { hasKey } from "../../machines/key-list.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import type { RouterSignal } from "../../machines/router.ts";
import type { SessionTimer } from "../../machines/session/context.ts";
import { type SnapshotData, waitsForPerson } from "../../machines/session/machine.ts";
import { type Database, isDamage } from "../../storage/database.ts";
import { Alarm } from "../actors/timed-actor.ts";
import { rewordLine } from "../agent/reword.ts";
import { atMost } from "../clock.ts";
import { getOrCreate } from "../config/setting.ts";
import { decideAndWrite, type WritingHost } from "../decisions/decide.ts";
import { type Decide, type Decision, isOutage, StorageUnavailableError, type Writer } from "../decisions/decision.ts";
import { forgetHistory } from "../decisions/history.ts";
import type { Scope } from "../decisions/scope.ts";
import { sendSignal } from "../decisions/session.ts";
import { idleSnapshot } from "../decisions/snapshots.ts";
import { stopBanned, stopBannedRun } from "../inbound/banned-work.ts";
import { Deliveries, type Outcome } from "../outbound/deliveries.ts";
import { slotsFor } from "../rules/queue.ts";
import { Committer, PATIENCE_MS, type Transaction } from "./committer.ts";
import { DamagedSessions } from "./damaged-sessions.ts";
import { type DecisionPorts, type HostPorts, logStorageFaults, RUN_GRACE_MS, SEND_GRACE_MS } from "./host.ts";
import { Router, type RouterSnapshot } from "./router.ts";
import { ringAlarm, Wakeups } from "./wakeups.ts";

const notHeld = (key: string): Error => new StorageUnavailableError(`This gateway no longer holds ${key}`);

/**
 * What every host is built on. It runs the actors in this process, writes their decisions to SQLite, and sets off the
 * effects of those that are stored. A host says which scopes it holds, and when a decision counts as stored.
 */
export abstract class Engine {
  readonly deliveries: Deliveries;
  readonly #router: Router;
  readonly #damagedSessions: DamagedSessions;
  readonly #committers = new Map<Database, Committer>();
  readonly #sessionAlarms = new Map<string, Alarm<SessionTimer>>();
  readonly #wakeups: Wakeups;
  readonly #routerAlarm: Alarm<"sweep" | "shutdown">;
  /** For each conversation, how many of its replies are committed and not yet stored. */
  readonly #unstoredReplies = new Map<string, number>();
  #onRouterStopped: (() => void) | undefined;

  readonly writer: Writer<DecisionPorts> = {
    request: (key, decide, input) => this.request(key, decide, input),

    submit: (key, decide, input, committed, failed) => {
      const reject = (error: unknown): void => {
        if (!isOutage(error)) this.ports.log.error({ err: error, session: key }, "could not record an event");
        else if (failed && (isDamage(error) || !this.holds(key))) failed();
        else if (isDamage(error)) void this.#damagedSessions.giveUp(key);
      };
      const done = (result: ReturnType<typeof decide>): void => {
        if (committed)
          this.whenStored(
            key,
            () => committed(result),
            () => failed?.(),
          );
      };
      this.#enqueue(key, (scope) => decide(scope, input, this.ports.decisions), done, reject);
    },
  };

  constructor(protected readonly ports: HostPorts) {
    logStorageFaults(ports);
    const { writer } = this;
    const release = (key: string): void => this.#release(key);
    this.#damagedSessions = new DamagedSessions({ ...ports, ...ports.decisions, writer, release });
    this.deliveries = new Deliveries({ ...ports, writer, holds: (key) => this.holds(key) });
    this.#router = new Router(slotsFor(ports.config()), ports.decisions, ports);
    this.#wakeups = new Wakeups(ports.clock, (key, due) => writer.submit(key, ringAlarm, { due }));
    this.#routerAlarm = new Alarm(ports.clock, (timer) => this.tellRouter(timer));
  }

  /** Whether this process may decide for the scope. */
  abstract holds(key: string): boolean;

  /** Makes a decision by calling `decide`, with the host's own row IDs and limits if it has any. */
  protected abstract decideFor<T>(key: string, decide: (own?: Pick<WritingHost, "newId" | "check">) => T): T;

  /** Calls `stored` once the scope's decisions so far are, or `lost` if that will never be known. It keeps their order. */
  protected abstract whenStored(key: string, stored: () => void, lost: () => void): void;

  get router(): RouterSnapshot {
    return this.#router.snapshot;
  }

  get isFailing(): boolean {
    return [...this.#committers.values()].some((committer) => committer.isFailing);
  }

  protected request<View, Input, Result>(
    key: string,
    decide: Decide<View, Input, Result, DecisionPorts>,
    input: Input,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      const done = (result: Result): void =>
        this.whenStored(
          key,
          () => resolve(result),
          () => reject(notHeld(key)),
        );
      const until = this.ports.clock.now() + PATIENCE_MS;
      this.#enqueue(key, (scope) => decide(scope, input, this.ports.decisions), done, reject, until);
    });
  }

  /** Resolves when a scope's stored entries have gone out, have failed, or are held up. */
  outcomeOf(scope: string, address: Address, ids: readonly number[]): Promise<Outcome> {
    return this.deliveries.outcome(scope, address, ids);
  }

  /** Resolves once SQLite has committed the decision, which may be before it is stored. */
  commit<Result>(key: string, work: (scope: never) => Result): Promise<Result> {
    return new Promise((resolve, reject) => this.#enqueue(key, work, resolve, reject));
  }

  /** Picks up what the last process to hold these scopes left unfinished. */
  async takeUp(where: (key: string) => boolean, afterDeath: boolean): Promise<void> {
    await this.deliveries.recover(where);
    const keys = this.ports.stores.agents().flatMap(({ sessions }) => {
      for (const { key, deadlines } of sessions.resting())
        if (where(key)) this.#wakeups.set(key, earliest(deadlines)?.due);
      return sessions.atWork().filter(where);
    });
    await Promise.all(keys.map((key) => this.#resume(key, afterDeath)));
    this.ports.tookUp(where);
  }

  /** Ends the runs, timers and deliveries of sessions that are no longer held, and keeps nothing of them in memory. */
  letGo(where: (key: string) => boolean): void {
    const { running, waiting } = this.router.context;
    // Those that wait go first, or they would be given the slots that the others free.
    for (const key of new Set([...waiting, ...running, ...this.#sessionAlarms.keys()]))
      if (where(key)) this.#release(key);
    for (const key of this.#wakeups.keys()) if (where(key)) this.#wakeups.set(key, undefined);
    this.deliveries.release(where);
    this.#router.dropActors(where, this.ports.clock.now());
  }

  /** Runs under way keep their slots, also if there are now too few. */
  resize(slots: number): void {
    if (slots !== this.router.context.slots) this.tellRouter({ type: "resized", slots });
  }

  /** For events that belong to no decision. */
  tellRouter(signal: RouterSignal): void {
    this.#router.tell(signal, this.ports.clock.now());
    const { grants, transitions } = this.#router.takeOutput();
    this.#routerCommitted(grants);
    for (const transition of transitions) this.ports.feed.emit("transition", transition);
  }

  async drain(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onRouterStopped = resolve;
      this.tellRouter({ type: "shutdown", graceMs: RUN_GRACE_MS });
    });
    await atMost(this.ports.clock, SEND_GRACE_MS, () => this.deliveries.drain());
  }

  close(): void {
    const { stores } = this.ports;
    // What is queued is committed first, and its effects may read any database.
    for (const { db } of [...stores.agents(), stores.shared]) this.#committerFor(db).close();
    stores.close();
    for (const alarm of [this.#routerAlarm, ...this.#sessionAlarms.values()]) alarm.set({});
    this.#wakeups.close();
    this.deliveries.close();
  }

  #enqueue<Result>(
    key: string,
    work: (scope: never) => Result,
    committed: (result: Result) => void,
    reject: (error: unknown) => void,
    until?: number,
  ): void {
    const run = (tx: Transaction): void => {
      if (!this.holds(key)) return void tx.afterCommit.push(() => reject(notHeld(key)));
      const { result } = this.#decide(tx, key, work);
      tx.afterCommit.push(() => committed(result));
    };
    this.#committerFor(this.ports.stores.ofScope(key).db).add({ run, reject, until });
  }

  /** Makes a decision and writes it into `tx`. Its effects wait until it is stored. */
  #decide<Result>(tx: Transaction, key: string, work: (scope: never) => Result): Decision<Result> {
    const { stores, feed, perform } = this.ports;
    const store = stores.ofScope(key);
    const host = this.#scopeHost(tx, store.db);
    const decision = this.decideFor(key, (own) => decideAndWrite(key, store, { ...host, ...own }, work));
    const { grants, transitions } = this.#router.takeOutput();

    // A grant to a session of this database joins the transaction, which saves its turn a commit.
    const later = grants.filter((granted) => stores.ofScope(granted) !== store);
    for (const granted of grants) if (!later.includes(granted)) this.#grant(granted);
    const stored = (): void => {
      this.#countReplies(decision, -1);
      for (const transition of transitions) feed.emit("transition", transition);
      perform(key, decision);
      if (decision.snapshot) this.#damagedSessions.changed(key);
    };
    tx.afterCommit.push(() => {
      this.#routerCommitted(later);
      if (decision.snapshot) this.#setAlarm(key, decision.snapshot);
      this.#countReplies(decision, 1);
      this.whenStored(key, stored, () => {
        this.#countReplies(decision, -1);
        // It may be the one that ended the run, and then nothing else will.
        if (decision.snapshot) perform(key, { effects: [{ type: "endRun" }], snapshot: idleSnapshot() });
      });
    });
    // They are for sessions of the same agent, so nobody sees one decision without the other.
    for (const other of decision.forOthers.filter(({ to }) => this.holds(to))) {
      if ("ids" in other) this.#decide(tx, other.to, (scope) => forgetHistory(scope, other));
      else this.#decide(tx, other.to, (scope) => rewordLine(scope, other));
    }
    return decision;
  }

  #scopeHost({ now, addresses, lastIds, allOrNothing }: Transaction, db: Database): WritingHost {
    const newId = (table: string): number => {
      const id = (lastIds.get(table) ?? db.lastId(table)) + 1;
      lastIds.set(table, id);
      return id;
    };
    const leavesAtOnce = (address: Address): boolean => {
      const conversation = addressKey(address);
      const isFirst = !addresses.has(conversation) && !this.#unstoredReplies.has(conversation);
      addresses.add(conversation);
      return isFirst && this.deliveries.isFree(address);
    };
    return { now, router: this.#router, newId, leavesAtOnce, allOrNothing };
  }

  #countReplies({ effects }: Decision, change: 1 | -1): void {
    for (const effect of effects) {
      if (effect.type !== "send") continue;
      const conversation = addressKey(effect.address);
      const count = (this.#unstoredReplies.get(conversation) ?? 0) + change;
      if (count > 0) this.#unstoredReplies.set(conversation, count);
      else this.#unstoredReplies.delete(conversation);
    }
  }

  /** The session may have given its slot up again before it hears of it. */
  #grant(key: string): void {
    const grant = (scope: Scope): void => {
      stopBannedRun(scope, this.ports.decisions);
      if (hasKey(this.router.context.running, key)) scope.send({ type: "slot.granted" });
    };
    this.writer.submit(key, grant, undefined);
  }

  /** Treats a session as idle, whatever is stored. */
  #release(key: string): void {
    const snapshot = idleSnapshot();
    this.#setAlarm(key, snapshot);
    this.ports.perform(key, { effects: [{ type: "endRun" }], snapshot });
    this.tellRouter({ type: "session.changed", key, phase: "idle" });
  }

  #routerCommitted(grants: string[]): void {
    for (const key of grants) this.#grant(key);
    this.#routerAlarm.set(this.router.context.deadlines);
    if (this.router.value === "stopped") this.#onRouterStopped?.();
  }

  #setAlarm(key: string, snapshot: SnapshotData): void {
    const { deadlines } = snapshot.context;
    const isResting = waitsForPerson(snapshot);
    const alarm =
      this.#sessionAlarms.get(key) ??
      new Alarm(this.ports.clock, (signal) => this.writer.submit(key, sendSignal, { signal }));
    alarm.set(isResting ? {} : deadlines);
    this.#wakeups.set(key, isResting ? earliest(deadlines)?.due : undefined);
    if (snapshot.value === "idle" || isResting) this.#sessionAlarms.delete(key);
    else this.#sessionAlarms.set(key, alarm);
  }

  /** A session that is damaged beyond rebuilding must not keep the others from starting. */
  async #resume(key: string, afterDeath: boolean): Promise<void> {
    const resume = (scope: Scope): void => {
      stopBanned(scope, undefined, this.ports.decisions);
      scope.send({ type: "resume", ...(afterDeath && { afterDeath }) });
    };
    try {
      await this.writer.request(key, resume, undefined);
    } catch (error) {
      if (isDamage(error)) return this.#damagedSessions.giveUp(key);
      if (isOutage(error)) throw error;
      this.ports.log.error({ err: error, session: key }, "could not resume a session, whose rows are damaged");
    }
  }

  #committerFor(db: Database): Committer {
    return getOrCreate(
      this.#committers,
      db,
      () => new Committer(db, this.#router, this.ports, () => this.#checkFiles(db)),
    );
  }

  #checkFiles(db: Database): void {
    const loss = this.ports.stores.health.lossAffecting(db);
    if (loss) throw new StorageUnavailableError(`${loss.file} was ${loss.kind}`);
  }
}
