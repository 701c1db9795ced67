import { z } from "zod";
import { ChannelError, UnansweredError } from "../contract.ts";
import { beforeSending, noAnswer, request, rootOf, statusError } from "../shared/http.ts";
import type { Route } from "../shared/proxy/rules.ts";
import type { QqSettings } from "./settings.ts";

/** QQ hands out the same token again until its last minute. */
const RENEW_BEFORE_MS = 45_000;
const TOKEN_CALLS_TOO_FAST = 100_001;
const TOKEN_REFUSED = new Set([11_242, 11_243, 11_244]);
const RATE_LIMITED = new Set([20_028, 22_009, 40_034_100]);
/** The message was taken, and waits for a moderator. */
const IN_REVIEW = new Set([304_023, 304_024]);

const outcome = z.looseObject({ code: z.number().optional(), message: z.string().optional() }).catch({});
const grant = z.object({ access_token: z.string(), expires_in: z.coerce.number() });

type Content = object | "GET" | "PUT" | "DELETE";

/** A refusal with QQ's own code, which says more than the HTTP status. */
export class QqError extends ChannelError {
  constructor(
    { failure, message, retryAfterMs }: ChannelError,
    readonly code: number,
  ) {
    super(failure, message, retryAfterMs);
  }
}

/** QQ's HTTP API for one bot. Every failure is a `ChannelError`. */
export class QqClient {
  readonly apiRoot: string;
  readonly #authRoot: string;
  readonly #credentials: { appId: string; clientSecret: string };
  #token: { value: string; renewAt: number } | undefined;

  constructor(
    appId: string,
    clientSecret: string,
    { apiRoot, authRoot }: QqSettings,
    readonly route: Route,
  ) {
    this.apiRoot = rootOf(apiRoot ?? "https://api.sgroup.qq.com");
    this.#authRoot = rootOf(authRoot ?? "https://bots.qq.com");
    this.#credentials = { appId, clientSecret };
  }

  /** What requests and the WebSocket log in with. */
  async authorization(signal: AbortSignal): Promise<string> {
    if (!this.#token || Date.now() >= this.#token.renewAt) {
      const { access_token: value, expires_in: seconds } = await this.#newToken(signal);
      this.#token = { value, renewAt: Date.now() + seconds * 1000 - RENEW_BEFORE_MS };
    }
    return `QQBot ${this.#token.value}`;
  }

  forgetToken(): void {
    this.#token = undefined;
  }

  /** `content` is the body of a POST, or the method of a request that has no body. */
  async call(action: string, path: string, content: Content, signal: AbortSignal): Promise<unknown> {
    const kept = this.#token;
    const authorization = await beforeSending(this.authorization(signal));
    const isFresh = this.#token !== kept;
    const { response, answer } = await this.#exchange(action, this.apiRoot + path, { content, authorization, signal });
    const { code = 0 } = answer;
    if ((response.ok && code === 0) || IN_REVIEW.has(code)) return answer;

    const refusal = describe(action, response, answer);
    if (response.status === 401 || TOKEN_REFUSED.has(code)) {
      this.forgetToken();
      // An old token may have been withdrawn, and the next attempt has a new one.
      throw new ChannelError(isFresh ? "auth" : "transient", refusal);
    }
    if (RATE_LIMITED.has(code))
      throw new QqError(statusError({ status: 429, headers: response.headers }, refusal), code);
    const error = response.ok ? new ChannelError("permanent", refusal) : statusError(response, refusal);
    throw error instanceof UnansweredError ? error : new QqError(error, code);
  }

  async #newToken(signal: AbortSignal): Promise<z.output<typeof grant>> {
    const action = "an access token";
    const url = `${this.#authRoot}/app/getAppAccessToken`;
    const { response, answer } = await this.#exchange(action, url, { content: this.#credentials, signal });
    const granted = grant.safeParse(answer);
    if (granted.success) return granted.data;
    // A wrong secret is answered with 200 and a code.
    const refusal = describe(action, response, answer);
    const isBusy = response.status >= 500 || response.status === 429 || answer.code === TOKEN_CALLS_TOO_FAST;
    if (isBusy || (response.ok && answer.code === undefined)) throw new ChannelError("transient", refusal);
    throw new ChannelError("auth", `${refusal}. Check appId and clientSecret`);
  }

  async #exchange(
    action: string,
    url: string,
    { content, authorization, signal }: { content: Content; authorization?: string; signal: AbortSignal },
  ): Promise<{ response: Response; answer: z.output<typeof outcome> }> {
    const [method, body] = typeof content === "string" ? [content] : ["POST", content];
    const isForm = body instanceof FormData;
    const headers = { ...(authorization && { authorization }), ...(!isForm && { "content-type": "application/json" }) };
    const init = { method, headers, body: isForm ? body : JSON.stringify(body), signal };
    const asking = `The request to QQ for ${action}`;
    const response = await request(asking, url, { ...init, dispatcher: this.route.dispatcher });
    const answer: unknown = await response.json().catch((error: unknown) => {
      // QQ also refuses with 200 and a code, so that status alone settles nothing.
      if (response.status === 200) throw noAnswer(asking, error);
    });
    return { response, answer: outcome.parse(answer) };
  }
}

function describe(action: string, { status }: Response, { code, message }: z.output<typeof outcome>): string {
  return `QQ refused ${action} (${code ?? status}: ${message ?? "no reason given"})`;
}
