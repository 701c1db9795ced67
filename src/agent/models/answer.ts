import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { jsonIn } from "../../../channels/json.ts";
import type {
  AssistantMessage,
  AssistantPart,
  Json,
  ProviderData,
  StopReason,
  TextPart,
  ThinkingPart,
  Usage,
} from "../../../machines/transcript.ts";
import { estimateTokens } from "../prompt/tokens.ts";
import { OPENROUTER } from "./apis/completion-messages.ts";
import { estimatePromptTokens, hasTokens } from "./bill.ts";
import { type Billed, type ModelDelta, ModelError, type ModelRequest } from "./model.ts";

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** Builds a model's answer from its stream, passing on the deltas. */
export class Answer {
  private readonly content: AssistantPart[] = [];
  private readonly texts = new Map<string, TextPart>();
  private readonly thoughts = new Map<string, ThinkingPart>();
  private finish: Finish | undefined;
  private inText = false;

  /** What the server said of the prompt as it began. */
  prompt: Omit<Usage, "output"> | undefined;

  constructor(private readonly onDelta: (delta: ModelDelta) => void) {}

  /** Throws what the provider reports in mid-stream. */
  take(part: LanguageModelV3StreamPart): void {
    switch (part.type) {
      case "text-start":
        this.texts.set(part.id, this.begin({ type: "text", text: "" }, part.providerMetadata));
        break;
      case "reasoning-start":
        this.thoughts.set(part.id, this.begin({ type: "thinking", thinking: "" }, part.providerMetadata));
        break;
      case "text-delta":
      case "text-end":
        this.extend(this.texts.get(part.id), part);
        break;
      case "reasoning-delta":
      case "reasoning-end":
        this.extend(this.thoughts.get(part.id), part);
        break;
      case "tool-input-start":
        this.endText();
        break;
      case "tool-call": {
        const input = jsonIn(part.input.trim() || "{}", part.input) as Json;
        this.begin(
          { type: "toolCall", id: part.toolCallId, name: part.toolName, arguments: input },
          part.providerMetadata,
        );
        break;
      }
      case "finish":
        this.finish = part;
        break;
      case "error":
        throw part.error;
      default:
    }
  }

  /** Call once the stream has ended. */
  complete(provider: string, model: string): AssistantMessage {
    const { finish } = this;
    if (!finish || !isFinished(finish)) throw new ModelError("transient", "the answer ended before it was finished");
    const stopReason = stopReasonOf(finish, this.content);
    const content = this.content.filter((part) => isWorthKeeping(part, stopReason));
    if (stopReason === "refusal" && !content.some((part) => part.type === "text" && part.text.trim() !== "")) {
      throw new ModelError("refusal", "the model declined to answer");
    }
    // What belongs to the whole answer is kept with its last part, which is never dropped as an unfinished thought.
    const last = content.at(-1);
    const record = finish.providerMetadata?.[OPENROUTER];
    if (last && record) remember(last, { [OPENROUTER]: record });
    this.endText();
    return { role: "assistant", content, provider, model, usage: usageOf(finish), stopReason };
  }

  /**
   * What a call that gave no answer is billed. A provider that has begun to write bills the prompt and what it wrote,
   * and one whose caller hangs up has the prompt already. A request that it refuses is free.
   */
  billOfFailure(request: ModelRequest, isHungUp: boolean): Billed | undefined {
    const reported = this.finish && usageOf(this.finish);
    if (reported && hasTokens(reported)) return reported;
    if (this.content.length === 0 && !isHungUp) return undefined;
    const output = this.content.length > 0 ? estimateTokens([{ content: this.content }]) : 0;
    return { input: estimatePromptTokens(request), ...this.prompt, output, isEstimate: true };
  }

  private begin<P extends AssistantPart>(part: P, metadata: SharedV3ProviderMetadata | undefined): P {
    this.endText();
    this.content.push(part);
    remember(part, metadata);
    return part;
  }

  private extend(
    part: TextPart | ThinkingPart | undefined,
    { delta, providerMetadata }: { delta?: string; providerMetadata?: SharedV3ProviderMetadata },
  ): void {
    if (!part) return;
    remember(part, providerMetadata);
    if (!delta) return;
    if (part.type === "text") part.text += delta;
    else part.thinking += delta;
    this.inText ||= part.type === "text";
    this.onDelta({ type: part.type, text: delta });
  }

  // The SDKs also close a block whose stream was cut, so a block counts as complete only once something follows it.
  private endText(): void {
    if (this.inText) this.onDelta({ type: "textEnd" });
    this.inText = false;
  }
}

function remember(part: AssistantPart, metadata: SharedV3ProviderMetadata | undefined): void {
  if (!metadata) return;
  const data = (part.providerData ??= {});
  // The types differ only in that the SDK's allows `undefined`, which storing as JSON drops.
  for (const [name, fields] of Object.entries(metadata as ProviderData)) data[name] = { ...data[name], ...fields };
}

function isFinished({ finishReason: { unified, raw } }: Finish): boolean {
  return unified === "other" ? raw !== undefined && raw !== "error" : unified !== "error";
}

function stopReasonOf({ finishReason }: Finish, content: AssistantPart[]): StopReason {
  if (finishReason.unified === "content-filter") return "refusal";
  if (finishReason.unified === "length") return "length";
  // Some servers say "stop" after calling tools.
  return content.some(({ type }) => type === "toolCall") ? "toolUse" : "stop";
}

function isWorthKeeping(part: AssistantPart, stopReason: StopReason): boolean {
  if (part.type === "toolCall") return stopReason !== "refusal";
  return part.type === "text" ? part.text !== "" : part.thinking !== "" || part.providerData !== undefined;
}

function usageOf({ usage: { inputTokens, outputTokens } }: Finish): Usage {
  const usage: Usage = { input: inputTokens.total ?? 0, output: outputTokens.total ?? 0 };
  if (inputTokens.cacheRead) usage.cacheRead = inputTokens.cacheRead;
  if (inputTokens.cacheWrite) usage.cacheWrite = inputTokens.cacheWrite;
  return usage;
}
