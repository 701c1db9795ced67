import type { Agent } from "node:http";
import { BlockList, isIP, type Socket } from "node:net";
import type { Environment } from "../../contract.ts";
import { notAProxy, parseProxy, type ProxyAddress, unbracketed } from "./address.ts";
import { isLoopback } from "./loopback.ts";

/** `http` and `https` stand for WebSockets too. `tcp` is any other protocol. */
export type Traffic = "http" | "https" | "tcp";

export interface Target {
  traffic: Traffic;
  host: string;
  port: number;
}

/** Says which proxy leads to a target, if any does. */
export type ProxyRules = (target: Target) => ProxyAddress | undefined;

const spellings = (name: string): string[] => [name.toLowerCase(), name];

/** For each kind of traffic, the first of these that is set decides. */
const VARIABLES: Record<Traffic, string[]> = {
  http: ["HTTP_PROXY", "ALL_PROXY"].flatMap(spellings),
  https: ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].flatMap(spellings),
  tcp: spellings("ALL_PROXY"),
};

export const PROXY_VARIABLES = [...VARIABLES.https, ...spellings("NO_PROXY")];

export function targetOf({ protocol, hostname, port }: URL): Target {
  const isSecure = protocol === "https:" || protocol === "wss:";
  const host = unbracketed(hostname);
  return { traffic: isSecure ? "https" : "http", host, port: Number(port || (isSecure ? 443 : 80)) };
}

/** Whether an address is the given one, or in the given range such as `10.0.0.0/8`. */
function inRange(range: string): ((host: string) => boolean) | undefined {
  const [, address = "", bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const width = isIP(address) === 6 ? 128 : 32;
  if (!isIP(address) || Number(bits) > width) return undefined;
  const familyOf = (ip: string): "ipv4" | "ipv6" => (isIP(ip) === 6 ? "ipv6" : "ipv4");
  const list = new BlockList();
  list.addSubnet(address, Number(bits ?? width), familyOf(address));
  return (host) => isIP(host) !== 0 && list.check(host, familyOf(host));
}

/** One entry of `NO_PROXY`. */
function exemption(entry: string): (target: Target) => boolean {
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const domain = name.toLowerCase().replace(/^\*?\.|\.$/g, "");
  const inDomain = (host: string): boolean => name === "*" || `.${host}`.endsWith(`.${domain}`);
  const covers = inRange(unbracketed(name)) ?? inDomain;
  return ({ host, port }) => covers(host.toLowerCase().replace(/\.$/, "")) && Number(onlyPort ?? port) === port;
}

/** The rules of the usual variables, or undefined if they name no proxy. Throws if one cannot be read. */
export function rulesFromEnvironment(env: Environment): ProxyRules | undefined {
  const firstSet = (names: string[]): string | undefined => names.find((name) => env[name]?.trim());
  const read = (traffic: Traffic): ProxyAddress | undefined => {
    const name = firstSet(VARIABLES[traffic]);
    const proxy = name === undefined ? undefined : parseProxy(env[name] ?? "");
    if (name !== undefined && !proxy) throw new Error(notAProxy(name));
    return proxy;
  };
  const proxies = { https: read("https"), http: read("http"), tcp: read("tcp") };
  if (!Object.values(proxies).some(Boolean)) return undefined;
  const entries = env[firstSet(spellings("NO_PROXY")) ?? "NO_PROXY"]?.match(/[^\s,]+/g) ?? [];
  const exemptions = entries.map(exemption);
  return (target) =>
    isLoopback(target.host) || exemptions.some((exempts) => exempts(target)) ? undefined : proxies[target.traffic];
}

/** The rules of an account's own proxy, to which `NO_PROXY` does not apply. */
export function rulesFor(proxy: ProxyAddress): ProxyRules {
  return ({ host }) => (isLoopback(host) ? undefined : proxy);
}

/** How connections leave this machine, in the form that each kind of client takes. With no proxy it is empty. */
export interface Route {
  proxyFor?: ProxyRules;
  /** For `node:http` and `ws`. */
  agent?: Agent;
  /** For `fetch`. */
  dispatcher?: RequestInit["dispatcher"];
  /** A socket to the target through its proxy, or undefined if it has none. */
  tunnel?(target: Target): Promise<Socket> | undefined;
  /** For a library that calls the global `fetch` and takes no dispatcher. */
  during?<T>(work: () => Promise<T>): Promise<T>;
}
