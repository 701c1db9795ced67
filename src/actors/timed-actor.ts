import type { AnyStateMachine, EmittedFrom, EventFromLogic, SnapshotFrom } from "xstate";
import { type Deadlines, earliest, timed, type TimerEvent } from "../../machines/deadlines.ts";
import type { Cancel, Clock } from "../clock.ts";
import { Driver } from "./driver.ts";
import type { Feed } from "./feed.ts";

type Untimed<Event> = Event extends unknown ? Omit<Event, "at"> : never;

export interface TimedActorOptions<Machine extends AnyStateMachine> {
  /** Its name on the feed. */
  actorId: string;
  feed: Feed;
  clock: Clock;
  /** Where it starts, if not in its initial state. */
  snapshot?: SnapshotFrom<Machine>;
  perform(effect: EmittedFrom<Machine>): void;
  /** Called after each event, once its effects have been performed. */
  changed?(): void;
}

/** Runs a machine that is not stored: stamps its events with the time, keeps its alarm and performs its effects. */
export class TimedActor<Machine extends AnyStateMachine> {
  readonly #driver: Driver<Machine>;
  readonly #alarm: Alarm<string>;
  #stopped = false;

  constructor(
    machine: Machine,
    private readonly options: TimedActorOptions<Machine>,
  ) {
    this.#driver = new Driver(machine, { snapshot: options.snapshot });
    this.#alarm = new Alarm(options.clock, (timer) => this.send(timer));
  }

  get snapshot(): SnapshotFrom<Machine> {
    return this.#driver.snapshot;
  }

  /** Cancels the alarm and ignores whatever is sent later. */
  stop(): void {
    this.#stopped = true;
    this.#alarm.set({});
  }

  send(signal: Untimed<EventFromLogic<Machine>> | TimerEvent<string>): void {
    if (this.#stopped) return;
    const { actorId, feed, clock } = this.options;
    const before = this.snapshot;
    const event = timed(signal, clock.now()) as EventFromLogic<Machine>;
    const effects = this.#driver.send(event);
    if (feed.isWatched) feed.emit("transition", { actorId, before, event, after: this.snapshot });
    this.#alarm.set((this.snapshot as { context: { deadlines: Deadlines<string> } }).context.deadlines);
    for (const effect of effects) this.options.perform(effect);
    this.options.changed?.();
  }
}

/** Rings at the earliest of a machine's deadlines. */
export class Alarm<Name extends string> {
  #armed: { event: TimerEvent<Name>; cancel: Cancel } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly ring: (event: TimerEvent<Name>) => void,
  ) {}

  set(deadlines: Deadlines<Name>): void {
    const event = earliest(deadlines);
    if (event?.type === this.#armed?.event.type && event?.due === this.#armed?.event.due) return;
    this.#armed?.cancel();
    this.#armed = event && { event, cancel: this.clock.at(event.due, () => this.#fire(event)) };
  }

  #fire(event: TimerEvent<Name>): void {
    this.#armed = undefined;
    this.ring(event);
  }
}
