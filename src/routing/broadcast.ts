import { PLATFORMS } from "../../channels/registry.ts";
import type { InboundMessage } from "../../machines/message.ts";
import type { Config } from "../config/schema.ts";
import { own } from "../config/setting.ts";

/** The agents that all answer in one conversation. */
export interface BroadcastTeam {
  /** In the order that `sequential` runs them. */
  agents: string[];
  /** A message that names some of the agents goes only to those. */
  mentionGating: boolean;
  /** Each agent hears its own name and labels its answers, except under a bare key, which acts as in OpenClaw. */
  isNamed: boolean;
  strategy: Config["broadcastStrategy"];
  key: string;
}

export function broadcastGroupFor(
  config: Config,
  { channel, peer, formerly }: Pick<InboundMessage, "channel" | "peer" | "formerly">,
): BroadcastTeam | undefined {
  const usesFormerId = formerly && own(config.broadcast, `${channel}:${peer.id}`) === undefined;
  const id = usesFormerId ? formerly.peerId : peer.id;
  const qualified = `${channel}:${id}`;
  // Bare keys belong to one platform, since the same phone number on another is a different conversation.
  const isBare = PLATFORMS.get(channel)?.ownsBareBroadcastKeys && own(config.broadcast, qualified) === undefined;
  const name = isBare ? id : qualified;
  const entry = own(config.broadcast, name);
  if (entry === undefined) return undefined;

  const { agents, mentionGating = true } = Array.isArray(entry) ? { agents: entry, mentionGating: !isBare } : entry;
  if (agents.length === 0) return undefined;
  return { agents, mentionGating, isNamed: !isBare, strategy: config.broadcastStrategy, key: `broadcast.${name}` };
}
