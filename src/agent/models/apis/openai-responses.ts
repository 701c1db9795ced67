import { createOpenAI } from "@ai-sdk/openai";
import { OPENAI_HOST } from "../providers.ts";
import { type Api, type ApiOptions, SDK_OPTIONS, streamOf, WEB_IMAGES } from "./api.ts";
import { opaqueCacheKey } from "./cache-key.ts";

export function createApi({ url, modelId, reasoning, maxTokens }: ApiOptions): Api {
  const options = {
    // The transcript is ours: reasoning comes back encrypted, instead of as a reference to something stored there.
    store: false,
    ...(reasoning && { forceReasoning: true, reasoningEffort: "medium", reasoningSummary: "auto" }),
  };
  const model = createOpenAI({ baseURL: url.href, ...SDK_OPTIONS }).responses(modelId);
  return {
    keyHeader: "authorization",
    images: { types: WEB_IMAGES, inToolResults: true },
    stream: streamOf(model, (_prompt, cacheKey) => ({
      maxOutputTokens: maxTokens,
      providerOptions: {
        openai: url.hostname === OPENAI_HOST ? { ...options, promptCacheKey: opaqueCacheKey(cacheKey) } : options,
      },
    })),
  };
}
