import type { ThinkingLevel } from "../../machines/settings.ts";
import { agentConfig } from "../config/agents.ts";
import { type Config, thinkingLevelNamed } from "../config/schema.ts";
import { own } from "../config/setting.ts";

/** How hard a model thinks where no directive says. Unset, that is left to the model. */
export function thinkingDefault(config: Config, agentId: string, ref: string): ThinkingLevel | undefined {
  const defaults = config.agents?.defaults;
  return (
    agentConfig(config, agentId).thinkingDefault ??
    thinkingLevelNamed(own(defaults?.models, ref)?.params?.thinking) ??
    defaults?.thinkingDefault
  );
}
