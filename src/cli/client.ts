import { listenerSettings } from "../config/listener.ts";
import { loadConfig } from "../config/load.ts";
import { UserError } from "../errors.ts";
import { localUrl, publishedAddress } from "../server/address-file.ts";
import { channels, sourceOf, type StateOptions } from "./state.ts";

export interface GatewayAddress {
  url: string;
  secret: string | undefined;
  /** The gateway made the secret itself, so a link may carry it. */
  isGenerated: boolean;
}

export function authorization({ secret }: GatewayAddress): Record<string, string> {
  // A header holds bytes, one to a character.
  return secret === undefined ? {} : { authorization: `Bearer ${Buffer.from(secret).toString("latin1")}` };
}

export function secretRefused({ url }: GatewayAddress): UserError {
  return new UserError(`The gateway at ${url} refused the secret. Use the same config and state directory as it does.`);
}

export function gatewayAbsent({ url }: GatewayAddress): UserError {
  return new UserError(`No gateway answers at ${url}. Start one with \`chartroom gateway\`.`);
}

/** Where the gateway of a state directory listens, if it is running, and what it asks for. */
export function findGateway(options: StateOptions & { port?: number }): GatewayAddress {
  // The gateway may be running on its last good config, or with channels that only its plugins know.
  const loaded = loadConfig({ ...sourceOf(options), channels, only: "gateway" });
  const { host, port, auth } = listenerSettings(loaded, options.port, { createToken: false });
  const published = options.port === undefined ? publishedAddress(loaded.stateDir) : undefined;
  const login = auth.mode === "none" ? undefined : auth;
  return { url: published ?? localUrl(host, port), secret: login?.secret, isGenerated: login?.generated ?? false };
}
