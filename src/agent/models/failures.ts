import type { ModelFailure } from "../../../machines/failure.ts";
import { messageOf } from "../../errors.ts";
import { redact } from "../../log.ts";
import { ModelError } from "./model.ts";
import type { Provider } from "./providers.ts";

/** The fields of the SDKs' errors, and of the plain objects that providers send in mid-stream. */
export interface Reported {
  name?: unknown;
  message?: unknown;
  code?: unknown;
  type?: unknown;
  status?: unknown;
  statusCode?: unknown;
  responseBody?: unknown;
  responseHeaders?: Record<string, string | undefined>;
}

type Sign = readonly [ModelFailure, statuses: number[], words?: RegExp];

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const OVERFLOW = anyOf(
  /context[_ ](length|window|size|limit)|exceed_context_size|model_context_window_exceeded/,
  /(prompt|input|conversation) (is |was )?too long|prompt exceeds max|maximum (prompt|allowed input) length/,
  /input token count.{0,40}exceeds|token count of \d+ exceeds|range of input length should be/,
  /exceeded model token limit|token limit exceeded|too many (input )?tokens|reduce the length of the messages/,
  /request_too_large|decoded body exceeds|tokens.{0,30}max_new_tokens.{0,10}must be|longer than the maximum model length/,
);

const BILLING = anyOf(
  /insufficient[_ ](quota|credits|balance|funds)|credit balance|billing_(error|hard_limit|not_active)/,
  /reached your (specified|workspace|monthly)[\w ]{0,30} (usage|spend\w*) limit|spending limit|used all available credits/,
);

// The first match wins. Providers disagree about statuses, so the order matters: OpenAI reports an empty account
// as 429, Google a bad key as 400, and a rate limit may well speak of too many tokens.
const SIGNS: Sign[] = [
  // The model wrote a bad call, and may do better next time.
  ["transient", [], /tool_use_failed/],
  ["billing", [402], BILLING],
  ["overloaded", [529], /overloaded/i],
  // One request that is above the limit for a minute will never pass, however long it waits.
  ["context_overflow", [], /request too large for .{0,200}tokens per min/i],
  ["rate_limit", [429], /throttl|too many tokens,? (please wait|per (min|hour|day))/i],
  ["invalid", [], /max_\w*tokens\W+must be less than or equal/],
  ["context_overflow", [413], OVERFLOW],
  ["refusal", [], /content_(filter|policy)|content management policy|was flagged/i],
  [
    "auth",
    [401, 403, 407],
    /api[_ ]key[_ ](not valid|invalid|expired)|invalid_api_key|authentication_error|permission_error/i,
  ],
  [
    "model_not_found",
    [404],
    /model_not_found|not_found_error|model.{0,80}(not found|not exist)|(invalid|unknown) model|not a valid model/i,
  ],
  ["rate_limit", [], /rate[_ ]limit|resource_exhausted/i],
  ["overloaded", [503]],
  ["transient", [408, 409, 425]],
];

// With no status: reported in mid-stream, or refused by the SDK before it sent anything.
const BAD_REQUEST =
  /invalid_request_error|^NotAnAnswer|^AI_(InvalidArgument|InvalidPrompt|UnsupportedFunctionality)Error/;

const LONGEST_MESSAGE = 500;
/** The fewest characters of a key that providers show. */
const PIECE = 4;

function reportedIn(error: unknown): Reported {
  return typeof error === "object" && error !== null ? error : { message: error };
}

/** Groq quotes what the model wrote, which could be any words at all. */
const QUOTED_OUTPUT = /"failed_generation":\s*"(?:[^"\\]|\\.)*"?/g;
const LONGEST_WORDS = 20_000;

/** What a provider said of its own. It may hold a credential. */
export function wordsOf(error: unknown): string {
  const { name, message, code, type, status, responseBody } = reportedIn(error);
  const fields = [name, message, code, type, status, responseBody].filter((field) => typeof field === "string");
  return fields.join(" ").slice(0, LONGEST_WORDS).replace(QUOTED_OUTPUT, "");
}

/** Says what kind of failure a provider's error is, in words that hold no credential. */
export function toModelError(error: unknown, provider: Provider, modelId: string, now: number): ModelError {
  const name = `${provider.id}/${modelId}`;
  if (error instanceof ModelError) return new ModelError(error.failure, `${name}: ${error.message}`);
  const reported = reportedIn(error);
  const status = [reported.statusCode, reported.code].map(Number).find((code) => code >= 400 && code < 600);
  const words = wordsOf(error);
  const failure = classify(status, words);
  const secrets = secretsOf(provider);
  const said = redact(status === undefined && error instanceof Error ? messageOf(error) : detailOf(reported), secrets)
    .replace(/\s+/g, " ")
    .slice(0, LONGEST_MESSAGE);
  const source = status === 407 ? "the login in the proxy's URL" : provider.keySource;
  const detail =
    failure === "auth" && status !== 403
      ? `the credentials were refused (${withoutPieces(said, secrets)}). Check ${source}.`
      : said;
  const message = `${name}${status === undefined ? "" : ` (HTTP ${status})`}: ${detail}`;
  return new ModelError(failure, message, retryAfterMs(reported.responseHeaders ?? {}, words, now), status);
}

function classify(status: number | undefined, words: string): ModelFailure {
  const sign = SIGNS.find(([, statuses, pattern]) => statuses.includes(status ?? 0) || pattern?.test(words));
  if (sign) return sign[0];
  return (status !== undefined && status < 500) || BAD_REQUEST.test(words) ? "invalid" : "transient";
}

/** The SDK's message is only the status line if it could not read the body. */
function detailOf({ message, responseBody }: Reported): string {
  const said = typeof message === "string" ? message : "";
  const body = typeof responseBody === "string" ? responseBody : "";
  const detail = body.includes(JSON.stringify(said).slice(1, -1)) ? said || body : `${said} ${body}`.trim();
  return detail || "no reason given";
}

/** A refusal of a key tends to quote part of it, which no search for the whole key would find. */
function withoutPieces(text: string, secrets: readonly string[]): string {
  const quotes = (word: string): boolean =>
    /\*\*|\w(?:\.\.\.|…)\w/.test(word) ||
    Array.from({ length: word.length - PIECE + 1 }, (_, at) => word.slice(at, at + PIECE)).some((piece) =>
      secrets.some((secret) => secret.includes(piece)),
    );
  return text.replace(/[^\s"',:]+/g, (word) => (quotes(word) ? "[redacted]" : word));
}

function secretsOf({ apiKey = "", settings }: Provider): string[] {
  // The last word of "Bearer abc" is the secret.
  const values = [apiKey, ...Object.values(settings.headers ?? {})].map(
    (value) => value.trim().split(" ").at(-1) ?? "",
  );
  return values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)]);
}

function retryAfterMs(headers: Record<string, string | undefined>, words: string, now: number): number | undefined {
  const header = headers["retry-after"] ?? "";
  // Google gives the delay only in the body, as does any error in mid-stream.
  const [, amount, unit] = /(?:"retryDelay":\s*"|(?:try again|retry) in )([\d.]+)(ms|s)\b/i.exec(words) ?? [];
  const delay = [
    numberIn(headers["retry-after-ms"]),
    numberIn(header) * 1000,
    header.endsWith("GMT") ? Date.parse(header) - now : NaN,
    numberIn(amount) * (unit === "ms" ? 1 : 1000),
  ].find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(0, Math.ceil(delay));
}

function numberIn(text: string | undefined): number {
  return text ? Number(text) : NaN;
}
