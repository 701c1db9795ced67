import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { AgentInfo, SessionChoice } from "../../chat/protocol.ts";
import { hrefOf, useAgents } from "../hooks.ts";

const STORAGE_KEY = "chartroom.agent";

/** The agent that the address names, or else the one that this tab last chatted with, or else the default. */
export function useChosenAgent({ agentId, sessionKey }: SessionChoice): AgentInfo | undefined {
  const agents = useAgents();
  const withId = (wanted: string | null): AgentInfo | undefined => agents.find(({ id }) => id === wanted);
  const named = agentId === undefined ? undefined : withId(agentId);
  useLayoutEffect(() => {
    if (named) sessionStorage.setItem(STORAGE_KEY, named.id);
  }, [named]);
  if (agentId !== undefined || sessionKey !== undefined) return named;
  return withId(sessionStorage.getItem(STORAGE_KEY)) ?? agents.find((agent) => agent.default);
}

export function AgentChoice({ agentId }: { agentId: string }): VNode {
  const agents = useAgents();
  const choose = (agent: string): void => {
    // Otherwise Back would lead to an address that names no agent, and so means the new one.
    history.replaceState(history.state, "", hrefOf("chat", { agent: agentId }));
    location.assign(hrefOf("chat", { agent }));
  };
  return (
    <select aria-label="Agent" value={agentId} onChange={(event) => choose(event.currentTarget.value)}>
      {!agents.some(({ id }) => id === agentId) && <option value={agentId}>{agentId} (not in the config)</option>}
      {agents.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  );
}
