import type { SnapshotFrom } from "xstate";
import { timed } from "../../machines/deadlines.ts";
import {
  type RouterEffect,
  routerMachine,
  type RouterSignal,
  type SessionNeeds,
  type SessionPhase,
} from "../../machines/router.ts";
import { messagesOf, waitingInputs } from "../../machines/session/context.ts";
import { isSuspect } from "../../machines/session/deaths.ts";
import type { SessionSignal } from "../../machines/session/events.ts";
import { sessionMachine, type SessionSnapshot, waitsForPerson } from "../../machines/session/machine.ts";
import { Driver } from "../actors/driver.ts";
import type { Feed, Transition } from "../actors/feed.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { keepStoredForPerson } from "../agent/tasks/takeovers.ts";
import { tell } from "../agent/tell.ts";
import { spentBudgetsFor } from "../agent/usage/over-budget.ts";
import { SessionWrites } from "../agent/writes.ts";
import type { Clock } from "../clock.ts";
import { isOutage } from "../decisions/decision.ts";
import { isOpen, setFate } from "../decisions/fates.ts";
import type { Scope, SessionRouter, StepPayload } from "../decisions/scope.ts";
import { decodeSnapshot, idleSnapshot, recordEvent } from "../decisions/snapshots.ts";
import { messageOf } from "../errors.ts";
import { tighteningOf } from "./grant.ts";
import { readBacklog, readHeard, recallUnchecked, restoreTasks, resubmitPending, wasResubmitted } from "./resubmit.ts";
import { Timekeeper } from "./timekeeper.ts";

export type RouterSnapshot = SnapshotFrom<typeof routerMachine>;

/** What the router has decided that reaches beyond the open decision. */
export interface RouterOutput {
  /** Sessions that have been given a run slot, and have yet to hear of it. */
  grants: string[];
  /** Only while the feed is watched. */
  transitions: Transition[];
}

export interface RouterOptions {
  feed?: Pick<Feed, "isWatched">;
  clock?: Clock;
}

function phaseOf(snapshot: SessionSnapshot): SessionPhase {
  if (snapshot.hasTag("holdsSlot")) return "holdsSlot";
  if (snapshot.hasTag("wantsSlot")) return "wantsSlot";
  return snapshot.value === "idle" || waitsForPerson(snapshot) ? "idle" : "busy";
}

function needsOf(agent: string, snapshot: SessionSnapshot): SessionNeeds {
  const phase = phaseOf(snapshot);
  const sender = phase === "wantsSlot" ? snapshot.context.run?.lead.sender : undefined;
  return {
    phase,
    ...(sender !== undefined && { claim: { agent, sender } }),
    ...(isSuspect(snapshot.context) && { isSuspect: true }),
  };
}

/** A run keeps its preview through a short suspension, but not while it waits for its provider or a person. */
function isUnderWay(snapshot: SessionSnapshot): boolean {
  return (
    snapshot.hasTag("holdsSlot") ||
    snapshot.matches({ suspended: "backingOff" }) ||
    snapshot.matches({ suspended: "resuming" })
  );
}

/** The router actor and the session actors under it. Each method does what the router's statechart emits. */
export class Router implements SessionRouter {
  #actor: Driver<typeof routerMachine>;
  readonly #sessions = new Map<string, Driver<typeof sessionMachine>>();
  readonly #timekeeper: Timekeeper;
  /** The sessions whose actors have changed since the innermost open `atomically` began. */
  #touched: string[] | undefined;
  /** The actors whose waiting messages are known to have met the hooks. */
  readonly #recalled = new WeakSet<object>();
  #output: RouterOutput = { grants: [], transitions: [] };

  constructor(
    slots: number,
    private readonly ports: SessionPorts,
    private readonly options: RouterOptions = {},
  ) {
    this.#timekeeper = new Timekeeper(options.clock);
    this.#actor = new Driver(routerMachine, { input: { slots } });
  }

  get snapshot(): RouterSnapshot {
    return this.#actor.snapshot;
  }

  send(scope: Scope, signal: SessionSignal, payload: StepPayload = {}): void {
    for (const effect of this.tell({ type: "session.event", key: scope.key, event: signal }, scope.now)) {
      if (effect.type === "wake") this.#wake(scope);
      if (effect.type !== "deliver") continue;
      const actor = this.#actorOf(scope.key);
      const events = this.#timekeeper.eventsFor(scope, actor, effect.event);
      if (this.ports.setups.hooks.has("beforeTurn") && !this.#recalled.has(actor)) {
        this.#recalled.add(actor);
        recallUnchecked(scope, actor.snapshot, this.ports);
      }
      for (const event of events) this.#deliver(scope, event, payload);
    }
  }

  snapshotOf(scope: Scope): SessionSnapshot {
    if (!this.#sessions.has(scope.key)) {
      for (const { type } of this.tell({ type: "session.needed", key: scope.key }, scope.now))
        if (type === "wake") this.#wake(scope);
    }
    return this.#actorOf(scope.key).snapshot;
  }

  /** A bad message goes alone. Any other event cannot just be skipped, so the run that it belongs to goes with it. */
  setAside(scope: Scope, signal: SessionSignal, reason: string): void {
    const suspects = "input" in signal ? signal.input.messages : suspectsOf(this.snapshotOf(scope));
    // Those that damage has set aside already have had its notice.
    const open = suspects.filter((id) => isOpen(scope, id));
    for (const id of open) setFate(scope, id, { fate: "set_aside", reason });
    this.#tellSetAside(scope, open);
    if (!("input" in signal)) this.#rebuild(scope);
  }

  rebuild(scope: Scope): void {
    this.snapshotOf(scope);
    this.#rebuild(scope);
  }

  /** Sends the router an event. Returns its effects, of which those that need no scope are seen to here. */
  tell(signal: RouterSignal, at: number): RouterEffect[] {
    const before = this.snapshot;
    const event = timed(signal, at);
    const effects = this.#actor.send(event);
    this.#note({ actorId: "router", before, event, after: this.snapshot });
    for (const effect of effects) {
      if (effect.type === "grant") this.#output.grants.push(effect.key);
      if (effect.type === "sleep") for (const key of effect.keys) this.#setActor(key, undefined);
    }
    return effects;
  }

  /** These sessions wake from what is stored when they are next needed. */
  dropActors(where: (key: string) => boolean, at: number): void {
    const keys = [...this.#sessions.keys()].filter(where);
    for (const key of keys) this.#sessions.delete(key);
    this.tell({ type: "sessions.dropped", keys }, at);
  }

  takeOutput(): RouterOutput {
    const output = this.#output;
    this.#output = { grants: [], transitions: [] };
    return output;
  }

  /** An actor cannot be wound back. After a throw the router starts again from its snapshot, and sessions wake anew. */
  atomically<T>(at: number, work: () => T): T {
    const { snapshot } = this;
    const outer = this.#touched;
    const touched: string[] = (this.#touched = []);
    const output = { grants: [...this.#output.grants], transitions: [...this.#output.transitions] };
    try {
      return work();
    } catch (error) {
      if (this.snapshot !== snapshot) this.#actor = new Driver(routerMachine, { snapshot });
      this.#output = output;
      for (const key of touched) this.#sessions.delete(key);
      if (touched.length > 0) this.tell({ type: "sessions.dropped", keys: touched }, at);
      throw error;
    } finally {
      outer?.push(...touched);
      this.#touched = outer;
    }
  }

  #wake(scope: Scope): void {
    const stored = scope.storedSnapshot();
    let snapshot: SessionSnapshot;
    try {
      snapshot = stored ? decodeSnapshot(stored) : idleSnapshot();
    } catch (error) {
      const problem = `rebuilding a session whose snapshot is unusable: ${messageOf(error)}`;
      this.ports.log.error({ session: scope.key }, problem);
      return this.#rebuild(scope);
    }
    this.#start(scope, snapshot);
  }

  #start(scope: Scope, snapshot: SessionSnapshot): void {
    this.#setActor(scope.key, new Driver(sessionMachine, { snapshot }));
    if (phaseOf(snapshot) === "idle") this.tell({ type: "session.changed", key: scope.key, phase: "idle" }, scope.now);
  }

  #deliver(scope: Scope, signal: SessionSignal, payload: StepPayload, again = false): void {
    if (wasResubmitted(scope, signal)) return;
    try {
      scope.attempt(() => this.#apply(scope, signal, payload));
    } catch (error) {
      if (isOutage(error)) throw error;
      this.ports.log.error({ err: error, session: scope.key, event: signal.type }, "an event crashed its session");
      for (const { type } of this.tell({ type: "session.crashed", key: scope.key, again }, scope.now)) {
        if (type === "setAside")
          this.setAside(scope, signal, `handling it kept crashing the session: ${messageOf(error)}`);
        if (type !== "restart") continue;
        this.#wake(scope);
        this.#deliver(scope, signal, payload, true);
      }
    }
  }

  /** Gives the session's actor an event, and adds what follows from that to the decision. */
  #apply(scope: Scope, signal: SessionSignal, payload: StepPayload): void {
    const { key, now } = scope;
    this.#touched?.push(key);
    const before = this.snapshotOf(scope);
    const actor = this.#actorOf(key);
    const othersWait = "step" in signal && this.snapshot.context.waiting.length > 0;
    const event = timed(othersWait ? { othersWait, ...signal } : signal, now);
    if (event.type === "slot.granted") Object.assign(event, tighteningOf(scope, before, this.ports));
    const spentBudgets = spentBudgetsFor(scope, signal, before.context, this.ports.setups);
    if (spentBudgets) Object.assign(event, { spentBudgets });
    const effects = actor.send(event);
    const after = (scope.snapshot = actor.snapshot);
    if (after !== before || effects.length > 0) {
      recordEvent(scope, before, event, after);
      this.#note({ actorId: key, before, event, after });
    }

    const writes = new SessionWrites(scope, payload, this.ports);
    for (const effect of effects) {
      if ("step" in effect) scope.effects.push({ type: "work", work: effect });
      else if (effect.type === "transcribe" || effect.type === "check") scope.effects.push(effect);
      else if (effect.type !== "readBacklog" && effect.type !== "readHeard") writes.perform(effect);
    }

    this.#report(scope, signal, before, after);
    for (const effect of effects) {
      if (effect.type === "readBacklog") readBacklog(scope, effect.count, this.ports);
      if (effect.type === "beginTakeover") keepStoredForPerson(scope, effect.takeover.chat, this.ports);
      if (effect.type === "readHeard") readHeard(scope, effect.messages, this.ports);
    }
  }

  /** Tells the router what the session needs now, if that has changed. */
  #report(scope: Scope, { type }: SessionSignal, before: SessionSnapshot, after: SessionSnapshot): void {
    const needs = needsOf(scope.agentId, after);
    const { phase } = needs;
    if (isUnderWay(before) && !isUnderWay(after)) scope.effects.push({ type: "endRun" });
    // The router knows of a slot that it has just granted. The run may end at once, and the next turn want another.
    const known = type === "slot.granted" && before.hasTag("wantsSlot") ? "holdsSlot" : phaseOf(before);
    const isAsBefore = phase === known && isSuspect(after.context) === isSuspect(before.context);
    if (!isAsBefore || type === "resume") this.tell({ type: "session.changed", key: scope.key, ...needs }, scope.now);
  }

  /** The notice may meet the same fault, and then it must not keep the session from going on. */
  #tellSetAside(scope: Scope, ids: number[]): void {
    if (scope.host.refusal) return;
    try {
      scope.attempt(() => tell(scope, this.ports.setups, ids, "crashed"));
    } catch (error) {
      if (isOutage(error)) throw error;
      this.ports.log.warn({ session: scope.key }, `could not say that a message was set aside: ${messageOf(error)}`);
    }
  }

  /** Starts the session afresh and hands it every message that has no final fate yet. */
  #rebuild(scope: Scope): void {
    // Numbered from the clock, no new step can be mistaken for one that is still in flight.
    const fresh = (scope.snapshot = idleSnapshot(scope.now));
    recordEvent(scope, fresh, { type: "rebuilt", at: scope.now }, fresh);
    scope.effects.push({ type: "endRun" });
    this.#start(scope, fresh);
    restoreTasks(scope);
    resubmitPending(scope, this.ports);
    // A message that is set aside takes the actor with it, and the caller still needs one.
    this.snapshotOf(scope);
  }

  #actorOf(key: string): Driver<typeof sessionMachine> {
    const actor = this.#sessions.get(key);
    if (!actor) throw new Error(`The session ${key} could not be woken`);
    return actor;
  }

  #setActor(key: string, actor: Driver<typeof sessionMachine> | undefined): void {
    this.#touched?.push(key);
    if (actor) this.#sessions.set(key, actor);
    else this.#sessions.delete(key);
  }

  #note(transition: Transition): void {
    if (this.options.feed?.isWatched) this.#output.transitions.push(transition);
  }
}

/** The messages that are given up with an event that keeps crashing: those of the run, or else those that wait. */
function suspectsOf({ context }: SessionSnapshot): number[] {
  return messagesOf(context.run?.inputs ?? waitingInputs(context));
}
