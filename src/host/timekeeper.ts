import type { SessionSignal } from "../../machines/session/events.ts";
import type { SnapshotData } from "../../machines/session/machine.ts";
import type { Clock } from "../clock.ts";
import type { Scope } from "../decisions/scope.ts";

/** Less than this is drift, which no timer minds. */
const SMALLEST_STEP_MS = 1000;

/** When the session last took an event. */
const lastEventAt = (scope: Scope): number => scope.stored.journal.lastAt(scope.key) ?? scope.now;

/** Tells busy sessions what has happened to time since their last event: a clock that was set, and downtime. */
export class Timekeeper {
  /** For each actor, how far the clock stood from elapsed time at its last event. */
  readonly #offsets = new WeakMap<object, number>();

  constructor(private readonly clock?: Clock) {}

  /** `signal`, after the events that have to come before it. */
  eventsFor(scope: Scope, actor: { snapshot: SnapshotData }, signal: SessionSignal): SessionSignal[] {
    const isIdle = actor.snapshot.value === "idle";
    const byMs = this.#stepSince(scope, actor, isIdle);
    if (isIdle) return [signal];
    const events: SessionSignal[] = byMs === 0 ? [] : [{ type: "clock.stepped", byMs }];
    if (signal.type !== "resume") return [...events, "due" in signal ? { ...signal, due: signal.due + byMs } : signal];

    // Nothing says when the process ended, so all the time since the last event counts as downtime.
    const ms = scope.now - lastEventAt(scope) - byMs;
    if (ms > 0) events.push({ type: "downtime", ms });
    if (actor.snapshot.context.unheard) events.push({ type: "transcription.lost" });
    if (signal.afterDeath) events.push({ type: "process.died" });
    return [...events, signal];
  }

  #stepSince(scope: Scope, actor: object, isIdle: boolean): number {
    const { clock } = this;
    if (!clock) return 0;
    const before = this.#offsets.get(actor);
    const offset = clock.elapsed ? Math.round(clock.now() - clock.elapsed()) : 0;
    this.#offsets.set(actor, offset);
    if (isIdle) return 0;
    // Across a restart only a step back shows, as an event that lies in the future.
    const byMs = before === undefined ? Math.min(0, scope.now - lastEventAt(scope)) : offset - before;
    return Math.abs(byMs) < SMALLEST_STEP_MS ? 0 : byMs;
  }
}
