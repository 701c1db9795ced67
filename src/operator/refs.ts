import { UserError } from "../errors.ts";

// Each agent's database has its own row IDs, so an operator's name for a row says whose it is.

export const messageRef = (agentId: string, id: number): string => `${agentId}/${id}`;
export const sendRef = (agentId: string, id: number): string => `${agentId}/send/${id}`;

export function parseRef(ref: string): { agentId: string; kind: "message" | "send"; id: number } {
  const [, agentId, send, id] = /^([\w-]+)(\/send)?\/(\d{1,16})$/.exec(ref.trim()) ?? [];
  if (agentId === undefined) throw new UserError(`"${ref}" is not an ID such as main/12 or main/send/7.`);
  return { agentId, kind: send ? "send" : "message", id: Number(id) };
}
