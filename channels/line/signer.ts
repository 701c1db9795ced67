import { createHmac } from "node:crypto";

/** Gives 128 bits in hex that only this account can make, on any of its gateways and after a restart. */
export type Signer = (...parts: string[]) => string;

export function createSigner(channelSecret: string): Signer {
  // LINE signs its requests with the secret itself, so nothing signed here can pass for one.
  const key = createHmac("sha256", "chartroom").update(channelSecret).digest();
  return (...parts) => createHmac("sha256", key).update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}
