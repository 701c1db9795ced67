import type { Fate } from "../../machines/fate.ts";
import type { MessageRef } from "../../storage/agent/messages.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { Turn } from "../agent/turn.ts";
import type { SessionPorts } from "../agent/writes.ts";
import type { Config } from "../config/schema.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";

const BEFORE_RUN_ENDS: readonly Fate[] = ["received", "debouncing", "queued", "running"];

/** Runs a sequential broadcast: each agent's copy is stored at once, and waits until the agent before is done. */
export class SequentialBroadcasts {
  /** In order of arrival. `line` is the same for one agent's copies from one conversation. */
  #held: { message: MessageRef; after: MessageRef; line: string }[] = [];

  constructor(private readonly ports: { config(): Config; stores: Stores; writer: Writer<SessionPorts> }) {}

  recover(): void {
    for (const { agentId, messages } of this.ports.stores.agents()) {
      for (const { id, waitsFor, source } of unlessDamaged(() => messages.held()) ?? [])
        if (waitsFor) this.hold({ agentId, id }, waitsFor, source);
    }
  }

  hold(message: MessageRef, after: MessageRef, source: string): void {
    this.#held.push({ message, after, line: message.agentId + source });
    this.releaseReady();
  }

  /** A message that joined another's turn is done when that one is. */
  #isDone({ agentId, id }: MessageRef): boolean {
    // A cluster's copy that is not here yet is on its way. Otherwise it went with its agent's database.
    const unknown = this.ports.config().cluster ? "received" : "dropped";
    const { fate = unknown, joined = null } =
      unlessDamaged(() => this.ports.stores.agent(agentId).messages.stateOf(id)) ?? {};
    return joined === null ? !BEFORE_RUN_ENDS.includes(fate) : this.#isDone({ agentId, id: joined });
  }

  /** Called whenever a message has a new fate. */
  releaseReady(): void {
    // The agent before may be done with a later message first, as when its queue turns that one away.
    const blocked = new Set<string>();
    const ready = this.#held.filter(({ after, line }) => {
      if (!blocked.has(line) && !this.#isDone(after)) blocked.add(line);
      return !blocked.has(line);
    });
    if (ready.length === 0) return;
    this.#held = this.#held.filter((entry) => !ready.includes(entry));
    for (const { message } of ready) {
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
