import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { unbracketed } from "../../channels/shared/proxy/address.ts";
import { isSecret } from "../../channels/shared/secret.ts";
import { BEARER_PREFIX } from "../../visualizations/chat/protocol.ts";
import type { Clock } from "../clock.ts";
import { isLoopback, type ListenerSettings } from "../config/listener.ts";
import { LoginThrottle } from "./throttle.ts";

export interface Refusal {
  status: 401 | 403 | 429;
  error: string;
}

/** Node reads header bytes as Latin-1, and a password need not be ASCII. */
export const fromHeader = (value: string): string => Buffer.from(value, "latin1").toString();

export function bearerOf({ headers }: IncomingMessage): string | undefined {
  const bearer = /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1];
  return bearer && fromHeader(bearer);
}

function offeredSecret(request: IncomingMessage): string | undefined {
  const bearer = bearerOf(request);
  if (bearer !== undefined) return bearer;
  const protocols = request.headers["sec-websocket-protocol"]?.split(",").map((protocol) => protocol.trim());
  const encoded = protocols?.find((protocol) => protocol.startsWith(BEARER_PREFIX))?.slice(BEARER_PREFIX.length);
  return encoded && Buffer.from(encoded, "base64url").toString();
}

/** Decides who may use the port, for HTTP and WebSocket alike. */
export class Guard {
  readonly #origins: URL[];
  readonly #throttle: LoginThrottle;

  constructor(
    private readonly listener: ListenerSettings,
    allowedOrigins: readonly string[],
    clock: Clock,
  ) {
    this.#origins = allowedOrigins.flatMap((origin) => URL.parse(origin) ?? []);
    this.#throttle = new LoginThrottle(clock);
  }

  /** Keeps out other sites' pages, including one whose own name has been pointed at this machine. */
  checkPlace({ headers: { host = "", origin } }: IncomingMessage): Refusal | undefined {
    const own = URL.parse(`http://${host}`);
    const fix = "If it is yours, add its origin to gateway.controlUi.allowedOrigins.";
    if (!own || !this.#isOwnName(own.hostname))
      return { status: 403, error: `This gateway does not answer to that Host. ${fix}` };
    const from = origin === undefined ? own : URL.parse(origin);
    const isAllowed = from?.host === own.host || this.#origins.some((allowed) => allowed.origin === from?.origin);
    return isAllowed ? undefined : { status: 403, error: `This gateway does not answer to that Origin. ${fix}` };
  }

  async checkSecret(request: IncomingMessage): Promise<Refusal | undefined> {
    const { auth } = this.listener;
    if (auth.mode === "none") return undefined;
    const refusal = { status: 401, error: `Send the gateway's ${auth.mode} as "Authorization: Bearer".` } as const;
    const offered = offeredSecret(request);
    if (!offered) return refusal;

    const client = request.socket.remoteAddress ?? "";
    const turn = this.#throttle.turnFor(client);
    if (turn === "refused") return { status: 429, error: "There were too many failed logins. Try again shortly." };
    if (turn !== "now") await turn;
    if (isSecret(offered, auth.secret)) return undefined;
    this.#throttle.failed(client);
    return refusal;
  }

  #isOwnName(bracketed: string): boolean {
    const name = unbracketed(bracketed);
    const { host } = this.listener;
    const isListed = this.#origins.some((origin) => origin.hostname === bracketed);
    if (isListed || isLoopback(name) || name === host.toLowerCase()) return true;
    // Beyond loopback the gateway may be behind NAT, and an address cannot be rebound as a name can.
    return !isLoopback(host) && (isIP(name) !== 0 || name.replace(/\.local$/, "") === hostname().toLowerCase());
  }
}
