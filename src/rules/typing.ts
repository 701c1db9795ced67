import type { Reason } from "../../machines/fate.ts";
import type { VisibleReplies } from "../../machines/settings.ts";
import { agentSetting } from "../config/agents.ts";
import type { AgentConfig, Config } from "../config/schema.ts";

export type TypingMode = NonNullable<AgentConfig["typingMode"]>;

export interface TypingFacts {
  /** A direct message, or one that mentions the bot. */
  addressed: boolean;
  visibleReplies: VisibleReplies;
  /** The send policy denies the source. */
  muted?: boolean;
}

export interface Typing extends Reason {
  mode: TypingMode;
  intervalMs: number;
}

const STARTS: Record<TypingMode, string> = {
  never: "typing is never shown",
  instant: "typing starts when the message is admitted",
  thinking: "typing starts with the first reasoning or tool call",
  message: "typing starts with the first text or tool call",
};

/** When the typing indicator starts, and how often it is refreshed. */
export function typingSettings(config: Config, agentId: string, facts: TypingFacts): Typing {
  const intervalMs = Math.ceil((config.agents?.defaults?.typingIntervalSeconds ?? 6) * 1000);
  if (facts.muted) return { mode: "never", intervalMs, reason: "the send policy denies it" };
  const fallback = facts.addressed || facts.visibleReplies === "message_tool" ? "instant" : "message";
  const { value, key } = agentSetting<TypingMode>(config, agentId, "typingMode", (agent) => agent.typingMode, fallback);
  return { mode: value, intervalMs, reason: STARTS[value], key };
}
