import { shareAcrossCopies } from "../../../channels/shared-error.ts";
import type { ModelFailure } from "../../../machines/failure.ts";
import type { ThinkingLevel } from "../../../machines/settings.ts";
import type { AssistantMessage, ModelMessage, Usage } from "../../../machines/transcript.ts";
import type { ToolSpec } from "../tools/tool.ts";
import type { Price } from "./facts/facts.ts";

export type ModelDelta =
  | { type: "text"; text: string }
  /** One block of text is complete. More may follow. */
  | { type: "textEnd" }
  | { type: "thinking"; text: string };

export type CacheRetention = "none" | "short" | "long";

/** What a call is counted as. With `isEstimate`, the provider did not report all of it. */
export type Billed = Usage & { isEstimate?: true };

export interface ModelRequest {
  system: string;
  /** Every tool call in it is followed by its result. */
  messages: ModelMessage[];
  tools: ToolSpec[];
  /** Stays the same for a session, so that a provider can send its requests to a warm cache. */
  cacheKey: string;
  /** How long the provider should keep the request in its cache. Unset, it is `short`. */
  cacheRetention?: CacheRetention;
  /** About how long the request is, so that no more output is asked for than there is room for. */
  estimatedTokens?: number;
  /** Unset, the model's default applies. A level that the model lacks becomes the nearest that it has. */
  thinking?: ThinkingLevel;
  signal: AbortSignal;
  onDelta(delta: ModelDelta): void;
  /** For the operator: something was left out of the request. Each warning is given once. */
  onWarning?(warning: string): void;
  /** Called before a call rejects, if the provider bills some of it all the same. */
  onBilled?(usage: Billed): void;
}

/** One model of one provider. Retries, fallbacks and the tool loop are the gateway's job. */
export interface Model {
  provider: string;
  id: string;
  /** How many tokens of prompt it takes. */
  contextTokens: number;
  /** A cost budget needs it. It applies to a call whose usage has no `cost` of its own. */
  price?: Price;
  /** Set if it is asked to reason by default. */
  thinkingLevel?: string;
  /** The levels that a request may ask for, if they are known. */
  thinkingLevels?: readonly ThinkingLevel[];
  /** Why every call would fail, if the config shows that it would. */
  unusable?: string;
  /** Asks the server for facts such as `contextTokens`. Awaited before they are used. Never rejects. */
  prepare?(): Promise<void>;
  /** Makes one request, with no retry. Rejects with a `ModelError`, or with the signal's reason. */
  call(request: ModelRequest): Promise<AssistantMessage>;
}

/** What a model throws to say whether to retry, fall back or give up. Any other error counts as `invalid`. */
export class ModelError extends Error {
  static {
    shareAcrossCopies(this, "ModelError");
  }

  override readonly name = "ModelError";

  /** `message` is logged and stored, so it must hold no credential. */
  constructor(
    readonly failure: ModelFailure,
    message: string,
    readonly retryAfterMs?: number,
    /** The HTTP status, if the provider answered with one. */
    readonly status?: number,
  ) {
    super(message);
  }
}
