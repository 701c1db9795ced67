import { createAtom } from "@xstate/store";
import { BEARER_PREFIX, PROTOCOL } from "../chat/protocol.ts";

const SECRET_KEY = "chartroom.secret";
/** When any tab last logged out. All tabs share one such note, and each keeps its own copy from when it logged in. */
const LOGOUT_KEY = "chartroom.logout";
/** A gateway that is slowing down guessers holds a login for up to 10 seconds. */
const JUDGING_MS = 15_000;

export interface Access {
  /** `unknown` lasts until the gateway has answered once. */
  status: "unknown" | "granted" | "denied";
  problem?: string;
}

export const access = createAtom<Access>({ status: "unknown" });
const logOutListeners: (() => void)[] = [];

const lastLogOut = (): string => localStorage.getItem(LOGOUT_KEY) ?? "";
const missedLogOut = (): boolean => (sessionStorage.getItem(LOGOUT_KEY) ?? "") !== lastLogOut();

// A tab that the browser had put to sleep heard nothing.
if (missedLogOut()) clearTab();
let secret = sessionStorage.getItem(SECRET_KEY) ?? "";

// The second is for a page that Back brings out of the browser's cache.
for (const type of ["storage", "pageshow"]) addEventListener(type, () => missedLogOut() && leave());

/** Headers and `btoa` take bytes, one to a character. */
const asBytes = (text: string): string => String.fromCharCode(...new TextEncoder().encode(text));
const bearing = (offered: string): HeadersInit => ({ authorization: `Bearer ${asBytes(offered)}` });

export const fetchWithSecret = (path: string): Promise<Response> => fetch(path, { headers: bearing(secret) });

/** A browser never says why a WebSocket was refused, so the secret is tried over HTTP. */
async function judge(offered: string): Promise<Access | undefined> {
  const request = { headers: bearing(offered), signal: AbortSignal.timeout(JUDGING_MS) };
  const response = await fetch("api/status", request).catch(() => undefined);
  if (response?.ok) return { status: "granted" };
  if (response?.status === 401) return { status: "denied", problem: offered ? "That was not accepted." : undefined };
  if (response?.status !== 403 && response?.status !== 429) return undefined;
  return { status: "denied", problem: ((await response.json()) as { error: string }).error };
}

/** A tab that shows the login form has no secret, so that a reload does not get past it. */
function deny(problem?: string): void {
  secret = "";
  sessionStorage.removeItem(SECRET_KEY);
  access.set({ status: "denied", problem });
}

export async function logIn(offered: string): Promise<void> {
  const before = lastLogOut();
  const verdict = await judge(offered);
  if (lastLogOut() !== before) return;
  if (verdict?.status !== "granted") return deny(verdict ? verdict.problem : "The gateway does not answer.");
  sessionStorage.setItem(SECRET_KEY, (secret = offered));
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
  const checked = access.get();
  if (checked.status !== "granted" || (await judge(secret))?.status !== "denied") return;
  if (access.get() === checked) deny("The gateway no longer accepts your login.");
}

function clearTab(): void {
  sessionStorage.clear();
  sessionStorage.setItem(LOGOUT_KEY, lastLogOut());
}

/** It does not reload the page, which would need the gateway. */
function leave(): void {
  for (const listener of logOutListeners) listener();
  clearTab();
  deny();
}

/** Logs out every tab of this browser that has the gateway open at this address. */
export function logOut(): void {
  localStorage.setItem(LOGOUT_KEY, String(Date.now()));
  leave();
}

/** For what is kept through a second login, but is not for the next person. */
export function onLogOut(listener: () => void): void {
  logOutListeners.push(listener);
}

export const hasSecret = (): boolean => secret !== "";

export function openSocket(path = "ws"): WebSocket {
  const encoded = btoa(asBytes(secret)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"), [PROTOCOL, BEARER_PREFIX + encoded]);
}
