import { type AnyStateMachine, createActor, type EmittedFrom, type EventFromLogic, type SnapshotFrom } from "xstate";

/** Runs one actor and hands back what it emitted, so that the caller chooses when effects take place. */
export class Driver<Machine extends AnyStateMachine> {
  readonly #actor;
  #emitted: EmittedFrom<Machine>[] = [];
  #crash: { error: unknown } | undefined;

  constructor(machine: Machine, start: { snapshot?: SnapshotFrom<Machine>; input?: object }) {
    this.#actor = createActor(machine as AnyStateMachine, start);
    this.#actor.on("*", (effect) => this.#emitted.push(effect as EmittedFrom<Machine>));
    this.#actor.subscribe({ error: (error) => (this.#crash = { error }) });
    this.#actor.start();
  }

  get snapshot(): SnapshotFrom<Machine> {
    return this.#actor.getSnapshot() as SnapshotFrom<Machine>;
  }

  /** Throws if the event crashed the actor, which is then of no further use. */
  send(event: EventFromLogic<Machine>): EmittedFrom<Machine>[] {
    this.#emitted = [];
    this.#actor.send(event);
    if (this.#crash) throw this.#crash.error;
    return this.#emitted;
  }
}
