import type { Fate } from "../../machines/fate.ts";
import type { MessageRef } from "../../storage/agent/messages.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { Services } from "../agent/services.ts";
import { Turn } from "../agent/turn.ts";
import type { AgentTransaction } from "../host/stores.ts";
import { submissionOf } from "./submission.ts";

const BEFORE_RUN_ENDS: readonly Fate[] = ["received", "debouncing", "queued", "running"];

/** Runs a sequential broadcast: each agent's copy is stored at once, and waits until the agent before is done. */
export class Relay {
  /** In order of arrival. `line` is the same for one agent's copies from one conversation. */
  #held: { message: MessageRef; after: MessageRef; line: string }[] = [];

  constructor(private readonly services: Services) {
    services.feed.on("fate", () => this.#releaseReady());
  }

  recover(stores: readonly AgentStore[]): void {
    for (const { agentId, messages } of stores) {
      for (const { id, waitsFor, source } of messages.held())
        if (waitsFor) this.hold({ agentId, id }, waitsFor, source);
    }
  }

  hold(message: MessageRef, after: MessageRef, source: string): void {
    this.#held.push({ message, after, line: message.agentId + source });
    this.#releaseReady();
  }

  /** A message that joined another's turn is done when that one is. */
  #isDone({ agentId, id }: MessageRef): boolean {
    // A cluster's copy that is not here yet is on its way. Otherwise it went with its agent's database.
    const unknown = this.services.config().cluster ? "received" : "dropped";
    const { fate = unknown, joined = null } = this.services.stores.agent(agentId).store.messages.fateOf(id) ?? {};
    return joined === null ? !BEFORE_RUN_ENDS.includes(fate) : this.#isDone({ agentId, id: joined });
  }

  #releaseReady(): void {
    // The agent before may be done with a later message first, as when its queue turns that one away.
    const blocked = new Set<string>();
    const ready = this.#held.filter(({ after, line }) => {
      if (!blocked.has(line) && !this.#isDone(after)) blocked.add(line);
      return !blocked.has(line);
    });
    if (ready.length === 0) return;
    this.#held = this.#held.filter((entry) => !ready.includes(entry));
    for (const { message } of ready) {
      const stored = this.services.stores.agent(message.agentId).store.messages.find(message.id);
      if (stored) this.services.writer.submit(stored.sessionKey, "release", { id: stored.id });
    }
  }
}

/** Hands a held copy to its session, unless that has been done or it has been stopped. */
export function release(services: Services, tx: AgentTransaction, key: string, { id }: { id: number }): void {
  const { messages } = tx.store;
  if (messages.release(id) && messages.fateOf(id)?.fate === "received")
    services.sessions.send(tx, key, submissionOf(Turn.load(services, tx.store, id)));
}
