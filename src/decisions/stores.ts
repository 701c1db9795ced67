import { AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import { StorageHealth } from "../../storage/health.ts";
import { SharedStore } from "../../storage/shared/store.ts";
import { getOrCreate } from "../config/setting.ts";
import { agentOfScope, isShared } from "./scope-keys.ts";

/** The databases of a state directory. Anyone reads them, and only a host writes. */
export class Stores {
  readonly shared: SharedStore;
  readonly health: StorageHealth;
  readonly #agents = new Map<string, AgentStore>();

  constructor(readonly stateDir: string) {
    this.shared = new SharedStore(stateDir, "serve");
    this.health = new StorageHealth(stateDir);
    this.health.watch(this.shared.db);
  }

  /** Opens the database of every agent that has one: an agent that left the config may still owe replies. */
  openAll(agentIds: readonly string[] = []): AgentStore[] {
    return [...new Set([...agentIds, ...storedAgentIds(this.stateDir)])].map((agentId) => this.agent(agentId));
  }

  agent(agentId: string): AgentStore {
    return getOrCreate(this.#agents, agentId, () => {
      const store = new AgentStore(this.stateDir, agentId, "serve");
      this.health.watch(store.db);
      return store;
    });
  }

  ofSession(key: string): AgentStore {
    return this.agent(agentOfScope(key));
  }

  ofScope(key: string): AgentStore | SharedStore {
    return isShared(key) ? this.shared : this.ofSession(key);
  }

  /** The agents' databases that are open. */
  agents(): AgentStore[] {
    return [...this.#agents.values()];
  }

  close(): void {
    this.health.close();
    for (const { db } of [...this.agents(), this.shared]) db.close();
  }
}
