import type { VisibleReplies } from "../../machines/settings.ts";
import { agentSetting } from "../config/agents.ts";
import type { AgentConfig, Config } from "../config/schema.ts";

/** A renewal has to reach the platform before the indicator runs out. */
const TRAVEL_MS = 1000;

export type TypingMode = NonNullable<AgentConfig["typingMode"]>;

export interface TypingFacts {
  /** A direct message, or one that mentions the bot. */
  addressed: boolean;
  visibleReplies: VisibleReplies;
  /** The send policy denies the source. */
  muted?: boolean;
  /** How long the platform shows it. */
  lastsMs?: number;
}

export interface Typing {
  mode: TypingMode;
  intervalMs: number;
}

/** When the typing indicator starts, and how often it is refreshed. */
export function typingSettings(config: Config, agentId: string, facts: TypingFacts): Typing {
  const wantedMs = Math.ceil((config.agents?.defaults?.typingIntervalSeconds ?? 6) * 1000);
  const intervalMs = Math.min(wantedMs, (facts.lastsMs ?? Infinity) - TRAVEL_MS);
  if (facts.muted) return { mode: "never", intervalMs };
  const fallback = facts.addressed || facts.visibleReplies === "message_tool" ? "instant" : "message";
  return { mode: agentSetting(config, agentId, (agent) => agent.typingMode) ?? fallback, intervalMs };
}
