import type { AssistantMessage } from "../../../machines/transcript.ts";
import type { Cancel, Clock } from "../../clock.ts";
import type { ProviderConfig } from "../../config/schema.ts";
import { Answer } from "./answer.ts";
import type { Api, ApiOptions } from "./apis/api.ts";
import { toModelError } from "./failures.ts";
import { type Model, ModelError, type ModelRequest } from "./model.ts";
import { type Reader, toPrompt } from "./prompt.ts";
import type { ApiKind, Provider } from "./providers.ts";

export const DEFAULT_CONTEXT_TOKENS = 200_000;

const APIS: Record<ApiKind, () => Promise<{ createApi: (options: ApiOptions) => Api }>> = {
  "anthropic-messages": () => import("./apis/anthropic.ts"),
  "google-generative-ai": () => import("./apis/google.ts"),
  ollama: () => import("./apis/ollama.ts"),
  "openai-completions": () => import("./apis/openai-completions.ts"),
  "openai-responses": () => import("./apis/openai-responses.ts"),
};

interface Loaded {
  api: Api;
  reader: Reader;
  headers: Record<string, string | undefined>;
}

/** A model behind one of the HTTP APIs. */
export class RemoteModel implements Model {
  readonly provider: string;
  readonly contextTokens: number;
  readonly thinkingLevel: string | undefined;
  private readonly listing: NonNullable<ProviderConfig["models"]>[number] | undefined;
  private loading: Promise<Loaded> | undefined;

  constructor(
    private readonly host: Provider,
    readonly id: string,
    private readonly clock: Clock,
  ) {
    this.provider = host.id;
    this.listing = host.settings.models?.find((model) => model.id === id);
    this.contextTokens = this.listing?.contextTokens ?? this.listing?.contextWindow ?? DEFAULT_CONTEXT_TOKENS;
    this.thinkingLevel = this.listing?.reasoning ? "medium" : undefined;
  }

  load(): Promise<Loaded> {
    return (this.loading ??= this.importApi());
  }

  // Settled from outside the stream, so that an abort or a silence never waits for the provider to notice.
  call(request: ModelRequest): Promise<AssistantMessage> {
    const { signal } = request;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const http = new AbortController();
      const release = (): void => {
        silence.cancel();
        signal.removeEventListener("abort", abort);
      };
      const stop = (reason: unknown): void => {
        release();
        reject(reason);
        http.abort();
      };
      const abort = (): void => stop(signal.reason);
      const fail = (error: unknown): void => stop(toModelError(error, this.host, this.id, this.clock.now()));
      const silence = watchSilence(this.clock, this.host.idleMs, () => {
        const key = `models.providers.${this.provider}.timeoutSeconds`;
        fail(new ModelError("transient", `nothing was heard for ${this.host.idleMs / 1000} s (${key})`));
      });
      signal.addEventListener("abort", abort);
      this.stream(request, http.signal, silence.heard).then((message) => {
        release();
        resolve(message);
      }, fail);
    });
  }

  private async stream(request: ModelRequest, abortSignal: AbortSignal, heard: () => void): Promise<AssistantMessage> {
    const { api, reader, headers } = await this.load();
    const prompt = toPrompt(request, reader);
    const tools = request.tools.map(
      ({ name, description, inputSchema }) => ({ type: "function", name, description, inputSchema }) as const,
    );
    const answer = new Answer((delta) => abortSignal.aborted || request.onDelta(delta));
    await api.stream({ prompt, tools, headers, abortSignal, cacheKey: request.cacheKey }, (part) => {
      abortSignal.throwIfAborted();
      heard();
      answer.take(part);
    });
    return answer.complete(this.provider, this.id);
  }

  private async importApi(): Promise<Loaded> {
    const { host, listing, id } = this;
    const { createApi } = await APIS[host.api]();
    const api = createApi({
      url: host.url,
      modelId: id,
      reasoning: listing?.reasoning ?? false,
      maxTokens: listing?.maxTokens ?? host.settings.maxTokens,
    });
    const images = listing?.input?.includes("image") === false ? { ...api.images, types: [] } : api.images;
    return { api, reader: { provider: host.id, id, images }, headers: headersFor(host, api.keyHeader) };
  }
}

/** Names are in lower case, as the SDKs' own are, so that these replace them. `undefined` removes one. */
function headersFor({ apiKey, settings }: Provider, keyHeader: string): Record<string, string | undefined> {
  const headers: Record<string, string | undefined> = { [keyHeader]: undefined };
  if (apiKey && (settings.authHeader || keyHeader === "authorization")) headers.authorization = `Bearer ${apiKey}`;
  else headers[keyHeader] = apiKey;
  for (const [name, value] of Object.entries(settings.headers ?? {})) headers[name.toLowerCase()] = value.trim();
  return headers;
}

/** Hearing something only notes the time: setting a timer for every token would cost far more. */
function watchSilence(clock: Clock, ms: number, onSilence: () => void): { heard: () => void; cancel: Cancel } {
  let deadline = clock.now() + ms;
  const check = (): void => {
    if (clock.now() >= deadline) onSilence();
    else cancel = clock.at(deadline, check);
  };
  let cancel = clock.at(deadline, check);
  return { heard: () => void (deadline = clock.now() + ms), cancel: () => cancel() };
}
