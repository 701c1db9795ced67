import { agentIdOfKey } from "../routing/parse-key.ts";

/** The agent whose store holds a session. */
export function agentOfSession(key: string): string {
  const agentId = agentIdOfKey(key);
  if (agentId === undefined) throw new Error(`${key} is not a session key`);
  return agentId;
}
