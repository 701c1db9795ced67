import type { Session } from "../../storage/agent/sessions.ts";
import { storedAgentIds } from "../../storage/agent/store.ts";
import { agentIdFor, agentIds, defaultAgentId } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Stores } from "../decisions/stores.ts";
import { UserError } from "../errors.ts";
import { reset } from "../inbound/session-control.ts";
import { agentIdOfKey, canonicalKey } from "../routing/parse-key.ts";

export class NoSuchSessionError extends UserError {
  constructor(key: string) {
    super(`There is no session "${key}". \`chartroom sessions list\` shows their keys.`);
  }
}

/** A session without the bookkeeping that only the store needs. */
export type SessionSummary = Omit<Session, "windowStart" | "summaryId" | "windowTurns">;

export function summaryOf(session: Session): SessionSummary {
  const { windowStart: _start, summaryId: _id, windowTurns: _turns, ...summary } = session;
  return summary;
}

/** Each agent's database has its own row IDs, so an operator's name for a row says whose it is. */
export const messageRef = (agentId: string, id: number): string => `${agentId}/${id}`;

export function mostRecent(sessions: readonly Session[], limit: number): SessionSummary[] {
  return sessions
    .toSorted((a, b) => b.lastInteractionAt - a.lastInteractionAt)
    .slice(0, limit)
    .map(summaryOf);
}

/** The agent that an operator named, or the default one. */
export function chosenAgent(config: Config, typed: string | undefined): string {
  const agentId = typed === undefined ? defaultAgentId(config) : agentIdFor(config, typed);
  if (agentIds(config).includes(agentId)) return agentId;
  throw new UserError(`There is no agent "${typed}". The agents are: ${agentIds(config).join(", ")}.`);
}

/** The session that a typed key names, and the agent whose store to look in. It never names a store that is not there. */
export function locateSession(stateDir: string, typed: string): { agentId: string; key: string } {
  const key = canonicalKey(typed.trim());
  const agentId = agentIdOfKey(key);
  if (agentId === undefined || !storedAgentIds(stateDir).includes(agentId)) throw new NoSuchSessionError(typed);
  return { agentId, key };
}

export async function resetByKey(ports: { stores: Stores; writer: Writer }, typed: string): Promise<{ key: string }> {
  const { key } = locateSession(ports.stores.stateDir, typed);
  if (!(await ports.writer.request(key, reset, { reason: "an operator reset it" })))
    throw new NoSuchSessionError(typed);
  return { key };
}
