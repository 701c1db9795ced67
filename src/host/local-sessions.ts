import type { SnapshotFrom } from "xstate";
import { type RouterEffect, routerMachine } from "../../machines/router.ts";
import type { SessionTimer } from "../../machines/session/context.ts";
import { sessionMachine, type SessionSnapshot } from "../../machines/session/machine.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { Runs } from "../agent/runs.ts";
import type { Services } from "../agent/services.ts";
import { slotsFor } from "../rules/queue.ts";
import { Alarm } from "./alarm.ts";
import { StorageUnavailableError } from "./committer.ts";
import { Driver } from "./driver.ts";
import { phaseOf, type SessionActor, type SessionChange, SessionHost } from "./session-host.ts";
import { agentOfSession } from "./session-ref.ts";
import type { AgentTransaction } from "./stores.ts";
import { TimedActor } from "./timed-actor.ts";

/** Keeps the session actors in this process, under the router. */
export class LocalSessions extends SessionHost {
  readonly #actors = new Map<string, SessionActor>();
  readonly #alarms = new Map<string, Alarm<SessionTimer>>();
  readonly #router: TimedActor<typeof routerMachine>;
  #onRouterStopped: (() => void) | undefined;

  constructor(services: Services, runs: Runs) {
    super(services, runs);
    this.#router = new TimedActor(routerMachine, {
      actorId: "router",
      feed: services.feed,
      clock: services.clock,
      input: { slots: slotsFor(services.config()) },
      perform: (effect) => this.#performForRouter(effect),
      changed: () => this.router.value === "stopped" && this.#onRouterStopped?.(),
    });
  }

  get awake(): number {
    return this.#actors.size;
  }

  get router(): SnapshotFrom<typeof routerMachine> {
    return this.#router.snapshot;
  }

  /** Picks up every session that a restart left unfinished, then starts granting run slots. */
  async recover(stores: readonly AgentStore[]): Promise<void> {
    const keys = stores.flatMap(({ sessions }) => sessions.unfinished());
    await Promise.all(keys.map((key) => this.#resume(key)));
    this.#router.send({ type: "recovered" });
  }

  /** Runs under way keep their slots, also if there are now too few. */
  resize(slots: number): void {
    if (slots !== this.router.context.slots) this.#router.send({ type: "resized", slots });
  }

  /** Starts no more runs, and resolves when those under way have ended or `graceMs` has passed. */
  drain(graceMs: number): Promise<void> {
    return new Promise((resolve) => {
      this.#onRouterStopped = resolve;
      this.#router.send({ type: "shutdown", graceMs });
    });
  }

  close(): void {
    this.#router.stop();
    for (const alarm of this.#alarms.values()) alarm.set({});
  }

  protected override awakeActor(tx: AgentTransaction, key: string): SessionActor | undefined {
    const actor = this.#actors.get(key);
    if (actor) this.#dropOnRollback(tx, key);
    else if (!this.#router.send({ type: "session.needed", key }).some(({ type }) => type === "wake"))
      throw new StorageUnavailableError("The gateway has stopped");
    return actor;
  }

  protected override start(tx: AgentTransaction, key: string, snapshot: SessionSnapshot): SessionActor {
    const actor = new Driver(sessionMachine, { snapshot });
    this.#actors.set(key, actor);
    this.#dropOnRollback(tx, key);
    if (snapshot.value === "idle") this.#router.send({ type: "session.changed", key, phase: "idle" });
    return actor;
  }

  protected override restarts(key: string, crashes: number): boolean {
    return this.#router.send({ type: "session.crashed", key, crashes }).some(({ type }) => type === "restart");
  }

  protected override changed(tx: AgentTransaction, key: string, { before, event, after }: SessionChange): void {
    tx.afterCommit(() => this.#committed(key, after));
    const [was, phase] = [phaseOf(before), phaseOf(after)];
    if (phase === was && event.type !== "resume") return;
    // The router hears before the commit, so that a free slot is granted in the same transaction.
    tx.onRollback(() => this.#router.send({ type: "session.changed", key, phase: was }));
    this.#router.send({ type: "session.changed", key, phase });
  }

  /** A session that is damaged beyond rebuilding must not keep the others from starting. */
  async #resume(key: string): Promise<void> {
    try {
      await this.services.writer.request(key, "signal", { signal: { type: "resume" } });
    } catch (error) {
      if (error instanceof StorageUnavailableError) throw error;
      this.services.log.error({ err: error, session: key }, "could not resume a session, whose rows are damaged");
    }
  }

  /** An actor cannot be wound back, so it is dropped and later woken from what was committed. */
  #dropOnRollback(tx: AgentTransaction, key: string): void {
    tx.onRollback(() => this.#actors.delete(key));
  }

  #committed(key: string, snapshot: SessionSnapshot): void {
    const alarm = this.#alarms.get(key) ?? new Alarm(this.services.clock, (timer) => this.submit(key, timer));
    alarm.set(snapshot.context.deadlines);
    if (snapshot.value === "idle") this.#alarms.delete(key);
    else this.#alarms.set(key, alarm);
    this.services.feed.emit("snapshot", { sessionKey: key, snapshot });
  }

  /** The router's other decisions need an open transaction, so whoever asked for them carries them out. */
  #performForRouter(effect: RouterEffect): void {
    if (effect.type === "sleep") for (const key of effect.keys) this.#actors.delete(key);
    if (effect.type !== "grant") return;
    const { key } = effect;
    const grant = (tx: AgentTransaction): void => {
      // From the end, where it has just been seated.
      if (this.router.context.running.lastIndexOf(key) !== -1) this.send(tx, key, { type: "slot.granted" });
    };
    // Undoing a grant puts the session back in line, which brings a new one.
    this.services.stores.agent(agentOfSession(key)).submit(grant, "never");
  }
}
