import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { Agent, buildConnector, fetch } from "undici";
import { UserError } from "../../errors.ts";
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
    const contentType = response.headers.get("content-type")?.split(";")[0]?.trim().toLowerCase();
    return { bytes: await readMedia(response.body), url: new URL(response.url), contentType };
  } catch (error) {
    // Whatever went wrong, fetch itself says only "fetch failed".
    throw error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
  } finally {
    await dispatcher.destroy();
  }
}

/** Checks the very addresses that each connection uses, so neither a redirect nor a second DNS answer slips by. */
function guardedConnector(mayConnect: AddressCheck): buildConnector.connector {
  const refusal = (host: string): Error => new UserError(`${host} is not a public address`);
  const guardedLookup: LookupFunction = (host, options, callback) => {
    lookup(host, options, (error, found, family) => {
      if (error) return callback(error, found, family);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      return callback(addresses.every((address) => mayConnect(address)) ? null : refusal(host), found, family);
    });
  };
  const connect = buildConnector({ lookup: guardedLookup });
  return (options, callback) => {
    // A literal address is never looked up.
    if (isIP(options.hostname) && !mayConnect(options.hostname)) callback(refusal(options.hostname), null);
    else connect(options, callback);
  };
}
