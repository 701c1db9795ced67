import { z } from "zod";
import type { SessionChoice } from "../../../visualizations/chat/protocol.ts";
import type { Gateway } from "../../gateway.ts";
import { chosenAgent, locateSession, NoSuchSessionError } from "../../operator/sessions.ts";
import { mainSessionKey } from "../../routing/session-key.ts";

export const sessionChoice = z.object({ agentId: z.string().optional(), sessionKey: z.string().optional() });

/** A main session may not exist yet. Any other has to. */
export function chosenSession({ config, stores }: Gateway, choice: SessionChoice): { agentId: string; key: string } {
  const { sessionKey } = choice;
  if (sessionKey === undefined) {
    const agentId = chosenAgent(config, choice.agentId);
    return { agentId, key: mainSessionKey(config, agentId) };
  }
  const { agentId, key } = locateSession(stores.stateDir, sessionKey);
  if (key === mainSessionKey(config, agentId) || stores.agent(agentId).sessions.get(key)) return { agentId, key };
  throw new NoSuchSessionError(sessionKey);
}
