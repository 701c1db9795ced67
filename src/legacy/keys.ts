import type { ChannelRegistry } from "../../channels/registry.ts";
import { agentIds } from "../config/agents.ts";
import { DEFAULT_ACCOUNT, DEFAULT_AGENT, normaliseAgentId } from "../config/ids.ts";
import type { Config } from "../config/schema.ts";
import { foldId } from "../routing/identity-links.ts";
import { agentIdOfKey, canonicalKey, restOfKey } from "../routing/parse-key.ts";
import { escapeId, mainSessionKey, roomKey } from "../routing/session-key.ts";
import type { LegacyRow } from "./row.ts";

const ROOM = /^(?:(?<channel>[^:]+):)?(?<kind>group|channel):(?<id>.+?)(?<thread>:(?:thread|topic):.+)?$/is;

/** What OpenClaw calls the main session under `session.scope: "global"`. */
const GLOBAL = "global";

export interface Placement {
  agentId: string;
  key: string;
  room?: { channel: string; peer: { kind: "group" | "channel"; id: string } };
}

export function channelOf({ deliveryContext, lastChannel, origin }: LegacyRow): string | undefined {
  return (deliveryContext?.channel ?? lastChannel ?? origin?.provider ?? origin?.surface)?.toLowerCase();
}

/** Older keys are all lowercase, but the row still has the ID as the platform spells it. */
function asSpelt(id: string, { groupId, deliveryContext, lastTo, origin }: LegacyRow): string {
  const spellings = [groupId, deliveryContext?.to, lastTo, origin?.to, origin?.from].map((text) =>
    text?.slice(-id.length),
  );
  return spellings.find((text) => text !== id.toLowerCase() && text?.toLowerCase() === id) ?? id;
}

/** The key that routing gives to the conversation which OpenClaw kept under `written`. */
export function placeKey(
  config: Config,
  channels: ChannelRegistry,
  owner: string,
  written: string,
  row: LegacyRow,
): Placement {
  const rest = restOfKey(written.trim());
  const named = normaliseAgentId(agentIdOfKey(written.trim()) ?? owner);
  if ([DEFAULT_AGENT, GLOBAL, foldId(config.session?.mainKey ?? "")].includes(foldId(rest))) {
    // OpenClaw used to write `agent:main:main` whatever the agent was called.
    const agentId = named === DEFAULT_AGENT && !agentIds(config).includes(named) ? owner : named;
    return { agentId, key: mainSessionKey(config, agentId) };
  }

  const { channel: prefix = channelOf(row), kind, id, thread = "" } = ROOM.exec(rest)?.groups ?? {};
  if (prefix === undefined || id === undefined || /^(?:direct|dm)$/i.test(prefix))
    return { agentId: named, key: canonicalKey(`agent:${named}:${escapeId(foldId(rest))}`) };

  const channel = foldId(prefix);
  const traits = channels.traits(channel);
  // To OpenClaw a Discord thread is a channel of its own. Only a row that names its parent can be moved under that.
  const parent =
    channel === "discord" && !thread ? /:discord:channel:(\d+)$/.exec(row.parentSessionKey ?? "")?.[1] : undefined;
  const peer = { kind: foldId(kind ?? "") === "group" ? "group" : "channel", id: parent ?? asSpelt(id, row) } as const;
  const suffix = parent === undefined ? thread : `:thread:${id}`;
  const base = roomKey(traits, named, { channel, accountId: DEFAULT_ACCOUNT, peer });
  const key = base + escapeId(traits.caseSensitiveRooms ? suffix : foldId(suffix));
  return { agentId: named, key, room: { channel, peer } };
}
