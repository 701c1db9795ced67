import type { IncomingMessage } from "node:http";
import { jsonIn } from "../../../../channels/json.ts";
import { leanFetch, type LeanRequest, type LeanResponse } from "../../../../channels/shared/lean-fetch.ts";
import type { Reported } from "../failures.ts";
import { ModelError } from "../model.ts";

/** A base URL that ends in the API's version, whether or not it was written with it. */
export function versioned(url: URL, version: string): string {
  const base = url.href.replace(/\/+$/, "");
  return /\/v\d\w*$/.test(url.pathname.replace(/\/+$/, "")) ? base : `${base}/${version}`;
}

/** People write a server's address bare, or with `/api` or `/v1`. */
export function serverRoot(url: URL): string {
  return url.origin + url.pathname.replace(/(?:\/api|\/v1)?\/*$/, "");
}

export function withDefaults(headers: Record<string, string | undefined>): Record<string, string> {
  const all: Record<string, string> = { "content-type": "application/json", "user-agent": "chartroom" };
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) all[name] = value;
  return all;
}

/** A redirect is not followed, as it could take the key to another host. */
export async function send(url: string, request: LeanRequest): Promise<LeanResponse> {
  // llama-server promises to keep a connection, and closes it a moment after each stream.
  const response = await leanFetch(url, { repeatable: true, ...request });
  if (response.status < 300 || response.status >= 400) return response;
  response.incoming.resume();
  const target = response.headers.get("location")?.replace(/[?#].*/, "") ?? "another address";
  throw new ModelError(
    "model_not_found",
    `HTTP ${response.status} redirects to ${target}. Correct the provider's baseUrl.`,
  );
}

/** Resolves at the end of the body, and rejects with whatever `onText` throws. */
export function readText(incoming: IncomingMessage, onText: (text: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const feed = (text: string): void => {
      try {
        onText(text);
      } catch (error) {
        incoming.off("data", feed);
        reject(error);
      }
    };
    incoming.setEncoding("utf8").on("data", feed).on("end", resolve).on("error", reject);
  });
}

function errorIn(body: string): { message?: unknown; code?: unknown } {
  const { error } = (jsonIn(body) ?? {}) as { error?: string | { message?: unknown; code?: unknown } | null };
  return typeof error === "string" ? { message: error } : (error ?? {});
}

/** In the shape of the SDKs' errors. */
export async function refusalIn(response: LeanResponse): Promise<Reported & { responseBody: string }> {
  const responseBody = await response.text();
  const message = errorIn(responseBody).message ?? response.statusText;
  return { message, statusCode: response.status, responseBody, responseHeaders: Object.fromEntries(response.headers) };
}

/** The error for a body that came with the status 200 and is no answer. */
export function notAnAnswer(responseBody: string): object {
  if (/^\s*</.test(responseBody)) {
    return new ModelError("model_not_found", "the address serves a web page. Correct the provider's baseUrl.");
  }
  const { message = "The response is not a model's answer:", code } = errorIn(responseBody);
  return { name: "NotAnAnswer", message, code, responseBody };
}
