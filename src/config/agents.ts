import { DEFAULT_AGENT, isGarbled, nameAmong, normaliseAgentId } from "./ids.ts";
import type { AgentConfig, Config } from "./schema.ts";
import { oncePer, own } from "./setting.ts";

export function agentConfig(config: Config, agentId: string): AgentConfig {
  return own(config.agents?.entries, agentId) ?? {};
}

export const defaultAgentId = oncePer((config: Config): string => {
  const agents = Object.entries(config.agents?.entries ?? {});
  return (agents.find(([, agent]) => agent.default) ?? agents[0])?.[0] ?? DEFAULT_AGENT;
});

type Behaviour = Pick<AgentConfig, "reasoningDefault" | "typingMode" | "humanDelay" | "reviewReplies">;

/** An agent's own setting, or else the one in `agents.defaults`. */
export function agentSetting<T>(config: Config, agentId: string, pick: (agent: Behaviour) => T): T {
  return pick(agentConfig(config, agentId)) ?? pick(config.agents?.defaults ?? {});
}

/** The declared agents, or `main` alone if there are none. */
export function agentIds(config: Config): string[] {
  const declared = Object.keys(config.agents?.entries ?? {});
  return declared.length > 0 ? declared : [DEFAULT_AGENT];
}

/** The ID that a name stands for. A name that would only become another agent's ID stays as it is, and matches none. */
export function agentIdFor({ garbledNames }: Pick<Config, "garbledNames">, name: string): string {
  const declared = name !== "" && isGarbled(name) ? nameAmong(garbledNames?.agents, name) : name;
  return declared === undefined ? name : normaliseAgentId(declared);
}

/** The name that people know an agent by. */
export function agentName(config: Config, agentId: string): string {
  const agent = agentConfig(config, agentId);
  return agent.identity?.name ?? agent.name ?? agentId;
}

/**
 * Builds `agents.entries` from agents in the order declared. An object lists keys such as "7" first, whatever their
 * order was, so the default agent is marked if it would otherwise change.
 */
export function entriesKeepingDefault<T extends { default?: unknown }>(
  agents: readonly (readonly [id: string, agent: T])[],
): Record<string, T> {
  const defaultOf = (list: typeof agents): string | undefined =>
    (list.find(([, agent]) => agent.default === true) ?? list[0])?.[0];
  const entries = Object.fromEntries(agents);
  const intended = defaultOf(agents);
  if (defaultOf(Object.entries(entries)) === intended) return entries;
  const marked = (id: string, agent: T): T =>
    id === intended || agent.default ? { ...agent, default: id === intended } : agent;
  return Object.fromEntries(agents.map(([id, agent]) => [id, marked(id, agent)]));
}
