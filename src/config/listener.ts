import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { dirname, join } from "node:path";
import { messageOf, UsageError, UserError } from "../errors.ts";
import type { LoadedConfig } from "./load.ts";
import { findMiswritten } from "./miswritten.ts";
import { readTextFile } from "./text-file.ts";
import { substitute } from "./variables.ts";

export type ListenerAuth =
  | { mode: "none" }
  /** `generated` means that the secret is the gateway's own token, made on this start or an earlier one. */
  | { mode: "token" | "password"; secret: string; generated: boolean };

export interface ListenerSettings {
  host: string;
  port: number;
  auth: ListenerAuth;
}

type Loaded = Pick<LoadedConfig, "config" | "env" | "stateDir"> & Partial<Pick<LoadedConfig, "unresolved">>;

const DEFAULT_PORT = 18789;
const VARIABLES = { token: "CHARTROOM_GATEWAY_TOKEN", password: "CHARTROOM_GATEWAY_PASSWORD" };

export function isLoopback(host: string): boolean {
  if (isIP(host) === 0) return host.toLowerCase() === "localhost";
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return loopback.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
}

function checkedPort(text: string, source: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new UsageError(`${source} must be a whole number from 0 to 65535.`);
}

function portOf({ config, env }: Loaded, flag: number | undefined): number {
  if (flag !== undefined) return checkedPort(String(flag), "--port");
  const variable = env.CHARTROOM_GATEWAY_PORT?.trim();
  return variable ? checkedPort(variable, "CHARTROOM_GATEWAY_PORT") : (config.gateway?.port ?? DEFAULT_PORT);
}

function hostOf({ config }: Loaded): string {
  const { bind, customBindHost = "" } = config.gateway ?? {};
  if (bind !== "custom") return bind === "lan" ? "0.0.0.0" : "127.0.0.1";
  if (customBindHost.trim() === "")
    throw new UsageError('gateway.bind is "custom", so gateway.customBindHost must be set.');
  return customBindHost.trim();
}

/** Unset if it is not configured. Empty if it is, but has no usable value. */
function configuredSecret({ config, env }: Loaded, kind: "token" | "password"): string | undefined {
  const inFile = config.gateway?.auth?.[kind];
  if (inFile !== undefined) return inFile.trim();
  const variable = env[VARIABLES[kind]]?.trim();
  if (!variable) return undefined;
  // Nothing expands `${NAME}` in a variable's value, and the bare reference would be easy to guess.
  return substitute(variable, {}).missing.length > 0 || findMiswritten(variable, true)?.isPlain ? "" : variable;
}

function authOf(loaded: Loaded, ownToken: () => string): ListenerAuth {
  const secrets = { token: configuredSecret(loaded, "token"), password: configuredSecret(loaded, "password") };
  const chosen = loaded.config.gateway?.auth?.mode;
  if (chosen === undefined && secrets.token !== undefined && secrets.password !== undefined) {
    throw new UsageError(
      'Both a gateway token and a password are set: set gateway.auth.mode to "token" or "password".',
    );
  }
  const mode = chosen ?? (secrets.password === undefined ? "token" : "password");
  if (mode === "none") return { mode };
  const secret = secrets[mode];
  if (secret) return { mode, secret, generated: false };
  if (secret === undefined && mode === "token") return { mode, secret: ownToken(), generated: true };
  const source = loaded.config.gateway?.auth?.[mode] === undefined ? VARIABLES[mode] : `gateway.auth.${mode}`;
  const cause = loaded.unresolved?.[source];
  if (cause) throw new UsageError(`${source}: ${cause}, so the gateway has no ${mode} and does not start.`);
  throw new UsageError(
    secret === undefined
      ? `gateway.auth.mode is "password", so gateway.auth.password or ${source} must be set.`
      : `${source} is empty or refers to a variable that has no value, so it cannot serve as the gateway's ${mode}.`,
  );
}

function settingsOf(loaded: Loaded, portFlag: number | undefined, ownToken: () => string): ListenerSettings {
  const host = hostOf(loaded);
  const port = portOf(loaded, portFlag);
  const auth = authOf(loaded, ownToken);
  if (auth.mode === "none" && !isLoopback(host)) {
    throw new UsageError(`gateway.auth.mode is "none", which is allowed only on loopback, not on ${host}.`);
  }
  return { host, port, auth };
}

/** Where the gateway listens and how it authenticates. Clients pass `createToken: false`, and so write nothing. */
export function listenerSettings(loaded: Loaded, portFlag?: number, { createToken = true } = {}): ListenerSettings {
  return settingsOf(loaded, portFlag, () => storedToken(loaded.stateDir, createToken));
}

/** Why the gateway would refuse to listen, if it would. It needs no stored token, and makes none. */
export function listenerProblem(loaded: Loaded): string | undefined {
  try {
    settingsOf(loaded, undefined, () => "");
    return undefined;
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}

/** Whether a secret also opens the console and the API. */
export function isGatewaySecret(loaded: Loaded, secret: string): boolean {
  try {
    const { auth } = listenerSettings(loaded, 0, { createToken: false });
    return auth.mode !== "none" && auth.secret === secret;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

function createTokenFile(file: string): void {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flag: "wx", flush: true });
    // Unlike a rename, a link cannot replace the token of a gateway that started at the same moment.
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw new UserError(`Cannot store a gateway token in ${file}: ${messageOf(error)}`);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

/** The token that the gateway makes for itself when none is configured. */
function storedToken(stateDir: string, create: boolean): string {
  const file = join(stateDir, "gateway.token");
  if (!existsSync(file)) {
    if (!create) {
      throw new UserError(`There is no gateway token in ${file}: start the gateway, or set CHARTROOM_GATEWAY_TOKEN.`);
    }
    createTokenFile(file);
  }
  const token = readTextFile(file).trim();
  if (token === "") throw new UserError(`${file} is empty: delete it, and the gateway makes a new token.`);
  return token;
}
