import type { Findings } from "./findings.ts";
import { normaliseAgentId } from "./ids.ts";
import type { KeyPath } from "./key-path.ts";
import type { Config } from "./schema.ts";
import { own } from "./setting.ts";
import { CRON_GROUP } from "./tool-rules.ts";

/** The declared agent whose entry holds a key. */
export function agentOfPlace(config: Config, path: KeyPath): string | undefined {
  const agentId = path[0] === "agents" && path[1] === "entries" ? normaliseAgentId(String(path[2])) : undefined;
  return agentId !== undefined && own(config.agents?.entries, agentId) ? agentId : undefined;
}

/**
 * Release 0.1.0 had no cron tool, and loaded files that deny it in a place which has no effect here. They still load,
 * and the tool is denied to the whole agent, or to all. Its group is denied, since a plugin's tool may have its name.
 */
export function denyCronFor(config: Config, places: readonly KeyPath[], findings: Findings): void {
  for (const path of places) {
    const agentId = agentOfPlace(config, path);
    const agent = agentId === undefined ? undefined : own(config.agents?.entries, agentId);
    const owner = agent ?? config;
    owner.tools = { ...owner.tools, deny: [...new Set(owner.tools?.deny).add(CRON_GROUP)] };
    const whom = agent ? `the agent ${agentId}` : "any agent";
    findings.warn(path, `withholds the cron tool in a way that has no effect here, so it is not offered to ${whom}`);
  }
}
