import type { SnapshotFrom } from "xstate";
import type { routerMachine, SessionPhase } from "../../machines/router.ts";
import { messagesOf } from "../../machines/session/context.ts";
import type { SessionEffect, SessionEvent, SessionSignal } from "../../machines/session/events.ts";
import { type SessionSnapshot, stateOf } from "../../machines/session/machine.ts";
import type { JournalEvent } from "../../storage/agent/journal.ts";
import type { StoredMessage } from "../../storage/agent/messages.ts";
import { isStorageFailure } from "../../storage/database.ts";
import type { Runs } from "../agent/runs.ts";
import type { Services } from "../agent/services.ts";
import type { StepPayload } from "../agent/steps/payload.ts";
import { Turn } from "../agent/turn.ts";
import { messageOf } from "../errors.ts";
import { submissionOf } from "../inbound/submission.ts";
import { decodeSnapshot, encodeSnapshot, idleSnapshot, serialise, SNAPSHOT_VERSION } from "./snapshots.ts";
import type { AgentTransaction } from "./stores.ts";

export interface SessionActor {
  readonly snapshot: SessionSnapshot;
  /** Returns what the machine emitted. Throws if the event crashed it. */
  send(event: SessionEvent): SessionEffect[];
}

export interface SessionChange {
  before: SessionSnapshot;
  event: JournalEvent;
  after: SessionSnapshot;
}

export function phaseOf(snapshot: SessionSnapshot): SessionPhase {
  if (snapshot.hasTag("holdsSlot")) return "holdsSlot";
  if (snapshot.hasTag("wantsSlot")) return "wantsSlot";
  return snapshot.value === "idle" ? "idle" : "busy";
}

/** Stores each event with its snapshot and its consequences. Where the actor lives is for a subclass to say. */
export abstract class SessionHost {
  abstract readonly router: SnapshotFrom<typeof routerMachine>;

  constructor(
    protected readonly services: Services,
    private readonly runs: Pick<Runs, "perform">,
  ) {}

  /** The actor, if it is in memory. It may be given events in `tx`. */
  protected abstract awakeActor(tx: AgentTransaction, key: string): SessionActor | undefined;
  protected abstract start(tx: AgentTransaction, key: string, snapshot: SessionSnapshot): SessionActor;
  /** Asks the router whether an event that has crashed its actor is tried again. */
  protected abstract restarts(key: string, crashes: number): boolean;
  /** Called for each event, once its effects are in `tx`. */
  protected abstract changed(tx: AgentTransaction, key: string, change: SessionChange): void;

  /** Sends an event in a transaction of its own. */
  submit(key: string, signal: SessionSignal, payload?: StepPayload): void {
    this.services.writer.submit(key, "signal", { signal, payload });
  }

  /** Sends an event as part of `tx`. If it crashes the actor, the router decides what happens next. */
  send(tx: AgentTransaction, key: string, signal: SessionSignal, payload?: StepPayload): void {
    for (let crashes = 1; ; crashes++) {
      try {
        return tx.atomically(() => this.#apply(tx, key, signal, payload));
      } catch (error) {
        if (isStorageFailure(error)) throw error;
        this.services.log.error({ err: error, session: key, event: signal.type }, "an event crashed its session");
        if (!this.restarts(key, crashes))
          return this.setAside(tx, key, signal, `handling it kept crashing the session: ${messageOf(error)}`);
      }
    }
  }

  /** The session as of `tx`, waking it if need be. */
  snapshot(tx: AgentTransaction, key: string): SessionSnapshot {
    return this.#actorFor(tx, key).snapshot;
  }

  /** A bad message goes alone. Any other event cannot just be skipped, so the run that it belongs to goes with it. */
  setAside(tx: AgentTransaction, key: string, signal: SessionSignal, reason: string): void {
    for (const id of this.#suspects(tx, key, signal))
      this.services.ledger.decide(tx, key, id, { fate: "set_aside", reason });
    if (signal.type !== "message") this.#rebuild(tx, key, this.snapshot(tx, key));
  }

  #apply(tx: AgentTransaction, key: string, signal: SessionSignal, payload: StepPayload | undefined): void {
    const actor = this.#actorFor(tx, key);
    const before = actor.snapshot;
    const event = { ...signal, at: tx.now };
    const effects = actor.send(event);
    const after = actor.snapshot;
    if (after !== before || effects.length > 0) {
      this.#record(tx, key, event, before.value === "idle" ? before : undefined, after);
      const { feed } = this.services;
      if (feed.isWatched) tx.afterCommit(() => feed.emit("transition", { actorId: key, before, event, after }));
    }
    for (const effect of effects) this.runs.perform(tx, key, effect, payload);
    this.changed(tx, key, { before, event, after });
  }

  #record(
    tx: AgentTransaction,
    key: string,
    event: JournalEvent,
    start: SessionSnapshot | undefined,
    after: SessionSnapshot,
  ): void {
    tx.store.journal.append(key, { version: SNAPSHOT_VERSION, event, checkpoint: start ? serialise(start) : null });
    tx.store.sessions.saveSnapshot(key, stateOf(after), encodeSnapshot(after));
  }

  #actorFor(tx: AgentTransaction, key: string): SessionActor {
    const awake = this.awakeActor(tx, key);
    if (awake) return awake;
    const stored = tx.store.sessions.snapshot(key);
    let snapshot: SessionSnapshot;
    try {
      snapshot = stored ? decodeSnapshot(stored) : idleSnapshot();
    } catch (error) {
      this.services.log.error({ session: key }, `rebuilding a session whose snapshot is unusable: ${messageOf(error)}`);
      this.#rebuild(tx, key, idleSnapshot());
      return this.#actorFor(tx, key);
    }
    return this.start(tx, key, snapshot);
  }

  /** Starts the session afresh and hands it every message that has no final fate yet. */
  #rebuild(tx: AgentTransaction, key: string, before: SessionSnapshot): void {
    // Numbered from the clock, no new step can be mistaken for one that is still in flight.
    const fresh = idleSnapshot(tx.now);
    const event = { type: "rebuilt", at: tx.now } as const;
    this.#record(tx, key, event, fresh, fresh);
    this.changed(tx, key, { before, event, after: fresh });
    this.start(tx, key, fresh);
    // The open turn ends the transcript, so it goes on first. After another, it would answer that one's text.
    const pending = tx.store.messages.pending(key).sort((a, b) => Number(!a.entryId) - Number(!b.entryId));
    for (const message of pending) {
      const isTheSessions = message.prompt && !message.waitsFor && message.fate !== "replying";
      if (isTheSessions) this.#resubmit(tx, key, message);
    }
  }

  /** One damaged message must not fail the rebuilding, which is the last resort. */
  #resubmit(tx: AgentTransaction, key: string, message: StoredMessage): void {
    let signal: SessionSignal;
    try {
      signal = submissionOf(new Turn(this.services, tx.store, message), !message.entryId);
    } catch (error) {
      if (isStorageFailure(error)) throw error;
      this.services.log.error({ err: error, session: key }, "a rebuilt session could not take a message");
      const reason = `its rebuilt session could not take it: ${messageOf(error)}`;
      return this.services.ledger.decide(tx, key, message.id, { fate: "set_aside", reason });
    }
    this.send(tx, key, signal);
  }

  #suspects(tx: AgentTransaction, key: string, signal: SessionSignal): number[] {
    if (signal.type === "message") return signal.input.messages;
    const { run, queue, batches } = this.snapshot(tx, key).context;
    return messagesOf(run?.inputs ?? [...queue, ...batches.map((batch) => batch.input)]);
  }
}
