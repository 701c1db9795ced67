import { agentIdFor, agentIds, defaultAgentId } from "./agents.ts";
import type { Draft } from "./draft.ts";
import type { Findings } from "./findings.ts";
import type { Config } from "./schema.ts";
import { own } from "./setting.ts";

const KEY = ["agents", "defaults", "systemAgent"];

/** OpenClaw now names its default agent in `systemAgent`, and marks none. Edits a freshly parsed config in place. */
export function followSystemAgent(config: Config, draft: Draft, findings: Findings): void {
  const name = draft.get([...KEY, "agentId"]);
  const agents = config.agents?.entries ?? {};
  if (typeof name !== "string" || Object.values(agents).some((agent) => agent.default)) return;
  const [theirs, ours] = [agentIdFor(config, name), defaultAgentId(config)];
  if (theirs === ours) return;
  const agent = own(agents, theirs);
  // An agent's workspace may go by whether it is the default, and one that is in use must not pass to another agent.
  if (agent?.workspace && own(agents, ours)?.workspace) agent.default = true;
  else
    findings.lose(
      KEY,
      `messages and jobs that name no agent go to "${ours}", and not to ${JSON.stringify(name)}`,
      agent
        ? `Give both agents a workspace under agents.entries, or set default: true on "${theirs}".`
        : `Name one of ${agentIds(config).join(", ")}.`,
    );
}
