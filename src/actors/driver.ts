import {
  type Actor,
  type ActorOptions,
  type AnyStateMachine,
  createActor,
  type EmittedFrom,
  type EventFromLogic,
  type SnapshotFrom,
} from "xstate";

/** Runs one actor and hands back what it emitted, so that the caller chooses when effects take place. */
export class Driver<Machine extends AnyStateMachine> {
  readonly actor: Actor<Machine>;
  #emitted: EmittedFrom<Machine>[] = [];
  #crash: { error: unknown } | undefined;

  constructor(machine: Machine, options: ActorOptions<Machine>) {
    // A snapshot that is given here is a live one. Reviving it would walk its whole context for nothing.
    const logic = Object.create(machine, { restoreSnapshot: { value: undefined } }) as Machine;
    this.actor = createActor<AnyStateMachine>(logic, options) as Actor<Machine>;
    this.actor.on("*", (effect) => this.#emitted.push(effect));
    this.actor.subscribe({ error: (error) => (this.#crash = { error }) });
    this.actor.start();
  }

  get snapshot(): SnapshotFrom<Machine> {
    return this.actor.getSnapshot();
  }

  /** Throws if the event crashed the actor, which is then of no further use. */
  send(event: EventFromLogic<Machine>): EmittedFrom<Machine>[] {
    this.#emitted = [];
    this.actor.send(event);
    if (this.#crash) throw this.#crash.error;
    return this.#emitted;
  }
}
