import { convertOpenAICompatibleChatUsage, mapOpenAICompatibleFinishReason } from "@ai-sdk/openai-compatible/internal";
import type { StreamingToolCallDelta } from "@ai-sdk/provider-utils";
import type { TakePart } from "./api.ts";

interface CallDelta extends StreamingToolCallDelta {
  extra_content?: { google?: { thought_signature?: string | null } | null } | null;
}

/** Mistral sends a list of these in place of a string. */
interface Piece {
  type: string;
  text?: string;
  thinking?: Piece[];
}

interface Delta {
  content?: string | Piece[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  refusal?: string | null;
  tool_calls?: CallDelta[] | null;
}

export interface Chunk {
  error?: unknown;
  usage?: Parameters<typeof convertOpenAICompatibleChatUsage>[0];
  choices?: { delta?: Delta | null; finish_reason?: string | null }[] | null;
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
  #open: "text" | "reasoning" | undefined;
  #usage: Chunk["usage"];
  #finishReason: string | undefined;
  #hasRefusal = false;

  constructor(private readonly take: TakePart) {}

  push({ error, usage, choices }: Chunk): void {
    if (error) throw error;
    const { delta, finish_reason: reason } = choices?.[0] ?? {};
    this.#usage = usage ?? this.#usage;
    this.#finishReason = reason ?? this.#finishReason;
    if (!delta) return;
    const { content, refusal, tool_calls: calls } = delta;
    this.#write("reasoning", delta.reasoning_content ?? delta.reasoning);
    if (Array.isArray(content)) for (const piece of content) this.#writePiece(piece);
    else this.#write("text", content);
    this.#write("text", refusal);
    this.#hasRefusal ||= Boolean(refusal);
    if (!calls?.length) return;
    this.take({ type: "tool-input-start", id: "", toolName: "" });
    this.#calls.push(...calls);
  }

  async end(): Promise<void> {
    const raw = this.#finishReason;
    if (raw === undefined) return;
    if (this.#calls.length > 0) await this.#takeCalls();
    const unified = mapOpenAICompatibleFinishReason(raw, { hasRefusal: this.#hasRefusal });
    this.take({ type: "finish", finishReason: { unified, raw }, usage: convertOpenAICompatibleChatUsage(this.#usage) });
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
