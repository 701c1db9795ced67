import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { type Api, type ApiOptions, SDK_OPTIONS, streamOf, versioned } from "./api.ts";

const IMAGE_TYPES = ["image/jpeg", "image/png", "image/webp", "image/heic", "image/heif"];

export function createApi({ url, modelId, reasoning, maxTokens }: ApiOptions): Api {
  const options = {
    maxOutputTokens: maxTokens,
    providerOptions: reasoning ? { google: { thinkingConfig: { includeThoughts: true } } } : undefined,
  };
  const model = createGoogleGenerativeAI({ baseURL: versioned(url, "v1beta"), ...SDK_OPTIONS })(modelId);
  return {
    keyHeader: "x-goog-api-key",
    images: { types: IMAGE_TYPES, inToolResults: true },
    stream: streamOf(model, () => options),
  };
}
