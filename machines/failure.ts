/** Why a model call failed. The kind decides between retrying, falling back and giving up. */
export type ModelFailure =
  | "rate_limit"
  | "overloaded"
  /** A server error, a broken connection or a stream that went silent. */
  | "transient"
  /** Credentials are missing or were refused. */
  | "auth"
  | "billing"
  | "model_not_found"
  | "context_overflow"
  | "refusal"
  /** Anything that would fail the same way again. */
  | "invalid";

/** Why a run failed. */
export type RunFailure = ModelFailure | "timeout" | "step_limit" | "empty";

/** Why a platform call failed. */
export type ChannelFailure =
  /** A rate limit, a server error, a timeout or a broken connection: worth trying again. */
  | "transient"
  /** The platform could not parse the formatting; the same text may pass without it. */
  | "markup"
  /** The account's credentials are missing or were refused. */
  | "auth"
  | "permanent";

/** The provider is down or busy, so the same request may succeed later. */
export function mayPass(failure: ModelFailure): boolean {
  return failure === "rate_limit" || failure === "overloaded" || failure === "transient";
}
