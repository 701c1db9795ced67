import type { IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { clientFor } from "./node-http.ts";
import { commonRoute } from "./proxy/route.ts";
import type { Route } from "./proxy/rules.ts";

export interface LeanRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Readable;
  signal?: AbortSignal;
  /** By default, the common one. */
  route?: Route;
  /** Sending it twice does no harm, so it is sent again if a kept connection turns out to be closed. */
  repeatable?: boolean;
}

/** As much of a `Response` as the client libraries read. */
export class LeanResponse {
  readonly status: number;
  readonly statusText: string;
  readonly ok: boolean;
  #body: ReadableStream<Uint8Array> | undefined;

  constructor(readonly incoming: IncomingMessage) {
    this.status = incoming.statusCode ?? 0;
    this.statusText = incoming.statusMessage ?? "";
    this.ok = this.status >= 200 && this.status < 300;
  }

  get headers(): Map<string, string> {
    return new Map(Object.entries(this.incoming.headers).map(([name, value]) => [name, String(value)]));
  }

  get body(): ReadableStream<Uint8Array> {
    return (this.#body ??= ReadableStream.from(this.incoming));
  }

  text(): Promise<string> {
    return new Promise((resolve, reject) => {
      let text = "";
      this.incoming.setEncoding("utf8").on("data", (piece: string) => (text += piece));
      this.incoming.on("end", () => resolve(text)).on("error", reject);
    });
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }
}

/**
 * A `fetch` for the requests that every turn makes, at a fraction of its CPU and memory. It has no timeout, follows no
 * redirect and asks for no compression.
 */
export function leanFetch(url: string, request: LeanRequest): Promise<LeanResponse> {
  const { method, headers, body, signal, route, repeatable } = request;
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new Error("The request was aborted");
    const { agent } = route ?? commonRoute();
    let answered = false;
    const outgoing = clientFor(url).request(url, { method, headers, agent }, (incoming) => {
      answered = true;
      resolve(new LeanResponse(incoming));
    });
    const fail = (error: NodeJS.ErrnoException): void => {
      const wasStale = outgoing.reusedSocket && !answered && (error.code === "ECONNRESET" || error.code === "EPIPE");
      if (wasStale && repeatable && typeof body !== "object" && !signal?.aborted) resolve(leanFetch(url, request));
      else reject(error);
    };
    const abort = (): void => {
      reject(new Error("The request was aborted"));
      // Given the error, a socket whose response is complete would emit it with nobody listening.
      outgoing.destroy();
    };
    signal?.addEventListener("abort", abort);
    outgoing.on("error", fail).on("close", () => signal?.removeEventListener("abort", abort));
    if (typeof body === "object") pipeline(body, outgoing, (error) => error && reject(error));
    else outgoing.end(body);
  });
}
