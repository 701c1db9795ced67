import { EventEmitter } from "node:events";
import type { AnyEventObject, AnyMachineSnapshot } from "xstate";
import type { Button } from "../../machines/chunk.ts";
import type { Verdict } from "../../machines/fate.ts";
import type { SnapshotData } from "../../machines/session/machine.ts";
import type { Media } from "../../machines/transcript.ts";
import type { Task } from "../../storage/agent/tasks.ts";
import type { StoredEntry } from "../../storage/agent/transcript.ts";

/** One event that an actor took. `after.machine.id` names its machine. */
export interface Transition {
  /** A session key, `router`, `<channel>/<accountId>` for a connection, or the `addressKey` of a delivery. */
  actorId: string;
  before: AnyMachineSnapshot;
  event: AnyEventObject;
  after: AnyMachineSnapshot;
}

export interface FeedEvents {
  /** From all four machines, and only while someone listens. Those of the router and the sessions wait for their commit. */
  transition: [Transition];
  entry: [{ sessionKey: string; entry: StoredEntry }];
  /** A reply that was held for review has been sent, edited or discarded. */
  revised: [{ sessionKey: string; entry: StoredEntry }];
  /** `isFollowed` if another process gave the fate, and counts it. */
  fate: [{ agentId: string; sessionKey: string; messageId: number; verdict: Verdict; isFollowed?: true }];
  /** Something that waits for a person has begun, changed or ended. It comes with the event if this process saved it. */
  task: [{ sessionKey: string; task?: Task }];
  /** This process has stored or removed one of the session's jobs. */
  job: [{ sessionKey: string }];
  /** This process has delivered an entry of the outbox. */
  sent: [{ agentId: string; id: number }];
  snapshot: [{ sessionKey: string; snapshot: SnapshotData }];
  /** A piece of what the model is writing. It is not stored, and a new `step` starts the text afresh. */
  delta: [{ sessionKey: string; turn: number; step: number; text: string; thinking: string; retracts?: true }];
  /** Why a model call failed, in the provider's words. It is not stored, and the run may go on. */
  modelFailure: [{ sessionKey: string; turn: number; detail: string }];
  /** A reply to WebChat, as Markdown. */
  reply: [{ sessionKey: string; text: string; media?: Media; buttons?: Button[] }];
}

/** Events for observers only: no stage listens. All but deltas and model failures are on disk by the time they are announced. */
export class Feed extends EventEmitter<FeedEvents> {
  get isWatched(): boolean {
    return this.listenerCount("transition") > 0;
  }
}
