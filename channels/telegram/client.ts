import { Api, type RawApi } from "grammy";
import type { UserFromGetMe } from "grammy/types";
import { ChannelError } from "../contract.ts";
import { download } from "../shared/download.ts";
import { rootOf } from "../shared/http.ts";
import { leanFetch, type LeanRequest, type LeanResponse } from "../shared/lean-fetch.ts";
import type { Route } from "../shared/proxy/rules.ts";
import { toChannelError } from "./errors.ts";
import { DEFAULT_API_ROOT } from "./settings.ts";

type Method = Exclude<keyof RawApi, "getMe">;
type Payload<M extends Method> = Parameters<RawApi[M]>[0];
type Result<M extends Method> = Awaited<ReturnType<RawApi[M]>>;

/** grammY declares its signals with a polyfill's type, but takes the native ones. */
type ApiSignal = Parameters<RawApi["getMe"]>[0];

/** The Bot API of one bot, through grammY. Every failure is a `ChannelError` without the token. */
export class TelegramClient {
  readonly apiRoot: string;
  readonly #token: string;
  readonly #api: RawApi;

  constructor(
    token: string,
    apiRoot = DEFAULT_API_ROOT,
    private readonly route: Route,
  ) {
    // grammY refuses a trailing slash.
    this.apiRoot = rootOf(apiRoot);
    this.#token = token;
    const fetch = (url: string, request: LeanRequest): Promise<LeanResponse> => leanFetch(url, { route, ...request });
    this.#api = new Api(token, { apiRoot: this.apiRoot, fetch }).raw;
  }

  getMe(signal: AbortSignal): Promise<UserFromGetMe> {
    return this.#explained("getMe", this.#api.getMe(signal as ApiSignal));
  }

  call<M extends Method>(method: M, payload: Payload<M>, signal: AbortSignal): Promise<Result<M>> {
    const request = this.#api[method] as (payload: Payload<M>, signal: ApiSignal) => Promise<Result<M>>;
    return this.#explained(method, request(payload, signal as ApiSignal));
  }

  async download(fileId: string, signal: AbortSignal): Promise<Uint8Array> {
    const { file_path: path } = await this.call("getFile", { file_id: fileId }, signal);
    if (path === undefined) throw new ChannelError("permanent", "Telegram does not offer this file for download");
    const url = `${this.apiRoot}/file/bot${this.#token}/${path}`;
    return this.#explained("file download", download("Telegram", url, { signal, dispatcher: this.route.dispatcher }));
  }

  async #explained<T>(action: string, request: Promise<T>): Promise<T> {
    try {
      return await request;
    } catch (error) {
      throw toChannelError(error, action, this.#token);
    }
  }
}
