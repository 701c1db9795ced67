import { ModelCatalog } from "./agent/models/catalog.ts";
import type { Runtime } from "./agent/runtime.ts";
import { servicesOf } from "./agent/speech/services.ts";
import type { ParsedConfig } from "./config/parse.ts";
import { patternWarnings } from "./inbound/mentions/patterns.ts";
import { bindingWarnings } from "./routing/explain.ts";
import { sharedContextWarnings } from "./routing/shared-context.ts";
import { sharedRoomWarnings } from "./rules/guest-warnings.ts";
import { visibleRepliesWarnings } from "./rules/visible-replies.ts";

/** Everything in a valid config that is unlikely to be what its author meant. */
export function configWarnings(
  { config, env, warnings }: Pick<ParsedConfig, "config" | "env" | "warnings">,
  runtime: Runtime,
  pairedSenders: (channel: string, accountId: string) => string[],
): string[] {
  return [
    ...warnings,
    ...(runtime instanceof ModelCatalog ? runtime.warnings() : []),
    ...servicesOf(config, env).warnings,
    ...patternWarnings(config),
    ...bindingWarnings(config),
    ...visibleRepliesWarnings(config),
    ...sharedContextWarnings(config, pairedSenders),
    ...sharedRoomWarnings(config),
  ];
}
