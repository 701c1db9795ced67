import type { Draft } from "./draft.ts";
import type { Findings } from "./findings.ts";
import type { AgentConfig } from "./schema.ts";

/** An agent's block with a bad value is ignored. The default one would then spend tokens where the file did not ask for it. */
export function stopUnreadHeartbeats(entries: Record<string, AgentConfig>, draft: Draft, findings: Findings): void {
  for (const [id, agent] of Object.entries(entries)) {
    const path = ["agents", "entries", id, "heartbeat"];
    if (agent.heartbeat || draft.get(path) === undefined) continue;
    agent.heartbeat = { every: "0m" };
    findings.warn(path, "this agent has no heartbeat until that is corrected, nor has any without a block of its own");
  }
}
