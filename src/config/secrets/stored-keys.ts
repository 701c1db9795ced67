import { blockOf, formatPath } from "../key-path.ts";
import type { Reader } from "../reader.ts";
import type { Config } from "../schema.ts";
import { own } from "../setting.ts";
import { profileVariable } from "./imported.ts";

// Both edit a freshly parsed config in place.

/** When OpenClaw stores a listed provider's key, it writes the ID of the stored profile as the `apiKey`. */
export function fillProfileKeys(config: Config, profiles: unknown, { env, findings }: Reader): void {
  for (const [id, provider] of Object.entries(config.models?.providers ?? {})) {
    const profile = provider.apiKey?.trim();
    if (!profile) continue;
    const key = own(env, profileVariable(profile));
    const isListed = Object.hasOwn(blockOf(profiles), profile);
    if (key || isListed) findings.secrets.delete(profile);
    if (key) provider.apiKey = key;
    else if (isListed) {
      const fix = `Copy that with chartroom migrate, or set ${profileVariable(profile)}.`;
      findings.warn(["models", "providers", id, "apiKey"], `is only the name of a key that OpenClaw stores. ${fix}`);
    }
  }
}

/** Until a secret that only OpenClaw can reach is copied, a token that is as hard to guess guards the gateway. */
export function standInForGatewaySecret({ gateway }: Config, { findings }: Reader): void {
  const auth = gateway?.auth;
  if (!gateway || !auth) return;
  const set = (["token", "password"] as const).filter((kind) => auth[kind] !== undefined);
  const path = ["gateway", "auth", auth.mode ?? set.join()];
  if (!findings.unresolved.get(formatPath(path))?.isElsewhere) return;
  gateway.auth = { mode: "token" };
  const effect = "only CHARTROOM_GATEWAY_TOKEN or a generated token lets anyone in";
  const warning = findings.warnings.find((other) => formatPath(other.path) === formatPath(path));
  if (warning) warning.message += `: ${effect}`;
}
