import { setTimeout as sleep } from "node:timers/promises";
import { HTTPFetchError, messagingApi } from "@line/bot-sdk";
import { ChannelError } from "../contract.ts";
import { download } from "../shared/download.ts";
import { noAnswer, Refusal, rootOf, statusError } from "../shared/http.ts";
import type { Route } from "../shared/proxy/rules.ts";

const DATA_ROOT = "https://api-data.line.me";

/** LINE converts a long recording before it can be fetched. */
const PREPARATION_WAITS_MS = [100, 400, 1500, 3000, 5000];

/** The code of a `Refusal`. */
export const MONTHLY_LIMIT = "monthly limit";

/** One for each message of the request. */
export type Sent = messagingApi.SentMessage[];

/** The Messaging API of one channel. Every failure is a `ChannelError`. */
export class LineClient {
  readonly #api: messagingApi.MessagingApiClient;
  readonly #token: string;
  readonly #dataRoot: string;

  constructor(
    token: string,
    apiRoot: string | undefined,
    private readonly route: Route,
  ) {
    this.#api = new messagingApi.MessagingApiClient({ channelAccessToken: token, baseURL: apiRoot });
    this.#token = token;
    this.#dataRoot = rootOf(apiRoot ?? DATA_ROOT);
  }

  async call<T>(action: string, request: (api: messagingApi.MessagingApiClient) => Promise<T>): Promise<T> {
    try {
      return await (this.route.during?.(() => request(this.#api)) ?? request(this.#api));
    } catch (error) {
      throw toChannelError(error, action);
    }
  }

  async push(to: string, messages: messagingApi.Message[], retryKey: string): Promise<Sent> {
    const { sentMessages } = await this.call("a message", (api) =>
      api.pushMessage({ to, messages }, retryKey).catch(unlessAcceptedBefore),
    );
    return sentMessages ?? [];
  }

  async reply(replyToken: string, messages: messagingApi.Message[]): Promise<Sent> {
    const { sentMessages } = await this.call("a reply", (api) => api.replyMessage({ replyToken, messages }));
    return sentMessages;
  }

  /** The library's own download can be neither bounded nor aborted. */
  async download(messageId: string, signal: AbortSignal): Promise<Uint8Array> {
    const url = `${this.#dataRoot}/v2/bot/message/${encodeURIComponent(messageId)}/content`;
    const headers = { authorization: `Bearer ${this.#token}` };
    for (const waitMs of [0, ...PREPARATION_WAITS_MS]) {
      if (waitMs > 0) await sleep(waitMs, undefined, { signal });
      const bytes = await download("LINE", url, { signal, headers, dispatcher: this.route.dispatcher });
      if (bytes.length > 0) return bytes;
    }
    throw new ChannelError("transient", "LINE is still preparing the file");
  }
}

/** LINE answers a retry key that it has seen with 409, and with what the first request sent. */
function unlessAcceptedBefore(error: unknown): Partial<messagingApi.PushMessageResponse> {
  if (!(error instanceof HTTPFetchError) || error.status !== 409) throw error;
  return JSON.parse(error.body) as Partial<messagingApi.PushMessageResponse>;
}

function toChannelError(error: unknown, action: string): ChannelError {
  if (!(error instanceof HTTPFetchError)) return noAnswer(`The request to LINE for ${action}`, error);
  const refusal = `LINE refused ${action} (${error.status}: ${error.body.slice(0, 300)})`;
  if (error.status === 401) return new ChannelError("auth", `${refusal}. Check the channel access token`);
  // It has the status of a rate limit, but lasts until the month ends.
  if (error.body.includes(MONTHLY_LIMIT)) return new Refusal(MONTHLY_LIMIT, refusal);
  if (error.status === 404) return new Refusal(404, refusal);
  return statusError(error, refusal);
}
