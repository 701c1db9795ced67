import { createPrivateKey } from "node:crypto";
import { gaxios, JWT } from "google-auth-library";
import { z } from "zod";
import { type AccountContext, ChannelError } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import { readCredential } from "../shared/credentials.ts";
import { isFinalStatus, rootOf } from "../shared/http.ts";
import type { Route } from "../shared/proxy/rules.ts";
import { type GoogleChatSettings, SERVICE_ACCOUNT } from "./settings.ts";

const SCOPE = "https://www.googleapis.com/auth/chat.bot";
/** It needs an administrator's approval, so it has a token of its own, which no reply depends on. */
export const READING_SCOPE = "https://www.googleapis.com/auth/chat.app.messages.readonly";
const TIMEOUT_MS = 15_000;

const keyFile = z.object({ client_email: z.string(), private_key: z.string() });

/** How Google's library makes its requests: with `authRoot` in the place of Google's host, if that is set. */
export function transportTo(authRoot: string | undefined, { dispatcher }: Route): gaxios.GaxiosOptions {
  return {
    // The route decides, so the library need not read the variables itself.
    noProxy: [/./],
    fetchImplementation(address, init) {
      const url = new URL(address instanceof Request ? address.url : address);
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      return fetch(authRoot === undefined ? url : rootOf(authRoot) + url.pathname, { ...init, signal, dispatcher });
    },
  };
}

/** The account's service account, and its access tokens. The library keeps each until it is about to expire. */
export async function serviceAccountOf(
  account: AccountContext,
  settings: GoogleChatSettings,
  route: Route,
): Promise<{ email: string; token: () => Promise<string>; readingToken: () => Promise<string> }> {
  const { serviceAccount: given } = settings;
  const serviceAccount = typeof given === "object" ? JSON.stringify(given) : given;
  const text = await readCredential({ ...account, settings: { ...settings, serviceAccount } }, SERVICE_ACCOUNT);
  const { client_email: email, private_key: key } = parseKey(text);
  const tokenFor = (scopes: string): (() => Promise<string>) => {
    let client: JWT | undefined;
    return () => {
      client ??= new JWT({ email, key, scopes, transporterOptions: transportTo(settings.authRoot, route) });
      return accessToken(client);
    };
  };
  return { email, token: tokenFor(SCOPE), readingToken: tokenFor(READING_SCOPE) };
}

async function accessToken(client: JWT): Promise<string> {
  try {
    return (await client.getAccessToken()).token ?? "";
  } catch (error) {
    const isRefusal = error instanceof gaxios.GaxiosError && isFinalStatus(error.status ?? 0);
    const problem = `Google gave no access token for ${client.email} (${withCauses(error)})`;
    throw isRefusal
      ? new ChannelError("auth", `${problem}. Check that its key still exists, and this machine's clock`)
      : new ChannelError("transient", problem);
  }
}

/** The parsers' own errors would quote the key. */
function parseKey(text: string): z.output<typeof keyFile> {
  try {
    const parsed = keyFile.parse(JSON.parse(text));
    createPrivateKey(parsed.private_key);
    return parsed;
  } catch {
    const advice = "it must be JSON with client_email and a private_key in PEM";
    throw new ChannelError("auth", `Google Chat's service account key cannot be used: ${advice}`);
  }
}
