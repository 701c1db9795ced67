import { ChannelError } from "../contract.ts";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

/** Checks an address that a credential will be sent to. `source` says where it came from. */
export function encryptedUrl(address: string, source: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^(?:https|wss):$/.test(url.protocol)) return url;
  if (url && /^(?:http|ws):$/.test(url.protocol) && LOOPBACK.test(url.hostname)) return url;
  throw new ChannelError("permanent", `${source} must be a URL with TLS, unless it is on loopback`);
}
