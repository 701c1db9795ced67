import type { SnapshotFrom } from "xstate";
import { type RouterEffect, routerMachine, type RouterSignal, type SessionPhase } from "../../machines/router.ts";
import { messagesOf } from "../../machines/session/context.ts";
import type { SessionSignal } from "../../machines/session/events.ts";
import { sessionMachine, type SessionSnapshot } from "../../machines/session/machine.ts";
import { Driver } from "../actors/driver.ts";
import type { Feed, Transition } from "../actors/feed.ts";
import { Turn } from "../agent/turn.ts";
import { type SessionPorts, SessionWrites } from "../agent/writes.ts";
import { isOutage } from "../decisions/decision.ts";
import { setFate } from "../decisions/fates.ts";
import type { Scope, SessionRouter, StepPayload } from "../decisions/scope.ts";
import { decodeSnapshot, idleSnapshot, recordEvent } from "../decisions/snapshots.ts";
import { messageOf } from "../errors.ts";

export type RouterSnapshot = SnapshotFrom<typeof routerMachine>;

/** What the router has decided that reaches beyond the open decision. */
export interface RouterOutput {
  /** Sessions that have been given a run slot, and have yet to hear of it. */
  grants: string[];
  /** Only while the feed is watched. */
  transitions: Transition[];
}

export function phaseOf(snapshot: SessionSnapshot): SessionPhase {
  if (snapshot.hasTag("holdsSlot")) return "holdsSlot";
  if (snapshot.hasTag("wantsSlot")) return "wantsSlot";
  return snapshot.value === "idle" ? "idle" : "busy";
}

/** The router actor and the session actors under it. Each method does what the router's statechart emits. */
export class Router implements SessionRouter {
  #actor: Driver<typeof routerMachine>;
  readonly #sessions = new Map<string, Driver<typeof sessionMachine>>();
  /** The sessions whose actors have changed since the innermost open `atomically` began. */
  #touched: string[] | undefined;
  #output: RouterOutput = { grants: [], transitions: [] };

  constructor(
    slots: number,
    private readonly ports: SessionPorts,
    private readonly feed?: Pick<Feed, "isWatched">,
  ) {
    this.#actor = new Driver(routerMachine, { input: { slots } });
  }

  get snapshot(): RouterSnapshot {
    return this.#actor.snapshot;
  }

  send(scope: Scope, signal: SessionSignal, payload: StepPayload = {}): void {
    for (const effect of this.tell({ type: "session.event", key: scope.key, event: signal }, scope.now)) {
      if (effect.type === "wake") this.#wake(scope);
      if (effect.type === "deliver") this.#deliver(scope, effect.event, payload);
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
    const suspects = signal.type === "message" ? signal.input.messages : suspectsOf(this.snapshotOf(scope));
    for (const id of suspects) setFate(scope, id, { fate: "set_aside", reason });
    if (signal.type !== "message") this.#rebuild(scope);
  }

  /** Sends the router an event. Returns its effects, of which those that need no scope are seen to here. */
  tell(signal: RouterSignal, at: number): RouterEffect[] {
    const before = this.snapshot;
    const event = { ...signal, at };
    const effects = this.#actor.send(event);
    this.#note({ actorId: "router", before, event, after: this.snapshot });
    for (const effect of effects) {
      if (effect.type === "grant") this.#output.grants.push(effect.key);
      if (effect.type === "sleep") for (const key of effect.keys) this.#setActor(key, undefined);
    }
    return effects;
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
    if (snapshot.value === "idle") this.tell({ type: "session.changed", key: scope.key, phase: "idle" }, scope.now);
  }

  #deliver(scope: Scope, signal: SessionSignal, payload: StepPayload, again = false): void {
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
    const event = { ...signal, at: now };
    const effects = actor.send(event);
    const after = (scope.snapshot = actor.snapshot);
    if (after !== before || effects.length > 0) {
      recordEvent(scope, before, event, after);
      this.#note({ actorId: key, before, event, after });
    }

    const writes = new SessionWrites(scope, payload, this.ports);
    for (const effect of effects) {
      if ("step" in effect) scope.effects.push({ type: "work", work: effect });
      else writes.perform(effect);
    }

    const phase = phaseOf(after);
    if (phase === phaseOf(before) && signal.type !== "resume") return;
    if (before.hasTag("holdsSlot") && phase !== "holdsSlot") scope.effects.push({ type: "endRun" });
    // The router knows of a slot that it has just granted.
    if (signal.type !== "slot.granted" || phase !== "holdsSlot")
      this.tell({ type: "session.changed", key, phase }, now);
  }

  /** Starts the session afresh and hands it every message that has no final fate yet. */
  #rebuild(scope: Scope): void {
    // Numbered from the clock, no new step can be mistaken for one that is still in flight.
    const fresh = (scope.snapshot = idleSnapshot(scope.now));
    recordEvent(scope, fresh, { type: "rebuilt", at: scope.now }, fresh);
    scope.effects.push({ type: "endRun" });
    this.#start(scope, fresh);
    resubmitPending(scope, this.ports);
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
    if (this.feed?.isWatched) this.#output.transitions.push(transition);
  }
}

/** The messages that are given up with an event that keeps crashing: those of the run, or else those that wait. */
function suspectsOf({ context: { run, queue, batches } }: SessionSnapshot): number[] {
  return messagesOf(run?.inputs ?? [...queue, ...batches.map((batch) => batch.input)]);
}

/** Hands a session that has started afresh every message that has no final fate yet. */
function resubmitPending(scope: Scope, { setups, log }: SessionPorts): void {
  // The open turn ends the transcript, so it goes on first. After another, it would answer that one's text.
  const pending = scope.pendingMessages().sort((a, b) => Number(!a.entryId) - Number(!b.entryId));
  for (const { id, prompt, waitsFor, fate, entryId } of pending) {
    if (!prompt || waitsFor || fate === "replying") continue;
    let signal: SessionSignal;
    try {
      signal = Turn.inScope(setups, scope, id).toSignal(!entryId);
    } catch (error) {
      // One damaged message must not fail the rebuilding, which is the last resort.
      if (isOutage(error)) throw error;
      log.error({ err: error, session: scope.key }, "a rebuilt session could not take a message");
      setFate(scope, id, { fate: "set_aside", reason: `its rebuilt session could not take it: ${messageOf(error)}` });
      continue;
    }
    scope.host.router.send(scope, signal);
  }
}
