import { lookup } from "node:dns";
import { lookup as lookupAll } from "node:dns/promises";
import { isIP, type LookupFunction, type Socket } from "node:net";
import { Agent, buildConnector, fetch } from "undici";
import { bareType } from "../../../channels/shared/content.ts";
import type { ProxyAddress } from "../../../channels/shared/proxy/address.ts";
import { commonRoute } from "../../../channels/shared/proxy/route.ts";
import { type Target, targetOf } from "../../../channels/shared/proxy/rules.ts";
import { messageOf, UserError } from "../../errors.ts";
import { readMedia } from "./read-media.ts";

export type AddressCheck = (address: string) => boolean;

export interface Download {
  bytes: Buffer;
  /** Where the redirects ended. */
  url: URL;
  contentType: string | undefined;
}

export async function download(url: URL, mayConnect: AddressCheck, signal: AbortSignal): Promise<Download> {
  const dispatcher = new Agent({ connect: guardedConnector(mayConnect) });
  try {
    const response = await fetch(url, { dispatcher, signal, headers: { "user-agent": "chartroom" } });
    if (!response.ok || !response.body) throw new UserError(`the server answered HTTP ${response.status}`);
    const contentType = bareType(response.headers.get("content-type"));
    return { bytes: await readMedia(response.body), url: new URL(response.url), contentType };
  } catch (error) {
    // Whatever went wrong, fetch itself says only "fetch failed".
    throw error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
  } finally {
    await dispatcher.destroy();
  }
}

const refusal = (host: string): Error => new UserError(`${host} is not a public address`);

/** The proxy is given an address that was checked. Given the name, it might look up another. */
async function guardedTunnel(proxy: ProxyAddress, target: Target, mayConnect: AddressCheck): Promise<Socket> {
  const { secured, tunnel } = await import("../../../channels/shared/proxy/tunnel.ts");
  const { host, port, traffic } = target;
  const found = await lookupAll(host, { all: true, order: "ipv4first" }).catch((error: unknown) => {
    throw new UserError(`${host} has to be looked up here to tell whether it is public: ${messageOf(error)}`);
  });
  if (!found.every(({ address }) => mayConnect(address))) throw refusal(host);
  const failures: unknown[] = [];
  for (const { address } of found) {
    const socket = await tunnel(proxy, { host: address, port }).catch((error: unknown) => void failures.push(error));
    if (socket) return traffic === "https" ? secured(socket, host) : socket;
  }
  throw failures[0];
}

/** Checks the very addresses that each connection uses, so neither a redirect nor a second DNS answer slips by. */
function guardedConnector(mayConnect: AddressCheck): buildConnector.connector {
  const guardedLookup: LookupFunction = (host, options, callback) => {
    lookup(host, options, (error, found, family) => {
      if (error) return callback(error, found, family);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      return callback(addresses.every((address) => mayConnect(address)) ? null : refusal(host), found, family);
    });
  };
  const connect = buildConnector({ lookup: guardedLookup });
  return (options, callback) => {
    const target = targetOf(new URL(`${options.protocol}//${options.host}`));
    const proxy = commonRoute().proxyFor?.(target);
    if (proxy) {
      return void guardedTunnel(proxy, target, mayConnect).then(
        (socket) => callback(null, socket),
        (error: Error) => callback(error, null),
      );
    }
    // A literal address is never looked up.
    if (isIP(options.hostname) && !mayConnect(options.hostname)) callback(refusal(options.hostname), null);
    else connect(options, callback);
  };
}
