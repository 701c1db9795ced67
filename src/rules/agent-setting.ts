import { agentConfig } from "../config/agents.ts";
import type { AgentConfig, Config } from "../config/schema.ts";
import type { Setting } from "../config/setting.ts";

type Behaviour = Pick<AgentConfig, "reasoningDefault" | "typingMode" | "humanDelay">;

/** An agent's own setting, or else the one in `agents.defaults`. `name` is the dotted path that `pick` reads. */
export function agentSetting<T>(
  config: Config,
  agentId: string,
  name: string,
  pick: (settings: Behaviour) => T | undefined,
  fallback: T,
): Setting<T> {
  const value = pick(agentConfig(config, agentId));
  if (value !== undefined) return { value, key: `agents.entries.${agentId}.${name}` };
  return { value: pick(config.agents?.defaults ?? {}) ?? fallback, key: `agents.defaults.${name}` };
}
