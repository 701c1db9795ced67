import { createAnthropic } from "@ai-sdk/anthropic";
import type { JSONObject, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { jsonIn } from "../../../../channels/json.ts";
import type { ModelMessage } from "../../../../machines/transcript.ts";
import { budgetOf } from "../facts/thinking.ts";
import type { CacheRetention } from "../model.ts";
import type { ApiCall, TakePart } from "./api.ts";
import { versioned } from "./http.ts";
import { sdkPrompt } from "./sdk-prompt.ts";
import { streamWithSdk } from "./sdk.ts";

const LEAST_BUDGET = 1024;
const OUTPUT_TOKENS = { least: 4096, unknownModel: 32_000 };
const EFFORTS = new Set(["low", "medium", "high", "xhigh", "max"]);

export function stream(call: ApiCall, take: TakePart): Promise<void> {
  const prompt = sdkPrompt(call);
  markBreakpoints(prompt, call.cacheRetention);
  const maxTokens = maxTokensFor(call);
  const { budget = 0, ...thinking } = thinkingFor(call, maxTokens);
  const baseURL = versioned(call.url, "v1");
  return streamWithSdk(call, take, (settings) => createAnthropic({ baseURL, ...settings })(call.modelId), {
    prompt,
    // Servers that imitate this API may not know the field that streams tool arguments early, and nothing shows them.
    providerOptions: { anthropic: { ...thinking, toolStreaming: false } },
    // The SDK adds the budget back on.
    maxOutputTokens: maxTokens - budget,
    onHead: (head) => countPrompt(head, call),
  });
}

interface MessageStart {
  message?: { usage?: Partial<Record<`${"" | "cache_read_" | "cache_creation_"}input_tokens`, number | null>> };
}

/** The SDK keeps the first event's counts to itself until the answer has ended. */
function countPrompt(head: string, { promptCounted }: ApiCall): void {
  const [, json = ""] = /^data: ?(.*"message_start".*)\r?\n/m.exec(head) ?? [];
  const usage = (jsonIn(json) as MessageStart | undefined)?.message?.usage;
  const [cacheRead, cacheWrite] = [usage?.cache_read_input_tokens ?? 0, usage?.cache_creation_input_tokens ?? 0];
  const input = (usage?.input_tokens ?? 0) + cacheRead + cacheWrite;
  if (input > 0) promptCounted({ input, cacheRead, cacheWrite });
}

/** This API requires a limit, and refuses one that does not fit in the window beside the prompt. */
function maxTokensFor({ facts, estimatedTokens }: ApiCall): number {
  const room = Math.max(OUTPUT_TOKENS.least, facts.contextTokens - Math.ceil(estimatedTokens * 1.25));
  return facts.maxTokens ?? Math.min(facts.outputLimit ?? OUTPUT_TOKENS.unknownModel, room);
}

/** After the system prompt, at the end, and where the last request ended, which is what the cache holds. */
function markBreakpoints(prompt: LanguageModelV3Prompt, retention: CacheRetention): void {
  if (retention === "none") return;
  const cacheControl = { type: "ephemeral", ...(retention === "long" && { ttl: "1h" }) };
  const lastAnswer = prompt.findLastIndex(({ role }) => role === "assistant");
  for (const message of [prompt[0], prompt[lastAnswer - 1], prompt.at(-1)]) {
    if (message) message.providerOptions = { anthropic: { cacheControl } };
  }
}

/** A run of tool calls that began without a thought, as under another model, must end without one. */
function beganWithoutThought(messages: readonly ModelMessage[]): boolean {
  const start = messages.findLastIndex(
    ({ role, content }) => role === "assistant" && !content.some(({ type }) => type === "toolCall"),
  );
  const from = messages.findLastIndex(({ role }, at) => role === "user" && messages[at - 1]?.role !== "toolResult");
  const first = messages.slice(Math.max(start, from) + 1).find(({ role }) => role === "assistant");
  return first !== undefined && first.content[0]?.type !== "thinking";
}

function thinkingFor(
  { modelId, facts, thinking, messages }: ApiCall,
  maxTokens: number,
): { thinking?: JSONObject; effort?: string; budget?: number } {
  const [, family, major = 0, minor = 0] = /claude-([a-z]+)-(\d+)(?:[-.](\d)(?!\d))?/.exec(modelId) ?? [];
  const version = Number(`${major}.${minor}`);
  const effort = thinking && facts.takesEffort && EFFORTS.has(thinking.word) ? thinking.word : undefined;
  // These always think, and bind each thought to all that came before it. Without `drop_block`, compaction or a change
  // of tools would have every later request of the session refused.
  if (version >= (family === "fable" || family === "mythos" ? 5.1 : 5.5)) {
    const blockBinding = { prefixMismatchBehavior: "drop_block" };
    return { thinking: { type: "adaptive", display: thinking && "summarized", blockBinding }, effort };
  }
  if (!thinking) return {};
  if (thinking.level === "off") return { thinking: { type: "disabled" } };
  if ((facts.thinkingFormat ?? (version >= 4.6 ? "adaptive" : "budget")) === "adaptive") {
    return { thinking: { type: "adaptive", display: "summarized" }, effort };
  }
  const budget = Math.max(LEAST_BUDGET, Math.min(budgetOf(thinking), Math.floor(maxTokens / 2)));
  if (budget >= maxTokens || beganWithoutThought(messages)) return {};
  return { thinking: { type: "enabled", budgetTokens: budget }, budget };
}
