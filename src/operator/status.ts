import manifest from "../../package.json" with { type: "json" };
import type { AgentStore } from "../../storage/agent/store.ts";
import { refOf } from "../agent/model-choices.ts";
import type { Runtime } from "../agent/runtime.ts";
import { agentIds, defaultAgentId } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import type { ChannelHealth } from "../connections/connection.ts";
import type { LiveState } from "./live-view.ts";

export interface AgentStatus {
  id: string;
  isDefault: boolean;
  /** Its model, then the fallbacks. */
  models: string[];
}

/** What only the running gateway knows. */
export interface LiveStatus {
  version: string;
  pid: number;
  storageFailing: boolean;
  channels: ChannelHealth[];
  agents: AgentStatus[];
  fates: LiveState["fates"];
}

/** What the agents' stores hold that is not settled. */
export interface Backlog {
  /** How many sessions are in each state but `idle`. */
  busySessions: Record<string, number>;
  unsentReplies: number;
  failures: number;
}

export function agentStatuses(config: Config, runtime: Runtime): AgentStatus[] {
  return agentIds(config).map((id) => ({
    id,
    isDefault: id === defaultAgentId(config),
    models: runtime.candidates(id).map(refOf),
  }));
}

export function liveStatus(state: LiveState, runtime: Runtime, storageFailing: boolean): LiveStatus {
  const channels = Object.values(state.channels);
  const agents = agentStatuses(state.config, runtime);
  return { version: manifest.version, pid: process.pid, storageFailing, channels, agents, fates: state.fates };
}

export function backlogIn(stores: readonly AgentStore[]): Backlog {
  const backlog: Backlog = { busySessions: {}, unsentReplies: 0, failures: 0 };
  for (const { sessions, messages, outbox } of stores) {
    for (const { state, count } of sessions.countBusy()) {
      backlog.busySessions[state] = (backlog.busySessions[state] ?? 0) + count;
    }
    backlog.unsentReplies += outbox.unsentCount();
    backlog.failures += messages.unansweredCount() + outbox.undeliveredCount();
  }
  return backlog;
}
