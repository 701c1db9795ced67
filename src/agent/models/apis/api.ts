import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Prompt,
  LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import { leanFetch } from "../../../../channels/shared/lean-fetch.ts";

export interface ApiOptions {
  url: URL;
  modelId: string;
  reasoning: boolean;
  maxTokens: number | undefined;
}

export interface ImageSupport {
  types: readonly string[];
  inToolResults: boolean;
  /** Of one image, in base64. */
  maxLength?: number;
}

export interface ApiCall extends Required<
  Pick<LanguageModelV3CallOptions, "prompt" | "tools" | "headers" | "abortSignal">
> {
  cacheKey: string;
}

export type TakePart = (part: LanguageModelV3StreamPart) => void;

/** What is particular to one wire protocol. */
export interface Api {
  /** Where the key goes. `authorization` takes it as a bearer token. */
  keyHeader: string;
  images: ImageSupport;
  /** Makes one request, and resolves when its answer has ended. */
  stream(call: ApiCall, take: TakePart): Promise<void>;
}

/** `prepare` gives the options for reasoning and caching, and may mark cache breakpoints in the prompt. */
export function streamOf(
  model: LanguageModelV3,
  prepare: (prompt: LanguageModelV3Prompt, cacheKey: string) => Partial<LanguageModelV3CallOptions>,
): Api["stream"] {
  return async ({ cacheKey, ...call }, take) => {
    const { stream } = await model.doStream({ ...prepare(call.prompt, cacheKey), ...call });
    for await (const part of stream) take(part);
  };
}

export const WEB_IMAGES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

/** Given no key at all, an SDK looks for one in the process's environment. The real one is sent as a header. */
export const SDK_OPTIONS = { apiKey: "", fetch: leanFetch as unknown as typeof fetch };

/** A base URL that ends in the API's version, whether or not it was written with it. */
export function versioned(url: URL, version: string): string {
  const base = url.href.replace(/\/+$/, "");
  return /\/v\d\w*$/.test(url.pathname.replace(/\/+$/, "")) ? base : `${base}/${version}`;
}
