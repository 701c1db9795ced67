import { ModelCatalog } from "./agent/models/catalog.ts";
import { outrankedKeyWarnings } from "./agent/models/keys.ts";
import type { Runtime } from "./agent/runtime.ts";
import { servicesOf } from "./agent/speech/services.ts";
import { isGatewaySecret } from "./config/listener.ts";
import type { LoadedConfig } from "./config/load.ts";
import { patternWarnings } from "./inbound/mentions/patterns.ts";
import { bindingWarnings } from "./routing/explain.ts";
import { sharedContextWarnings } from "./routing/shared-context.ts";
import { sharedRoomWarnings } from "./rules/guest-warnings.ts";
import { visibleRepliesWarnings } from "./rules/visible-replies.ts";

const SHARED_TOKEN =
  "hooks.token: is also the gateway's own secret, so whoever may call a webhook can use the console and the API. Give it a value of its own";

/** Everything in a valid config that is unlikely to be what its author meant. */
export function configWarnings(
  { config, env, stateDir, warnings }: Pick<LoadedConfig, "config" | "env" | "stateDir" | "warnings">,
  runtime: Runtime,
  pairedSenders: (channel: string, accountId: string) => string[],
): string[] {
  const token = config.hooks?.token?.trim();
  return [
    ...warnings,
    ...(token && isGatewaySecret({ config, env, stateDir }, token) ? [SHARED_TOKEN] : []),
    ...(runtime instanceof ModelCatalog ? runtime.warnings() : []),
    ...outrankedKeyWarnings(config, env),
    ...servicesOf(config, env).warnings,
    ...patternWarnings(config),
    ...bindingWarnings(config),
    ...visibleRepliesWarnings(config),
    ...sharedContextWarnings(config, pairedSenders),
    ...sharedRoomWarnings(config),
  ];
}
