import {
  type Actor,
  type ActorOptions,
  type AnyStateMachine,
  createActor,
  type EmittedFrom,
  type EventFromLogic,
  type SnapshotFrom,
} from "xstate";
import { oncePer } from "../config/setting.ts";

/** The snapshots that a driver is given are live ones. Reviving one would walk its whole context for nothing. */
const withoutRevival = oncePer(
  (machine: AnyStateMachine) => Object.create(machine, { restoreSnapshot: { value: undefined } }) as AnyStateMachine,
);

/** Runs one actor and hands back what it emitted, so that the caller chooses when effects take place. */
export class Driver<Machine extends AnyStateMachine> {
  readonly actor: Actor<Machine>;
  #emitted: EmittedFrom<Machine>[] = [];
  #crash: { error: unknown } | undefined;

  constructor(machine: Machine, options: ActorOptions<Machine>) {
    this.actor = createActor<AnyStateMachine>(withoutRevival(machine), options) as Actor<Machine>;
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
