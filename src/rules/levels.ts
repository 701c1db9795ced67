import type { Directives, ReasoningLevel, SessionOverrides, VerboseLevel } from "../../machines/settings.ts";
import { agentSetting } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";

/** How much of the model's reasoning is shown. */
export function reasoningLevel(
  config: Config,
  agentId: string,
  session: SessionOverrides,
  inline: Directives,
): ReasoningLevel {
  const chosen = inline.reasoning ?? session.reasoning;
  return chosen ?? agentSetting(config, agentId, (agent) => agent.reasoningDefault) ?? "off";
}

/** How much of tool calls and errors is shown. */
export function verboseLevel(session: SessionOverrides, inline: Directives): VerboseLevel {
  return inline.verbose ?? session.verbose ?? "off";
}
