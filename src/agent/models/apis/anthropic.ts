import { createAnthropic } from "@ai-sdk/anthropic";
import type { JSONObject, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { type Api, type ApiOptions, SDK_OPTIONS, streamOf, versioned, WEB_IMAGES } from "./api.ts";

const BREAKPOINT = { anthropic: { cacheControl: { type: "ephemeral" } } };
const BUDGET_TOKENS = { least: 1024, most: 8192 };

export function createApi({ url, modelId, reasoning, maxTokens }: ApiOptions): Api {
  const { thinking, budget = 0 } = thinkingFor(modelId, reasoning, maxTokens);
  const options = {
    // Servers that imitate this API may not know the field that streams tool arguments early, and nothing shows them.
    providerOptions: { anthropic: { thinking, toolStreaming: false } },
    // The SDK adds the budget back on.
    maxOutputTokens: maxTokens && Math.max(1, maxTokens - budget),
    // While a model thinks unseen, pings are the only sign of life.
    includeRawChunks: true,
  };
  const model = createAnthropic({ baseURL: versioned(url, "v1"), ...SDK_OPTIONS })(modelId);
  return {
    keyHeader: "x-api-key",
    images: { types: WEB_IMAGES, inToolResults: true, maxLength: 5 * 2 ** 20 },
    stream: streamOf(model, (prompt) => {
      markBreakpoints(prompt);
      return options;
    }),
  };
}

/** After the system prompt, at the end, and where the last request ended, which is what the cache holds. */
function markBreakpoints(prompt: LanguageModelV3Prompt): void {
  const lastAnswer = prompt.findLastIndex(({ role }) => role === "assistant");
  for (const message of [prompt[0], prompt[lastAnswer - 1], prompt.at(-1)]) {
    if (message) message.providerOptions = BREAKPOINT;
  }
}

function thinkingFor(
  modelId: string,
  reasoning: boolean,
  maxTokens = Infinity,
): { thinking?: JSONObject; budget?: number } {
  const [, family, major = 0, minor = 0] = /claude-([a-z]+)-(\d+)(?:[-.](\d)(?!\d))?/.exec(modelId) ?? [];
  const version = Number(`${major}.${minor}`);
  const adaptive = reasoning ? { type: "adaptive", display: "summarized" } : {};
  // These bind each thought to all that came before it. Without this, compaction or a change of tools would
  // have every later request of the session refused.
  if (version >= (family === "fable" || family === "mythos" ? 5.1 : 5.5)) {
    return { thinking: { ...adaptive, blockBinding: { prefixMismatchBehavior: "drop_block" } } };
  }
  if (!reasoning) return {};
  if (version >= 4.6) return { thinking: adaptive };
  const budget = Math.max(BUDGET_TOKENS.least, Math.min(BUDGET_TOKENS.most, Math.floor(maxTokens / 2)));
  return { thinking: { type: "enabled", budgetTokens: budget }, budget };
}
