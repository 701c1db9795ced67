import { z } from "zod";
import type { AgentStore } from "../../../storage/agent/store.ts";
import type { SessionChoice } from "../../../visualizations/chat/protocol.ts";
import type { Gateway } from "../../gateway.ts";
import { chosenAgent, locateSession, NoSuchSessionError } from "../../operator/sessions.ts";
import { mainSessionKey } from "../../routing/session-key.ts";

export const sessionChoice = z.object({ agentId: z.string().optional(), sessionKey: z.string().optional() });

/** Calls `use` once the stores have the chosen session. A main session may not exist yet. Any other has to. */
export function withSession<T>(
  { config, stores, host }: Gateway,
  { sessionKey, agentId: typedAgent }: SessionChoice,
  use: (store: AgentStore, key: string) => T,
): T | Promise<Awaited<T>> {
  const { key } =
    sessionKey === undefined
      ? { key: mainSessionKey(config, chosenAgent(config, typedAgent)) }
      : locateSession(stores.stateDir, sessionKey);
  return host.reader.read([key], () => {
    const store = stores.ofSession(key);
    if (key === mainSessionKey(config, store.agentId) || store.sessions.get(key)) return use(store, key);
    throw new NoSuchSessionError(sessionKey ?? key);
  });
}
