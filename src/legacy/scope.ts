import { basename, dirname } from "node:path";
import { agentIdFor, agentIds, defaultAgentId } from "../config/agents.ts";
import { normaliseAgentId } from "../config/ids.ts";
import type { Config } from "../config/schema.ts";
import { UsageError } from "../errors.ts";
import { findLegacyStores, type LegacyStore, obstacleTo } from "./discovery.ts";

/** With none of these, the default agent. */
export interface Choice {
  agent?: string;
  allAgents?: boolean;
  /** An absolute path. */
  store?: string;
}

export interface Scope {
  stores: LegacyStore[];
  ignored: string[];
  onlyAgent?: string;
  /** The agents whose stores were found, but not chosen. */
  otherAgents: string[];
}

/** In OpenClaw's own layout, the path says whose store it is. */
function namedStore(config: Config, file: string): LegacyStore {
  const root = dirname(file);
  const obstacle = obstacleTo(file, root);
  if (obstacle !== undefined)
    throw new UsageError(
      `${file} ${obstacle === "absent" ? "does not exist" : obstacle}. Name a sessions.json or an openclaw-agent.sqlite itself.`,
    );
  const agentDir = dirname(root);
  const isUsual = ["sessions", "agent"].includes(basename(root)) && basename(dirname(agentDir)) === "agents";
  return { file, root, agentId: isUsual ? normaliseAgentId(basename(agentDir)) : defaultAgentId(config) };
}

export function chooseStores(config: Config, stateDir: string, { agent, allAgents, store }: Choice): Scope {
  const { stores, ignored } = findLegacyStores(config, stateDir);
  if (store !== undefined) {
    const named = stores.find(({ file }) => file === store) ?? namedStore(config, store);
    return { stores: [named], ignored: [], otherAgents: [] };
  }
  if (allAgents) return { stores, ignored, otherAgents: [] };

  const onlyAgent = agent === undefined ? defaultAgentId(config) : agentIdFor(config, agent);
  const chosen = stores.filter(({ agentId, isShared }) => isShared || agentId === onlyAgent);
  const otherAgents = [...new Set(stores.filter((each) => !chosen.includes(each)).map(({ agentId }) => agentId))];
  const known = new Set([...agentIds(config), ...otherAgents]);
  if (chosen.length === 0 && !known.has(onlyAgent))
    throw new UsageError(`There is no agent "${onlyAgent}". Choose one of ${[...known].join(", ")}.`);
  return { stores: chosen, ignored, onlyAgent, otherAgents };
}
