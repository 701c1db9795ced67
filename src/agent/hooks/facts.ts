import type { Turn } from "../turn.ts";
import type { Asker } from "./contract.ts";

/** What every hook is told of a turn. `message` is the newest that its run has taken. */
export function factsOf(turn: Turn, message = turn.message): Asker & { agentId: string; isGuest: boolean } {
  const { agentId, key: sessionKey, origin, isGuest } = turn;
  const { channel, accountId, peer, threadId, sender } = message;
  return {
    id: `${agentId}/${turn.id}`,
    agentId,
    sessionKey,
    origin,
    channel,
    accountId,
    peer,
    threadId,
    sender,
    isGuest,
  };
}
