import type { Usage } from "../../../machines/transcript.ts";
import { estimateTextTokens, estimateTokens } from "../prompt/tokens.ts";
import type { Price } from "./facts/facts.ts";
import type { ModelRequest } from "./model.ts";

export function estimatePromptTokens({ estimatedTokens, system, messages }: ModelRequest): number {
  return estimatedTokens ?? estimateTextTokens(system) + estimateTokens(messages);
}

/** Anthropic bills what it caches for an hour at twice the price of input. Catalogues give that of five minutes. */
export function withHourlyCache(price: Price): Price {
  const doubled = <Tier extends Price>(tier: Tier): Tier => ({ ...tier, cacheWrite: 2 * (tier.input ?? 0) });
  return { ...doubled(price), tiers: price.tiers?.map(doubled) };
}

export const hasTokens = ({ input, output }: Usage): boolean => input + output > 0;
