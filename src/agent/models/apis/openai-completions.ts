import type { IncomingMessage } from "node:http";
import { convertToOpenAICompatibleChatMessages, prepareTools } from "@ai-sdk/openai-compatible/internal";
import type { LanguageModelV3Prompt } from "@ai-sdk/provider";
import { createParser } from "eventsource-parser";
import { leanFetch, type LeanResponse } from "../../../../channels/shared/lean-fetch.ts";
import { OPENAI_HOST } from "../providers.ts";
import { type Api, type ApiOptions, WEB_IMAGES } from "./api.ts";
import { opaqueCacheKey } from "./cache-key.ts";
import { type Chunk, CompletionChunks } from "./completion-chunks.ts";

// These stream their reasoning in one field, and refuse the other that it would be sent back in.
const REFUSE_REASONING_CONTENT = new Set(["api.groq.com", "api.cerebras.ai"]);

/** The SDK shapes the request, but does not read the answer: its chain of web streams costs a fifth of a turn's CPU. */
export function createApi({ url, modelId, reasoning, maxTokens }: ApiOptions): Api {
  const isOpenAi = url.hostname === OPENAI_HOST;
  const endpoint = `${url.href.replace(/\/$/, "")}/chat/completions`;
  // Many servers refuse a field that they do not know, so each extra goes only where it is understood.
  const settings = {
    model: modelId,
    stream: true,
    stream_options: { include_usage: true },
    [isOpenAi ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    ...(reasoning && { reasoning_effort: "medium" }),
    ...(url.hostname === "openrouter.ai" &&
      modelId.startsWith("anthropic/") && { cache_control: { type: "ephemeral" } }),
  };
  return {
    keyHeader: "authorization",
    images: { types: WEB_IMAGES, inToolResults: false },
    async stream({ prompt, tools, headers, abortSignal: signal, cacheKey }, take) {
      if (REFUSE_REASONING_CONTENT.has(url.hostname)) dropReasoning(prompt);
      const body = JSON.stringify({
        ...settings,
        prompt_cache_key: isOpenAi ? opaqueCacheKey(cacheKey) : undefined,
        messages: convertToOpenAICompatibleChatMessages(prompt),
        tools: prepareTools({ tools }).tools,
      });
      const response = await leanFetch(endpoint, { method: "POST", headers: withDefaults(headers), body, signal });
      if (!response.ok) throw await refusalIn(response);
      const chunks = new CompletionChunks(take);
      await readEvents(response.incoming, (data) => data === "[DONE]" || chunks.push(JSON.parse(data) as Chunk));
      await chunks.end();
    },
  };
}

function withDefaults(headers: Record<string, string | undefined>): Record<string, string> {
  const all: Record<string, string> = { "content-type": "application/json", "user-agent": "chartroom" };
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) all[name] = value;
  return all;
}

function readEvents(incoming: IncomingMessage, onData: (data: string) => void): Promise<void> {
  const parser = createParser({ onEvent: ({ data }) => onData(data) });
  return new Promise((resolve, reject) => {
    const feed = (text: string): void => {
      try {
        parser.feed(text);
      } catch (error) {
        incoming.off("data", feed);
        reject(error);
      }
    };
    incoming.setEncoding("utf8").on("data", feed).on("end", resolve).on("error", reject);
  });
}

/** In the shape of the SDKs' errors. */
async function refusalIn(response: LeanResponse): Promise<object> {
  const responseBody = await response.text();
  let message: unknown;
  try {
    message = (JSON.parse(responseBody) as { error: { message: unknown } }).error.message;
  } catch {
    // Any other body is reported as it is.
  }
  const responseHeaders = Object.fromEntries(response.headers);
  return { message: message ?? response.statusText, statusCode: response.status, responseBody, responseHeaders };
}

function dropReasoning(prompt: LanguageModelV3Prompt): void {
  for (const message of prompt) {
    if (message.role === "assistant") message.content = message.content.filter(({ type }) => type !== "reasoning");
  }
}
