import type { Fate } from "../../machines/fate.ts";
import type { MessageRef } from "../../storage/agent/messages.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { Turn } from "../agent/turn.ts";
import type { SessionPorts } from "../agent/ports.ts";
import type { Reader, Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";

const BEFORE_RUN_ENDS: readonly Fate[] = ["received", "debouncing", "queued", "running"];

interface Held {
  message: MessageRef;
  after: MessageRef;
  /** The same for one agent's copies from one conversation. */
  line: string;
  /** Whether the stores have the session of the copy before it. */
  isKnown: boolean;
  unfollow?: () => void;
}

/** Runs a sequential broadcast: each agent's copy is stored at once, and waits until the agent before is done. */
export class SequentialBroadcasts {
  /** In order of arrival. */
  #held: Held[] = [];

  constructor(private readonly ports: { stores: Stores; reader: Reader; writer: Writer<SessionPorts> }) {}

  recover(where: (key: string) => boolean): void {
    for (const { agentId, messages } of this.ports.stores.agents()) {
      for (const { id, sessionKey, waitsFor, source } of unlessDamaged(() => messages.held()) ?? [])
        if (waitsFor && where(sessionKey)) this.hold({ agentId, id }, waitsFor, source);
    }
  }

  hold(message: MessageRef, after: MessageRef, source: string): void {
    const held: Held = { message, after, line: message.agentId + source, isKnown: false };
    const changed = (): void => {
      held.isKnown = true;
      this.releaseReady();
    };
    this.#held.push(held);
    if (after.sessionKey === undefined) changed();
    else held.unfollow = this.ports.reader.follow(after.sessionKey, changed);
  }

  /** A message that joined another's turn is done when that one is. One that is not there went with its database. */
  #isDone({ agentId, id }: MessageRef): boolean {
    const { fate = "dropped", joined = null } =
      unlessDamaged(() => this.ports.stores.agent(agentId).messages.stateOf(id)) ?? {};
    return joined === null ? !BEFORE_RUN_ENDS.includes(fate) : this.#isDone({ agentId, id: joined });
  }

  /** Called whenever a message has a new fate. */
  releaseReady(): void {
    // The agent before may be done with a later message first, as when its queue turns that one away.
    const blocked = new Set<string>();
    const ready = this.#held.filter(({ after, line, isKnown }) => {
      if (!blocked.has(line) && !(isKnown && this.#isDone(after))) blocked.add(line);
      return !blocked.has(line);
    });
    if (ready.length === 0) return;
    this.#held = this.#held.filter((entry) => !ready.includes(entry));
    for (const { message, unfollow } of ready) {
      unfollow?.();
      const stored = unlessDamaged(() => this.ports.stores.agent(message.agentId).messages.stateOf(message.id));
      if (stored) this.ports.writer.submit(stored.sessionKey, release, { id: stored.id });
    }
  }
}

/** Hands a held copy to its session, unless that has been done or it has been stopped. */
export function release(scope: Scope, { id }: { id: number }, { setups }: SessionPorts): void {
  const state = scope.messageState(id);
  if (!state?.waitsFor) return;
  scope.updateMessage(state, { waitsFor: undefined });
  if (state.fate === "received") scope.send(Turn.inScope(setups, scope, id).toSignal());
}
