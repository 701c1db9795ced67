import { THINKING_LEVELS, type ThinkingLevel } from "../../machines/settings.ts";
import { agentConfig } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { own } from "../config/setting.ts";

const OTHER_WORDS: Record<ThinkingLevel, string[]> = {
  off: ["none", "disabled"],
  minimal: ["min", "think"],
  low: ["on", "enable", "enabled", "thinkhard"],
  medium: ["mid", "med", "harder", "thinkharder"],
  adaptive: ["auto"],
  high: ["highest", "ultrathink", "thinkhardest"],
  xhigh: ["extrahigh"],
  max: ["ultra"],
};

/** The level that a word stands for, in any of OpenClaw's spellings. */
export function thinkingLevelNamed(value: unknown): ThinkingLevel | undefined {
  if (value === false) return "off";
  if (typeof value !== "string") return undefined;
  const word = value.toLowerCase().replace(/(?<=[a-z])[ _-](?=[a-z])/g, "");
  return THINKING_LEVELS.find((level) => level === word || OTHER_WORDS[level].includes(word));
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

export function thinkingWarnings(config: Config): string[] {
  return Object.entries(config.agents?.defaults?.models ?? {})
    .filter(([, model]) => model?.params?.thinking !== undefined && !thinkingLevelNamed(model.params.thinking))
    .map(
      ([ref]) =>
        `agents.defaults.models.${ref}.params.thinking: is ignored, as it is not one of ${THINKING_LEVELS.join(", ")}`,
    );
}
