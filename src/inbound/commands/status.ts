import type { QueueSettings, ReasoningLevel, VerboseLevel } from "../../../machines/settings.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { formatDuration } from "./arguments.ts";

/** The settings in force, with the session's overrides already applied. */
export interface EffectiveSettings {
  queue: QueueSettings;
  reasoning: ReasoningLevel;
  verbose: VerboseLevel;
  activation: "mention" | "always";
}

export interface StatusFacts {
  model: string;
  thinking: string;
  contextTokens: number;
  contextWindow: number;
  /** In US dollars, of the replies whose price is known. */
  cost?: number;
  compactionCount: number;
  queueDepth: number;
  running: boolean;
  /** Leaves out what tells of the model and its cost. */
  hidesDetails?: boolean;
}

export function describeQueue({ mode, debounceMs, cap, drop }: QueueSettings): string {
  return `${mode} (debounce ${formatDuration(debounceMs)}, cap ${cap}, drop ${drop})`;
}

export function statusText(facts: StatusFacts, settings: EffectiveSettings, inRoom: boolean): string {
  const { contextTokens, contextWindow } = facts;
  const percent = Math.round((100 * contextTokens) / contextWindow);
  const ofModel = [
    `- Model: ${codeSpan(facts.model)}`,
    `- Thinking: ${facts.thinking}`,
    `- Context: ${contextTokens} of ${contextWindow} tokens (${percent}%)`,
    ...(facts.cost ? [`- Cost: about $${facts.cost.toFixed(facts.cost < 1 ? 4 : 2)}`] : []),
  ];
  return [
    `**Status:** ${facts.running ? "running" : "idle"}`,
    "",
    ...(facts.hidesDetails ? [`- Context: ${percent}% full`] : ofModel),
    `- Compactions: ${facts.compactionCount}`,
    `- Queue: ${describeQueue(settings.queue)}, depth ${facts.queueDepth}`,
    `- Activation: ${inRoom ? settings.activation : "always (direct chat)"}`,
    `- Reasoning: ${settings.reasoning}`,
    `- Verbose: ${settings.verbose}`,
  ].join("\n");
}
