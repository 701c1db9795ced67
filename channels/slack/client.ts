import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  WebClient,
  type WebClientOptions,
} from "@slack/web-api";
import { ChannelError, UnansweredError } from "../contract.ts";
import { noAnswer, Refusal, statusError } from "../shared/http.ts";
import type { Route } from "../shared/proxy/rules.ts";

const BAD_TOKEN = new Set([
  "invalid_auth",
  "not_authed",
  "account_inactive",
  "token_revoked",
  "token_expired",
  "not_allowed_token_type",
]);
const PASSING = new Set(["ratelimited", "rate_limited", "service_unavailable", "request_timeout"]);

/** Slack says of these that part of the operation may have succeeded. */
const MIDWAY = new Set(["internal_error", "fatal_error"]);

const ignore = (): void => {};

/** The libraries' logs hold message text and go to the console. Whatever fails is thrown as well. */
export const NO_LOG: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** One bot's Web API. Each request is made once: the gateway does the waiting and retrying. */
export class SlackClient {
  constructor(
    readonly token: string,
    readonly apiRoot: string,
    readonly route: Route,
  ) {}

  options(signal: AbortSignal): WebClientOptions {
    return {
      slackApiUrl: this.apiRoot,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      fetch: (url, init) => fetch(url, { ...init, signal, dispatcher: this.route.dispatcher }),
    };
  }

  /** The library takes no signal with a call, so each call has a client of its own. Connections are shared all the same. */
  async call<T>(action: string, signal: AbortSignal, request: (api: WebClient) => Promise<T>): Promise<T> {
    try {
      return await request(new WebClient(this.token, { ...this.options(signal), logger: NO_LOG }));
    } catch (error) {
      throw toChannelError(error, action, "botToken, which starts with xoxb-");
    }
  }
}

export function toChannelError(error: unknown, action: string, credential: string): ChannelError {
  if (error instanceof WebAPIRateLimitedError) {
    return new ChannelError("transient", `Slack's rate limit holds back ${action}`, error.retryAfter * 1000);
  }
  if (error instanceof WebAPIHTTPError)
    return statusError({ status: error.statusCode }, `Slack refused ${action} (${error.statusCode})`);
  if (!(error instanceof WebAPIPlatformError)) {
    const failure = error instanceof WebAPIRequestError ? error.original : error;
    return noAnswer(`Slack's ${action}`, (failure instanceof Error && failure.cause) || failure);
  }

  const { error: code, needed } = error.data as { error: string; needed?: string };
  // The library puts a body that is not JSON, such as a proxy's page, in place of the code.
  if (!/^\w+$/.test(code)) return noAnswer(`Slack's ${action}`, "it was not JSON");
  const refusal = `Slack refused ${action} (${code})`;
  if (BAD_TOKEN.has(code)) return new ChannelError("auth", `${refusal}. Check ${credential}`);
  if (MIDWAY.has(code)) return new UnansweredError(refusal);
  if (PASSING.has(code)) return new ChannelError("transient", refusal);
  if (code === "missing_scope")
    return new Refusal(code, `${refusal}. Add the scope ${needed ?? "that it needs"} and reinstall the app`);
  return new Refusal(code, code === "not_in_channel" ? `${refusal}. Invite the app to that channel` : refusal);
}
