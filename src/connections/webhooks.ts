import { unescape } from "node:querystring";
import {
  ChannelError,
  type FileFinder,
  type ServedFile,
  type WebhookHandler,
  type WebhookRequest,
} from "../../channels/contract.ts";

const GATEWAYS_OWN = /^\/(?:(?:api|ws|metrics|healthz|readyz)(?:\/|$)|$)/;

interface Endpoint {
  handler: WebhookHandler;
  findFile?: FileFinder;
}

/** The paths on the gateway's port at which platforms deliver, and fetch files. */
export class Webhooks {
  readonly #endpoints = new Map<string, Set<Endpoint>>();

  /** Serves a path until `signal` aborts. */
  add(written: string, handler: WebhookHandler, signal: AbortSignal, findFile?: FileFinder): void {
    // Requests are looked up by their decoded path.
    const path = unescape(written);
    if (GATEWAYS_OWN.test(path))
      throw new ChannelError("permanent", `The gateway uses ${path} itself. Choose another webhookPath`);
    if (signal.aborted) return;
    const endpoint = { handler, findFile };
    const endpoints = this.#endpoints.get(path) ?? new Set();
    this.#endpoints.set(path, endpoints.add(endpoint));
    signal.addEventListener("abort", () => endpoints.delete(endpoint), { once: true });
  }

  has(path: string): boolean {
    return this.#endpoints.has(path);
  }

  /** Accounts may share a path: a request belongs to the first that does not refuse its signature. */
  async handle(path: string, request: WebhookRequest): Promise<Response> {
    let response = Response.json({ error: "The channel is not connected." }, { status: 503 });
    for (const { handler } of this.#endpoints.get(path) ?? []) {
      response = await handler(request);
      if (response.status !== 401) break;
    }
    return response;
  }

  async findFile(path: string, query: URLSearchParams): Promise<ServedFile | undefined> {
    for (const { findFile } of this.#endpoints.get(path) ?? []) {
      const file = await findFile?.(query);
      if (file) return file;
    }
    return undefined;
  }
}
