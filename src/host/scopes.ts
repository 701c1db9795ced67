import { agentOfSession } from "./session-ref.ts";

// A scope is what one transaction may change: a session, named by its key, or one of the two below.

/** Pairing and transport cursors. */
export const SHARED_SCOPE = "shared";

const OUTBOX = "outbox:";

/** An agent's sends that belong to no session. */
export const outboxScope = (agentId: string): string => OUTBOX + agentId;

export function agentOfScope(scope: string): string {
  return scope.startsWith(OUTBOX) ? scope.slice(OUTBOX.length) : agentOfSession(scope);
}

/** The session key on the scope's rows. */
export function ownerOfScope(scope: string): string | null {
  return scope === SHARED_SCOPE || scope.startsWith(OUTBOX) ? null : scope;
}

export const scopeOfRow = (agentId: string, { sessionKey }: { sessionKey: string | null }): string =>
  sessionKey ?? outboxScope(agentId);
