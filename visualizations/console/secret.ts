import { createAtom } from "@xstate/store";
import { BEARER_PREFIX, PROTOCOL } from "../chat/protocol.ts";

const STORAGE_KEY = "chartroom.secret";

export interface Access {
  /** `unknown` lasts until the gateway has answered once. */
  status: "unknown" | "granted" | "denied";
  problem?: string;
}

export const access = createAtom<Access>({ status: "unknown" });
let secret = sessionStorage.getItem(STORAGE_KEY) ?? "";

/** Headers and `btoa` take bytes, one to a character. */
const asBytes = (text: string): string => String.fromCharCode(...new TextEncoder().encode(text));

/** A browser never says why a WebSocket was refused, so the secret is tried over HTTP. */
async function judge(offered: string): Promise<Access | undefined> {
  const headers = { authorization: `Bearer ${asBytes(offered)}` };
  const response = await fetch("api/status", { headers }).catch(() => undefined);
  if (response?.ok) return { status: "granted" };
  if (response?.status === 401) return { status: "denied", problem: offered ? "That was not accepted." : undefined };
  if (response?.status !== 403 && response?.status !== 429) return undefined;
  return { status: "denied", problem: ((await response.json()) as { error: string }).error };
}

export async function logIn(offered: string): Promise<void> {
  const verdict = (await judge(offered)) ?? { status: "denied", problem: "The gateway does not answer." };
  if (verdict.status === "granted") sessionStorage.setItem(STORAGE_KEY, (secret = offered));
  access.set(verdict);
}

/** Takes the secret from the link, where it does not stay, or else from this tab's memory. */
export function logInFromAddress(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname);
  if (token !== null || access.get().status === "unknown") void logIn(token ?? secret);
}

/** The gateway may have come back with another secret. The old one is then dropped, as trying it counts as guessing. */
export async function recheckSecret(): Promise<void> {
  if (access.get().status !== "granted" || (await judge(secret))?.status !== "denied") return;
  secret = "";
  access.set({ status: "denied", problem: "The gateway no longer accepts your login." });
}

export function logOut(): void {
  sessionStorage.removeItem(STORAGE_KEY);
  location.reload();
}

export const hasSecret = (): boolean => secret !== "";

export function openSocket(path = "ws"): WebSocket {
  const encoded = btoa(asBytes(secret)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"), [PROTOCOL, BEARER_PREFIX + encoded]);
}
