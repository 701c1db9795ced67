import {
  DefaultRestOptions,
  DiscordAPIError,
  HTTPError,
  type RateLimitData,
  RateLimitError,
  type RequestData,
  RequestMethod,
  REST,
  type RESTOptions,
} from "@discordjs/rest";
import { RESTJSONErrorCodes } from "discord-api-types/v10";
import { ChannelError } from "../contract.ts";
import { noAnswer, Refusal, statusError } from "../shared/http.ts";
import type { Route } from "../shared/proxy/rules.ts";

/** The gateway sets each request's deadline, so this only has to be longer than any of them. */
const BACKSTOP_MS = 180_000;
const CLOCK_STEP_MS = 100;
const REACTION_WAIT_MS = 2000;

const clockOffset = (): number => Date.now() - performance.now();

export const TOKEN_ADVICE = "Copy the token again from the Bot page of the Developer Portal";

/** By Discord's error code, what to do about a refusal. */
export type Advice = Readonly<Record<number | string, string>>;

const ADVICE: Advice = {
  50_001: "Invite the bot to that server and let it view the channel",
  50_013: "Give the bot's role Send Messages, Send Messages in Threads and Attach Files there",
  160_002: "Replying to a message needs the permission Read Message History",
};

/** A channel takes only a few reactions a second, and nothing queues them as the outbox does messages. */
function rejectOnRateLimit({ route, retryAfter, timeToReset }: RateLimitData): boolean {
  return !route.includes("/reactions/") || Math.max(retryAfter, timeToReset) > REACTION_WAIT_MS;
}

/** The library's own requests use an older undici, whose uploads neither our dispatcher nor the global one may read. */
function along({ dispatcher }: Route): Partial<RESTOptions> {
  return {
    makeRequest: (url, init) =>
      dispatcher || init.body instanceof FormData
        ? fetch(url, { ...(init as RequestInit), dispatcher })
        : DefaultRestOptions.makeRequest(url, init),
  };
}

/** One bot's REST API. The library keeps count of the rate limits, and the gateway does the waiting and retrying. */
export class DiscordClient {
  readonly #options: Partial<RESTOptions>;
  #rest: REST;
  #clockOffset = clockOffset();

  constructor(
    token: string,
    readonly apiRoot: string,
    readonly route: Route,
  ) {
    // Given as a header, because the library forgets a token of its own after one 401.
    const headers = { Authorization: `Bot ${token}` };
    const limits = { retries: 0, rejectOnRateLimit, timeout: BACKSTOP_MS };
    this.#options = { api: apiRoot, headers, ...limits, ...along(route) };
    this.#rest = new REST(this.#options);
  }

  async call<T>(
    method: keyof typeof RequestMethod,
    route: `/${string}`,
    data: RequestData,
    advice?: Advice,
  ): Promise<T> {
    const request = { ...data, method: RequestMethod[method], fullRoute: route, auth: false, versioned: false };
    this.#followClock();
    try {
      return (await this.#rest.request(request)) as T;
    } catch (error) {
      // An interaction's token is a credential.
      const shown = route.replace(/^(\/interactions\/\d+)\/[^/]+/, "$1/…");
      throw toChannelError(error, `${request.method} ${shown}`, { ...ADVICE, ...advice });
    }
  }

  /** The library notes when a limit ends by the wall clock. Once that is set back, it would refuse to send until then. */
  #followClock(): void {
    const before = this.#clockOffset;
    this.#clockOffset = clockOffset();
    if (before - this.#clockOffset < CLOCK_STEP_MS) return;
    this.#rest.clearHashSweeper();
    this.#rest.clearHandlerSweeper();
    this.#rest = new REST(this.#options);
  }
}

function toChannelError(error: unknown, action: string, advice: Advice): ChannelError {
  if (error instanceof RateLimitError) {
    const waitMs = Math.max(error.retryAfter, error.timeToReset);
    return new ChannelError("transient", `Discord's rate limit holds back ${action}`, waitMs);
  }
  if (!(error instanceof DiscordAPIError || error instanceof HTTPError)) return noAnswer(`Discord's ${action}`, error);
  const refusal = `Discord refused ${action} (${error.status}: ${error.message})`;
  if (error.status === 401) return new ChannelError("auth", `${refusal}. ${TOKEN_ADVICE}`);
  const plain = statusError(error, refusal);
  if (plain.failure !== "permanent" || error instanceof HTTPError) return plain;
  // The proxy in front of Discord may turn a large upload away itself, without a code.
  const code = error.status === 413 ? RESTJSONErrorCodes.RequestEntityTooLarge : error.code;
  return new Refusal(code, [refusal, advice[code]].filter(Boolean).join(". "));
}
