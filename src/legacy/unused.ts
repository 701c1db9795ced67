import { ModelChoices } from "../agent/model-choices.ts";
import { ModelCatalog } from "../agent/models/catalog.ts";
import { systemClock } from "../clock.ts";
import type { SharedOptions } from "./shared/context.ts";
import { readingsOfKey } from "../routing/parse-key.ts";
import { routeTo } from "../routing/route.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import type { Found } from "./session.ts";

type Setting = Pick<SharedOptions, "config" | "registry" | "env">;

/** OpenClaw keeps apart a thread in a direct chat, and the direct chats of a second Telegram account that is not bound. */
function ofRoute({ config, registry }: Setting, { key, agentId, origin }: Found): string[] {
  const isInMain = key.startsWith(`${mainSessionKey(config, agentId)}:thread:`);
  const reading = readingsOfKey(key).find(({ kind }) => kind === "direct");
  if (origin?.peer.kind !== "direct" || !(isInMain || reading)) return [];
  const { sessionKey } = routeTo(config, registry.traits(origin.channel), origin, agentId);
  if (sessionKey === key) return [];
  const scope = reading?.accountId ? "per-account-channel-peer" : reading?.channel ? "per-channel-peer" : "per-peer";
  const way =
    isInMain || reading?.peer.includes(":thread:")
      ? "A thread in a direct chat has no session of its own here"
      : `To carry it on, set dmScope to "${scope}", under session or in a binding for that account`;
  return [`its chat's next message goes to ${sessionKey}, which lacks this history. ${way}`];
}

function ofModel({ config, env }: Setting, { agentId, overrides: { model } }: Found): string[] {
  if (model === undefined) return [];
  const choices = new ModelChoices(config, new ModelCatalog(config, env, systemClock), agentId);
  const obstacle = choices.obstacleTo(model);
  // Before its key has been copied no model can be used, and that is told elsewhere.
  const canAnswer = choices.chain(undefined).some(({ unusable }) => unusable === undefined);
  return obstacle && canAnswer ? [`the agent's own model answers in place of ${model}. ${obstacle.problem}`] : [];
}

/** What is imported of a session, but does not take effect under this config. */
export const unusedParts = (setting: Setting, session: Found): string[] => [
  ...ofRoute(setting, session),
  ...ofModel(setting, session),
];
