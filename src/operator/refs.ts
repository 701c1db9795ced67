import { UserError } from "../errors.ts";

/** A message or a send in some agent's store. */
export interface RowRef {
  agentId: string;
  kind: "message" | "send";
  id: number;
}

export const sendRef = (agentId: string, id: number): string => `${agentId}/send/${id}`;

export function parseRef(ref: string): RowRef {
  const [, agentId, send, id] = /^([\w-]+)(\/send)?\/(\d{1,16})$/.exec(ref.trim()) ?? [];
  if (agentId === undefined) throw new UserError(`"${ref}" is not an ID such as main/12 or main/send/7.`);
  return { agentId, kind: send ? "send" : "message", id: Number(id) };
}

export class NoSuchFailureError extends UserError {
  constructor(ref: string) {
    super(`${ref} is not among the failures. \`chartroom failed list\` shows them.`);
  }
}
