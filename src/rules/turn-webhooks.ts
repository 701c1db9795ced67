import { defaultAgentId } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import { agentNamed, isAllowedKey } from "../config/turn-webhooks.ts";
import { canonicalKey, restOfKey } from "../routing/parse-key.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { FieldError } from "./schedule.ts";

// Which agents and sessions the caller of a webhook may reach.

/** The agent that a caller named, or the default one. The errors do not say which others there are. */
export function allowedAgent(config: Config, name: string | undefined): string {
  const agentId = name === undefined ? defaultAgentId(config) : agentNamed(config, name);
  if (agentId === undefined) throw new FieldError("agentId", "there is no such agent");
  const allowed = config.hooks?.allowedAgentIds ?? ["*"];
  if (allowed.some((entry) => entry === "*" || agentNamed(config, entry) === agentId)) return agentId;
  const which = name === undefined ? "the default agent" : "that agent";
  throw new FieldError("agentId", `hooks.allowedAgentIds does not allow ${which}`);
}

/** It is always this agent's, whichever agent the name begins with. */
export function sessionNamed(config: Config, agentId: string, name: string): string {
  const rest = restOfKey(name);
  return rest.toLowerCase() === "main" ? mainSessionKey(config, agentId) : canonicalKey(`agent:${agentId}:${rest}`);
}

/** The session that a caller named. */
export function allowedSession(config: Config, agentId: string, name: string): string {
  const { hooks = {} } = config;
  if (!hooks.allowRequestSessionKey) throw new FieldError("sessionKey", "it needs hooks.allowRequestSessionKey");
  const key = sessionNamed(config, agentId, name);
  if (isAllowedKey(hooks, key, restOfKey(key))) return key;
  throw new FieldError("sessionKey", "it has none of hooks.allowedSessionKeyPrefixes");
}
