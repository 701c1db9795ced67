import { agentIdOfKey } from "../routing/parse-key.ts";

// A scope is what one decision may change: a session, named by its key, or one of those below.

/** Pairing and blocks. */
export const SHARED_SCOPE = "shared";

const ACCOUNT = "account:";
const OUTBOX = "outbox:";
const USAGE = "usage:";
const JOBS = "jobs:";

/** The cursor of a channel account, which is given by its `accountKey`. */
export const accountScope = (account: string): string => ACCOUNT + account;

export const accountOfScope = (scope: string): string | undefined =>
  scope.startsWith(ACCOUNT) ? scope.slice(ACCOUNT.length) : undefined;

/** Whether its rows are in the shared store, and not in an agent's. */
export const isShared = (scope: string): boolean => scope === SHARED_SCOPE || scope.startsWith(ACCOUNT);

/** An agent's sends that belong to no session. */
export const outboxScope = (agentId: string): string => OUTBOX + agentId;

/** What an agent's model calls used on one day, in all shards. It can be read and followed, but not written. */
export const usageOfDay = (agentId: string, day: string): string => `${USAGE}${agentId}:${day}`;

/** A cluster has a shard in each partition, so that a call is stored with its session. A gateway on its own has one. */
export const usageScope = (ofDay: string, shard: number): string => `${ofDay}:${shard}`;

export function usageOfScope(scope: string): { day: string; shard?: number } | undefined {
  const [, , day, shard] = scope.startsWith(USAGE) ? scope.split(":") : [];
  return day === undefined ? undefined : { day, shard: shard === undefined ? undefined : Number(shard) };
}

/** An agent's jobs, in all shards. They can be read as one, but each is written by a decision of its session. */
export const jobsOfAgent = (agentId: string): string => JOBS + agentId;

/** A cluster keeps the jobs of a partition together, so that its holder finds what is due without reading sessions. */
export const jobsScope = (ofAgent: string, shard: number): string => `${ofAgent}:${shard}`;

export function jobsOfScope(scope: string): { shard?: number } | undefined {
  if (!scope.startsWith(JOBS)) return undefined;
  const [, , shard] = scope.split(":");
  return { shard: shard === undefined ? undefined : Number(shard) };
}

const isAgentsOwn = (scope: string): boolean => [OUTBOX, USAGE, JOBS].some((start) => scope.startsWith(start));

/** The agent whose store holds a scope. */
export function agentOfScope(scope: string): string {
  const agentId = isAgentsOwn(scope) ? scope.split(":")[1] : agentIdOfKey(scope);
  if (agentId === undefined) throw new Error(`${scope} is not a session key`);
  return agentId;
}

/** The session key on the scope's rows. */
export function ownerOfScope(scope: string): string | null {
  return isShared(scope) || isAgentsOwn(scope) ? null : scope;
}

export const scopeOfRow = (agentId: string, { sessionKey }: { sessionKey: string | null }): string =>
  sessionKey ?? outboxScope(agentId);
