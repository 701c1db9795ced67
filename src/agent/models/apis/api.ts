import { hash } from "node:crypto";
import type { LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { Usage } from "../../../../machines/transcript.ts";
import type { Facts } from "../facts/facts.ts";
import type { Thinking } from "../facts/thinking.ts";
import type { ModelRequest } from "../model.ts";
import type { ShapedRequest } from "../shape/request.ts";

type PassedOn = Required<Pick<ModelRequest, "cacheKey" | "cacheRetention" | "estimatedTokens" | "signal">>;

export interface ApiCall extends ShapedRequest, PassedOn {
  url: URL;
  modelId: string;
  headers: Record<string, string | undefined>;
  facts: Facts;
  thinking: Thinking | undefined;
  /** Any byte is a sign of life: while a model thinks unseen, pings and comments are all that comes. */
  heard: () => void;
  /** For an API that counts the prompt before it answers, so that a call which breaks off is billed by that. */
  promptCounted: (usage: Omit<Usage, "output">) => void;
}

export type TakePart = (part: LanguageModelV3StreamPart) => void;

/** One wire protocol. */
export interface Api {
  /** Makes one request, and resolves when its answer has ended. */
  stream(call: ApiCall, take: TakePart): Promise<void>;
}

/** A session's key names people and chats, so a provider gets only its hash. */
export function opaqueCacheKey(cacheKey: string): string {
  return hash("sha256", cacheKey, "base64url");
}
