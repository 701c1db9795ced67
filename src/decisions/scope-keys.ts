import { agentIdOfKey } from "../routing/parse-key.ts";

// A scope is what one decision may change: a session, named by its key, or one of the two below.

/** Pairing and transport cursors. */
export const SHARED_SCOPE = "shared";

const OUTBOX = "outbox:";

/** An agent's sends that belong to no session. */
export const outboxScope = (agentId: string): string => OUTBOX + agentId;

/** The agent whose store holds a scope. */
export function agentOfScope(scope: string): string {
  const agentId = scope.startsWith(OUTBOX) ? scope.slice(OUTBOX.length) : agentIdOfKey(scope);
  if (agentId === undefined) throw new Error(`${scope} is not a session key`);
  return agentId;
}

/** The session key on the scope's rows. */
export function ownerOfScope(scope: string): string | null {
  return scope === SHARED_SCOPE || scope.startsWith(OUTBOX) ? null : scope;
}

export const scopeOfRow = (agentId: string, { sessionKey }: { sessionKey: string | null }): string =>
  sessionKey ?? outboxScope(agentId);
