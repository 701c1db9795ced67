import { createOpenAI } from "@ai-sdk/openai";
import { OPENAI_HOST } from "../built-in.ts";
import { ModelError } from "../model.ts";
import { type ApiCall, opaqueCacheKey, type TakePart } from "./api.ts";
import { streamWithSdk } from "./sdk.ts";

export function stream(call: ApiCall, take: TakePart): Promise<void> {
  const { url, modelId, facts, thinking } = call;
  const openai = {
    // The transcript is ours: reasoning comes back encrypted, instead of as a reference to something stored there.
    store: false,
    ...(thinking &&
      thinking.word !== "off" && {
        forceReasoning: true,
        reasoningEffort: facts.takesEffort ? thinking.word : undefined,
        reasoningSummary: thinking.level === "off" ? undefined : "auto",
      }),
    ...(url.hostname === OPENAI_HOST && {
      promptCacheKey: opaqueCacheKey(call.cacheKey),
      promptCacheRetention: call.cacheRetention === "long" ? "24h" : undefined,
    }),
  };
  const takeChecked: TakePart = (part) => {
    // llama-server's version of this API leaves out fields from its first event on, so asking again cannot help.
    if (part.type === "error" && /Type validation failed.*"response\.created"/s.test(String(part.error))) {
      throw new ModelError("model_not_found", 'its events are not those of this API. Set api to "openai-completions".');
    }
    take(part);
  };
  const baseURL = url.href;
  return streamWithSdk(call, takeChecked, (settings) => createOpenAI({ baseURL, ...settings }).responses(modelId), {
    maxOutputTokens: facts.maxTokens,
    providerOptions: { openai },
    // Left unsaid, the API makes every optional argument a required one.
    strictTools: false,
  });
}
