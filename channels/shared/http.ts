import type { ChannelFailure } from "../../machines/failure.ts";
import { ChannelError, type Environment, UnansweredError } from "../contract.ts";
import { withCauses } from "./causes.ts";

/** A platform refused a request for good. `code` is its own name for the reason. */
export class Refusal extends ChannelError {
  constructor(
    readonly code: number | string,
    message: string,
  ) {
    super("permanent", message);
  }
}

/** Whether the same request would be refused again. */
export function isFinalStatus(status: number): boolean {
  return status >= 400 && status < 500 && status !== 408 && status !== 429;
}

function failureOf(status: number): ChannelFailure {
  if (status === 401) return "auth";
  return isFinalStatus(status) ? "permanent" : "transient";
}

/** `Retry-After` holds seconds, or a date by the server's clock. */
function retryAfterMs(headers?: Headers): number | undefined {
  const text = headers?.get("retry-after") ?? "";
  const now = Date.parse(headers?.get("date") ?? "") || Date.now();
  const ms = /^\d+(?:\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - now;
  return ms >= 0 ? ms : undefined;
}

/** The error for a refusal that means no more than its HTTP status says. */
export function statusError({ status, headers }: { status: number; headers?: Headers }, message: string): ChannelError {
  // A proxy passed the request on, and gave up waiting.
  if (status === 504) return new UnansweredError(message);
  return new ChannelError(failureOf(status), message, retryAfterMs(headers));
}

const NEVER_CONNECTED = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

function neverConnected(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (error instanceof AggregateError) return error.errors.every(neverConnected);
  const { code = "", syscall } = error as NodeJS.ErrnoException;
  return syscall === "connect" || NEVER_CONNECTED.test(code);
}

/** The error for a request that failed on the network. Once a connection was made, it may have taken effect. */
export function noAnswer(action: string, error: unknown): ChannelError {
  // Whatever went wrong, fetch itself says only "fetch failed".
  const cause = error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
  const message = `${action} got no usable answer: ${withCauses(cause)}`;
  return neverConnected(cause) ? new ChannelError("transient", message) : new UnansweredError(message);
}

/** For a request that leads up to a send, such as for a token. Whatever became of it, the message has not gone out. */
export async function beforeSending<T>(preparation: Promise<T>): Promise<T> {
  try {
    return await preparation;
  } catch (error) {
    throw error instanceof UnansweredError ? new ChannelError("transient", error.message) : error;
  }
}

/** Like `fetch`, but a failure says what was being done and why it failed. It never holds the URL. */
export async function request(action: string, url: string | URL, init: RequestInit): Promise<Response> {
  try {
    return await fetch(url, init);
  } catch (error) {
    throw noAnswer(action, error);
  }
}

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

/** Checks an address that a credential will be sent to. `source` says where it came from. */
export function encryptedUrl(address: string, source: string): URL {
  const url = URL.parse(address);
  if (url && /^(?:https|wss):$/.test(url.protocol)) return url;
  if (url && /^(?:http|ws):$/.test(url.protocol) && LOOPBACK.test(url.hostname)) return url;
  throw new ChannelError("permanent", `${source} must be a URL with TLS, unless it is on loopback`);
}

/** A configured `apiRoot` without its trailing slash, so that a path can be appended. */
export function rootOf(url: string): string {
  return new URL(url).href.replace(/\/+$/, "");
}

/** An API's address: `apiRoot`, else the variable, else the platform's own. A bare origin gets the usual path. */
export function apiRootOf(apiRoot: string | undefined, env: Environment, variable: string, usual: string): string {
  const address = apiRoot ?? (env[variable] || usual);
  const url = encryptedUrl(address, apiRoot ? "apiRoot" : variable);
  return url.pathname === "/" ? url.origin + new URL(usual).pathname : rootOf(address);
}
