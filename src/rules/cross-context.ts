import type { Reason } from "../../machines/fate.ts";
import { agentConfig } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";

/** How far from its own conversation a send goes. */
export type Distance = "none" | "thread" | "chat" | "channel";

/** Why a turn may not send that far, if it may not. An agent's setting replaces the global one, field by field. */
export function crossingRefusal(
  config: Config,
  { agentId, isGuest }: { agentId: string; isGuest: boolean },
  distance: Distance,
): Reason | undefined {
  if (distance === "none") return undefined;
  if (isGuest && !config.guests?.messageOtherChats)
    return { reason: "you can send only to this conversation", key: "guests.messageOtherChats" };
  const own = agentConfig(config, agentId).tools?.message;
  const global = config.tools?.message;
  if (distance === "thread" || (own?.allowCrossContextSend ?? global?.allowCrossContextSend)) return undefined;
  const name = distance === "chat" ? "allowWithinProvider" : "allowAcrossProviders";
  if ((own?.crossContext?.[name] ?? global?.crossContext?.[name]) !== false) return undefined;
  const path = own?.crossContext?.[name] === undefined ? "tools" : `agents.entries.${agentId}.tools`;
  return {
    reason: `you cannot send to ${distance === "chat" ? "another chat on this channel" : "another channel"}`,
    key: `${path}.message.crossContext.${name}`,
  };
}
