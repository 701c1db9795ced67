import { existsSync } from "node:fs";
import type { Environment } from "../../channels/contract.ts";
import { hasKey } from "../../machines/key-list.ts";
import { type Address, addressKey } from "../../machines/message.ts";
import type { RouterSignal } from "../../machines/router.ts";
import type { SessionTimer } from "../../machines/session/context.ts";
import type { SnapshotData } from "../../machines/session/machine.ts";
import { type Database, isDamage } from "../../storage/database.ts";
import { importFolder, membershipFile, readMembership } from "../../storage/replica/membership.ts";
import { markRunning, markStopped } from "../../storage/running-mark.ts";
import { Alarm } from "../actors/timed-actor.ts";
import { atMost } from "../clock.ts";
import type { Account } from "../config/accounts.ts";
import { getOrCreate } from "../config/setting.ts";
import { decideAndWrite, type WritingHost } from "../decisions/decide.ts";
import { type Decision, isOutage, StorageUnavailableError, type Writer } from "../decisions/decision.ts";
import { forgetHistory } from "../decisions/history.ts";
import type { Scope } from "../decisions/scope.ts";
import { sendSignal } from "../decisions/session.ts";
import { idleSnapshot } from "../decisions/snapshots.ts";
import { UserError } from "../errors.ts";
import { Deliveries } from "../outbound/deliveries.ts";
import { slotsFor } from "../rules/queue.ts";
import { Committer, PATIENCE_MS, type Transaction } from "./committer.ts";
import { DamagedSessions } from "./damaged-sessions.ts";
import {
  type DecisionPorts,
  type Host,
  type HostPorts,
  logStorageFaults,
  RUN_GRACE_MS,
  SEND_GRACE_MS,
} from "./host.ts";
import { Router, type RouterOutput, type RouterSnapshot } from "./router.ts";

/** The default host: actors in this process, and SQLite files that only this process writes. */
export class LocalHost implements Host {
  readonly deliveries: Deliveries;
  readonly #router: Router;
  readonly #damagedSessions: DamagedSessions;
  readonly #committers = new Map<Database, Committer>();
  readonly #sessionAlarms = new Map<string, Alarm<SessionTimer>>();
  readonly #routerAlarm: Alarm<"sweep" | "shutdown">;
  /** A command that only changes the stores must leave the mark of a gateway that died. */
  #hasStarted = false;
  #onRouterStopped: (() => void) | undefined;

  readonly writer: Writer<DecisionPorts> = {
    request: (key, decide, input) =>
      new Promise((resolve, reject) => {
        const run = (tx: Transaction): void => {
          const { result } = this.#decide(tx, key, (scope) => decide(scope, input, this.ports.decisions));
          tx.afterCommit.push(() => resolve(result));
        };
        this.#committerOf(key).add({ run, reject, until: this.ports.clock.now() + PATIENCE_MS });
      }),

    submit: (key, decide, input, committed, damaged = () => void this.#damagedSessions.giveUp(key)) => {
      const run = (tx: Transaction): void => {
        const { result } = this.#decide(tx, key, (scope) => decide(scope, input, this.ports.decisions));
        if (committed) tx.afterCommit.push(() => committed(result));
      };
      const reject = (error: unknown): void => {
        if (isDamage(error)) damaged();
        else if (!isOutage(error)) this.ports.log.error({ err: error, session: key }, "could not record an event");
      };
      this.#committerOf(key).add({ run, reject });
    },
  };

  constructor(private readonly ports: HostPorts) {
    checkIsOwnData(ports.stores.stateDir);
    logStorageFaults(ports);
    const release = (key: string): void => this.#release(key);
    this.#damagedSessions = new DamagedSessions({ ...ports, ...ports.decisions, writer: this.writer, release });
    this.deliveries = new Deliveries({ ...ports, writer: this.writer });
    this.#router = new Router(slotsFor(ports.config()), ports.decisions, ports);
    this.#routerAlarm = new Alarm(ports.clock, (timer) => this.#tellRouter(timer));
  }

  get router(): RouterSnapshot {
    return this.#router.snapshot;
  }

  get isFailing(): boolean {
    return [...this.#committers.values()].some((committer) => committer.isFailing);
  }

  /** Every session that a restart left unfinished is resumed before any run slot is granted. */
  async start(): Promise<void> {
    const afterDeath = markRunning(this.ports.stores.stateDir);
    this.#hasStarted = true;
    await this.deliveries.recover();
    const keys = this.ports.stores.agents().flatMap(({ sessions }) => sessions.unfinished());
    await Promise.all(keys.map((key) => this.#resume(key, afterDeath)));
    this.#tellRouter({ type: "recovered" });
  }

  /** Runs under way keep their slots, also if there are now too few. */
  connect(accounts: readonly Account[], env: Environment): void {
    const slots = slotsFor(this.ports.config());
    if (slots !== this.router.context.slots) this.#tellRouter({ type: "resized", slots });
    this.ports.connections.update(accounts, env);
  }

  async drain(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onRouterStopped = resolve;
      this.#tellRouter({ type: "shutdown", graceMs: RUN_GRACE_MS });
    });
    await atMost(this.ports.clock, SEND_GRACE_MS, () => this.deliveries.drain());
  }

  close(): void {
    const { stores } = this.ports;
    // What is queued is committed first, and its effects may read any database.
    for (const { db } of [...stores.agents(), stores.shared]) this.#committerFor(db).close();
    stores.close();
    for (const alarm of [this.#routerAlarm, ...this.#sessionAlarms.values()]) alarm.set({});
    this.deliveries.close();
    if (this.#hasStarted) markStopped(stores.stateDir);
  }

  /** Makes a decision and writes it into `tx`. Its effects wait for the commit. */
  #decide<Result>(tx: Transaction, key: string, work: (scope: never) => Result): Decision<Result> {
    const store = this.ports.stores.ofScope(key);
    const decision = decideAndWrite(key, store, this.#scopeHost(tx, store.db), work);
    const { grants, transitions } = this.#router.takeOutput();

    // A grant to a session of this database joins the transaction, which saves its turn a commit.
    const later = grants.filter((granted) => this.ports.stores.ofScope(granted) !== store);
    for (const granted of grants) if (!later.includes(granted)) this.#grant(granted);
    tx.afterCommit.push(() => {
      this.#routerCommitted({ grants: later, transitions });
      if (decision.snapshot) this.#setAlarm(key, decision.snapshot);
      this.ports.perform(key, decision);
      if (decision.snapshot) this.#damagedSessions.changed(key);
    });
    // They are for sessions of the same agent, so nobody sees one decision without the other.
    for (const taken of decision.forOthers) this.#decide(tx, taken.to, (scope) => forgetHistory(scope, taken));
    return decision;
  }

  #scopeHost({ now, addresses, lastIds, allOrNothing }: Transaction, db: Database): WritingHost {
    const newId = (table: string): number => {
      const id = (lastIds.get(table) ?? db.lastId(table)) + 1;
      lastIds.set(table, id);
      return id;
    };
    const leavesAtOnce = (address: Address): boolean => {
      const isFirst = !addresses.has(addressKey(address));
      addresses.add(addressKey(address));
      return isFirst && this.deliveries.isFree(address);
    };
    return { now, router: this.#router, newId, leavesAtOnce, allOrNothing };
  }

  /** The session may have given its slot up again before it hears of it. */
  #grant(key: string): void {
    const grant = (scope: Scope): void => {
      if (hasKey(this.router.context.running, key)) scope.send({ type: "slot.granted" });
    };
    this.writer.submit(key, grant, undefined);
  }

  /** Treats a session as idle, whatever is stored. */
  #release(key: string): void {
    const snapshot = idleSnapshot();
    this.#setAlarm(key, snapshot);
    this.ports.perform(key, { effects: [{ type: "endRun" }], snapshot });
    this.#tellRouter({ type: "session.changed", key, phase: "idle" });
  }

  /** For events that belong to no decision. */
  #tellRouter(signal: RouterSignal): void {
    this.#router.tell(signal, this.ports.clock.now());
    this.#routerCommitted(this.#router.takeOutput());
  }

  #routerCommitted({ grants, transitions }: RouterOutput): void {
    for (const key of grants) this.#grant(key);
    this.#routerAlarm.set(this.router.context.deadlines);
    if (this.router.value === "stopped") this.#onRouterStopped?.();
    for (const transition of transitions) this.ports.feed.emit("transition", transition);
  }

  #setAlarm(key: string, { value, context }: SnapshotData): void {
    const alarm =
      this.#sessionAlarms.get(key) ??
      new Alarm(this.ports.clock, (signal) => this.writer.submit(key, sendSignal, { signal }));
    alarm.set(context.deadlines);
    if (value === "idle") this.#sessionAlarms.delete(key);
    else this.#sessionAlarms.set(key, alarm);
  }

  /** A session that is damaged beyond rebuilding must not keep the others from starting. */
  async #resume(key: string, afterDeath: boolean): Promise<void> {
    try {
      await this.writer.request(key, sendSignal, { signal: { type: "resume", ...(afterDeath && { afterDeath }) } });
    } catch (error) {
      if (isDamage(error)) return this.#damagedSessions.giveUp(key);
      if (isOutage(error)) throw error;
      this.ports.log.error({ err: error, session: key }, "could not resume a session, whose rows are damaged");
    }
  }

  #committerOf(key: string): Committer {
    return this.#committerFor(this.ports.stores.ofScope(key).db);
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

function checkIsOwnData(stateDir: string): void {
  if (readMembership(stateDir)) {
    throw new UserError(
      `${stateDir} holds a copy of a cluster's data, but the config has no cluster. To go on from that copy alone, ` +
        `stop the cluster's other gateways and delete ${membershipFile(stateDir)}.`,
    );
  }
  if (existsSync(importFolder(stateDir))) {
    throw new UserError(
      `An import into a cluster is not finished. Run \`chartroom cluster import\` again, or to call it off, move ` +
        `the databases in ${importFolder(stateDir)} back up into ${stateDir} and delete that folder.`,
    );
  }
}
