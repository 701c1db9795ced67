import type { JSONObject, LanguageModelV3FinishReason, LanguageModelV3Usage } from "@ai-sdk/provider";
import type { StreamingToolCallDelta } from "@ai-sdk/provider-utils";
import type { TakePart } from "./api.ts";
import { OPENROUTER } from "./completion-messages.ts";

interface CallDelta extends StreamingToolCallDelta {
  extra_content?: { google?: { thought_signature?: string | null } | null } | null;
}

/** Mistral sends a list of these in place of a string. */
interface Piece {
  type: string;
  text?: string;
  thinking?: Piece[];
}

/** OpenRouter's record of a thought, which Gemini and Claude need back with their calls. */
type Detail = JSONObject & { type?: string; text?: string | null; signature?: string | null; format?: string | null };

interface ChunkUsage {
  prompt_tokens?: number | null;
  completion_tokens?: number | null;
  total_tokens?: number | null;
  prompt_tokens_details?: { cached_tokens?: number | null; cache_write_tokens?: number | null } | null;
}

interface Delta {
  content?: string | Piece[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: Detail[] | null;
  refusal?: string | null;
  tool_calls?: CallDelta[] | null;
}

export interface Chunk {
  error?: unknown;
  usage?: ChunkUsage | null;
  choices?: { delta?: Delta | null; message?: Delta | null; finish_reason?: string | null }[] | null;
}

const FINISH_REASONS = new Map<string, LanguageModelV3FinishReason["unified"]>([
  ["stop", "stop"],
  ["tool_calls", "tool-calls"],
  ["function_call", "tool-calls"],
  ["length", "length"],
  ["model_length", "length"],
  ["max_tokens", "length"],
  ["content_filter", "content-filter"],
  ["sensitive", "content-filter"],
  ["error", "error"],
  ["network_error", "error"],
  ["insufficient_system_resource", "error"],
]);

function usageOf(usage: Chunk["usage"]): LanguageModelV3Usage {
  const { cached_tokens: read, cache_write_tokens: written } = usage?.prompt_tokens_details ?? {};
  const total = usage?.prompt_tokens ?? undefined;
  // xAI and Gemini bill thoughts as output, and have them only in the total.
  const output = Math.max(usage?.completion_tokens ?? 0, total ? (usage?.total_tokens ?? 0) - total : 0);
  return {
    inputTokens: { total, noCache: undefined, cacheRead: read ?? undefined, cacheWrite: written ?? undefined },
    outputTokens: { total: output, text: undefined, reasoning: undefined },
  };
}

/** The text of a thought comes in pieces, with its signature last. Claude and Gemini refuse one that has none. */
function joinedDetails(pieces: readonly Detail[]): Detail[] {
  const details: Detail[] = [];
  for (const piece of pieces) {
    const last = details.at(-1);
    if (piece.type === "reasoning.text" && last?.type === piece.type && !last.signature) {
      last.text = (last.text ?? "") + (piece.text ?? "");
      last.signature = piece.signature;
    } else details.push({ ...piece });
  }
  const needsSignature = ({ type, format }: Detail): boolean =>
    type === "reasoning.text" && /^(?:anthropic|google)/.test(format ?? "");
  return details.filter((detail) => detail.signature || !needsSignature(detail));
}

/** Some servers name a call only after its first piece, which the tracker refuses. Such pieces are joined first. */
function withNamesFirst(deltas: readonly CallDelta[]): CallDelta[] {
  const latest = new Map<CallDelta["index"], CallDelta>();
  return deltas.filter((delta) => {
    const first = latest.get(delta.index);
    if (!first || typeof first.function?.name === "string") return latest.set(delta.index, first ?? delta);
    const joined = (first.function?.arguments ?? "") + (delta.function?.arguments ?? "");
    first.function = { name: delta.function?.name, arguments: joined };
    first.id ??= delta.id;
    first.extra_content ??= delta.extra_content;
    return false;
  });
}

/** Turns the chunks of a chat completion into the parts that the other APIs' SDKs give. */
export class CompletionChunks {
  readonly #calls: CallDelta[] = [];
  readonly #details: Detail[] = [];
  #open: "text" | "reasoning" | undefined;
  #usage: Chunk["usage"];
  #finishReason: string | undefined;
  #hasRefusal = false;

  constructor(private readonly take: TakePart) {}

  push({ error, usage, choices }: Chunk): void {
    if (error) throw typeof error === "string" ? { message: error } : error;
    const { delta, finish_reason: reason } = choices?.[0] ?? {};
    this.#usage = usage ?? this.#usage;
    this.#finishReason = reason || this.#finishReason;
    if (!delta) return;
    const { content, refusal, tool_calls: calls } = delta;
    this.#write("reasoning", delta.reasoning_content ?? delta.reasoning);
    if (delta.reasoning_details) this.#details.push(...delta.reasoning_details);
    if (Array.isArray(content)) for (const piece of content) this.#writePiece(piece);
    else this.#write("text", content);
    this.#write("text", refusal);
    this.#hasRefusal ||= Boolean(refusal);
    if (!calls?.length) return;
    this.take({ type: "tool-input-start", id: "", toolName: "" });
    this.#calls.push(...calls);
  }

  /** The server says that the answer is whole, which some do without ever giving a reason. */
  done(): void {
    if (this.#open !== undefined || this.#calls.length > 0) this.#finishReason ??= "stop";
  }

  async end(): Promise<void> {
    const raw = this.#finishReason;
    if (raw === undefined) return;
    if (this.#calls.length > 0) await this.#takeCalls();
    const unified = this.#hasRefusal && raw === "stop" ? "content-filter" : (FINISH_REASONS.get(raw) ?? "other");
    const reasoningDetails = joinedDetails(this.#details);
    const providerMetadata = reasoningDetails.length > 0 ? { [OPENROUTER]: { reasoningDetails } } : undefined;
    this.take({ type: "finish", finishReason: { unified, raw }, usage: usageOf(this.#usage), providerMetadata });
  }

  #writePiece({ type, text, thinking = [] }: Piece): void {
    if (type === "text") this.#write("text", text);
    if (type === "thinking") for (const thought of thinking) this.#write("reasoning", thought.text);
  }

  #write(kind: "text" | "reasoning", delta: unknown): void {
    if (typeof delta !== "string" || delta === "") return;
    if (this.#open !== kind) this.take({ type: `${kind}-start`, id: kind });
    this.#open = kind;
    this.take({ type: `${kind}-delta`, id: kind, delta });
  }

  /** Servers differ in how they number and name the pieces of a call, and the tracker knows their ways. */
  async #takeCalls(): Promise<void> {
    const { StreamingToolCallTracker } = await import("@ai-sdk/provider-utils");
    const tracker = new StreamingToolCallTracker<CallDelta>(
      { enqueue: (part) => part && this.take(part) },
      {
        // The SDK replays a thought signature only from under this name.
        extractMetadata({ extra_content: extra }) {
          const thoughtSignature = extra?.google?.thought_signature;
          return thoughtSignature ? { google: { thoughtSignature } } : undefined;
        },
        buildToolCallProviderMetadata: (metadata) => metadata,
      },
    );
    for (const delta of withNamesFirst(this.#calls)) tracker.processDelta(delta);
    tracker.flush();
  }
}
