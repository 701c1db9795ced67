import { unescape } from "node:querystring";
import { ChannelError, type WebhookHandler, type WebhookRequest } from "../../channels/contract.ts";

const GATEWAYS_OWN = /^\/(?:(?:api|ws|metrics|healthz|readyz)(?:\/|$)|$)/;

/** The paths on the gateway's port at which platforms deliver. */
export class Webhooks {
  readonly #handlers = new Map<string, Set<WebhookHandler>>();

  /** Serves a path until `signal` aborts. */
  add(written: string, handler: WebhookHandler, signal: AbortSignal): void {
    // Requests are looked up by their decoded path.
    const path = unescape(written);
    if (GATEWAYS_OWN.test(path))
      throw new ChannelError("permanent", `The gateway uses ${path} itself. Choose another webhookPath`);
    if (signal.aborted) return;
    const handlers = this.#handlers.get(path) ?? new Set();
    this.#handlers.set(path, handlers.add(handler));
    signal.addEventListener("abort", () => handlers.delete(handler), { once: true });
  }

  has(path: string): boolean {
    return this.#handlers.has(path);
  }

  /** Accounts may share a path: a request belongs to the first that does not refuse its signature. */
  async handle(path: string, request: WebhookRequest): Promise<Response> {
    let response = Response.json({ error: "The channel is not connected." }, { status: 503 });
    for (const handler of this.#handlers.get(path) ?? []) {
      response = await handler(request);
      if (response.status !== 401) break;
    }
    return response;
  }
}
