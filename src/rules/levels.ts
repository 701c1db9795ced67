import type {
  Directives,
  ReasoningLevel,
  SessionOverrides,
  ThinkingLevel,
  VerboseLevel,
} from "../../machines/settings.ts";
import { agentConfig, agentSetting } from "../config/agents.ts";
import { type Config, thinkingLevelNamed } from "../config/schema.ts";
import { own } from "../config/setting.ts";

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

/** How hard a model thinks where no directive says. Unset, that is left to the model. */
export function thinkingDefault(config: Config, agentId: string, ref: string): ThinkingLevel | undefined {
  const defaults = config.agents?.defaults;
  return (
    agentConfig(config, agentId).thinkingDefault ??
    thinkingLevelNamed(own(defaults?.models, ref)?.params?.thinking) ??
    defaults?.thinkingDefault
  );
}
