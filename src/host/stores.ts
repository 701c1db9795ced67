import { AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import type { Clock } from "../clock.ts";
import type { Log } from "../log.ts";
import { Committer } from "./committer.ts";
import { agentOfScope, SHARED_SCOPE } from "./scopes.ts";
import type { Store, Transaction } from "./transaction.ts";

export type AgentTransaction = Transaction<AgentStore>;
export type SharedTransaction = Transaction<SharedStore>;

/** The databases of a state directory, each behind its committer. */
export class Stores {
  readonly shared: Committer<SharedStore>;
  readonly #agents = new Map<string, Committer<AgentStore>>();

  constructor(
    private readonly stateDir: string,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.shared = new Committer(new SharedStore(stateDir), clock, log);
  }

  /** Opens the database of every agent that has one: an agent that left the config may still owe replies. */
  openAll(agentIds: readonly string[]): Committer<AgentStore>[] {
    return [...new Set([...agentIds, ...storedAgentIds(this.stateDir)])].map((agentId) => this.agent(agentId));
  }

  agent(agentId: string): Committer<AgentStore> {
    const committer =
      this.#agents.get(agentId) ?? new Committer(new AgentStore(this.stateDir, agentId), this.clock, this.log);
    this.#agents.set(agentId, committer);
    return committer;
  }

  ofScope(scope: string): Pick<Committer<Store>, "store" | "request" | "submit"> {
    return scope === SHARED_SCOPE ? this.shared : this.agent(agentOfScope(scope));
  }

  /** The agents' databases that are open. */
  agents(): Committer<AgentStore>[] {
    return [...this.#agents.values()];
  }

  /** Whether the last commit to any database failed. */
  get isFailing(): boolean {
    return [...this.agents(), this.shared].some((committer) => committer.isFailing);
  }

  close(): void {
    const committers = [...this.agents(), this.shared];
    for (const committer of committers) committer.close();
    // What follows one database's last commit may read another.
    for (const { store } of committers) store.db.close();
  }
}
