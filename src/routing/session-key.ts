import type { ChannelTraits } from "../../channels/traits.ts";
import { dmScopesInUse } from "../config/dm-scopes.ts";
import { DEFAULT_ACCOUNT } from "../config/ids.ts";
import type { Config, DmScope } from "../config/schema.ts";
import { foldId, isLinkedName, linkedName } from "./identity-links.ts";
import { type RouteSubject, threadOf } from "./subject.ts";

// Keys are stored, so their spelling can never change. An ID is altered only where it could pass for something else.

/** Goes before text that is not the keyword or linked name that it looks like. No escaped ID contains it. */
const LITERAL = "%_";
const KEYWORDS = /(?<=^|:)(?=(?:direct|dm|thread|topic)(?::|$))/gi;

/** One person's direct chat with one account. */
export interface DirectChat {
  channel: string;
  accountId: string;
  peerId: string;
}

export function escapeId(id: string): string {
  return id.replace(/[%\p{Cc}]/gu, (character) => `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export function unescapeId(text: string): string {
  return text.replace(/%([0-9a-f]{2})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** A name that fills exactly one place between colons. */
function segment(name: string): string {
  return escapeId(foldId(name)).replaceAll(":", "%3a");
}

function channelSegment(channel: string): string {
  return segment(channel).replace(KEYWORDS, LITERAL);
}

export function mainSessionKey(config: Config, agentId: string): string {
  return `agent:${agentId}:${segment(config.session?.mainKey ?? "") || "main"}`;
}

function sessionPeer(config: Config, { channel, peerId }: DirectChat): string {
  const name = linkedName(config, channel, peerId);
  if (name !== undefined) return escapeId(name);
  return (isLinkedName(config, peerId) ? LITERAL : "") + escapeId(foldId(peerId));
}

export function directKey(config: Config, agentId: string, scope: DmScope, chat: DirectChat): string {
  if (scope === "main") return mainSessionKey(config, agentId);
  const peer = sessionPeer(config, chat);
  if (scope === "per-peer") return `agent:${agentId}:direct:${peer}`;

  const channelKey = `agent:${agentId}:${channelSegment(chat.channel)}`;
  if (scope === "per-account-channel-peer") return `${channelKey}:${segment(chat.accountId)}:direct:${peer}`;
  // With both scopes in use, the peer `direct:bo` would get the key of `bo` on an account named `direct`.
  const mixed = dmScopesInUse(config).has("per-account-channel-peer");
  return `${channelKey}:direct:${mixed ? peer.replace(/^direct:/, "direct%3a") : peer}`;
}

export function roomKey(traits: ChannelTraits, agentId: string, subject: RouteSubject): string {
  const { channel, accountId, peer } = subject;
  const spell = (id: string): string => escapeId(traits.caseSensitiveRooms ? id.trim() : foldId(id));
  const key = `agent:${agentId}:${channelSegment(channel)}:${peer.kind}:${spell(peer.id).replace(KEYWORDS, LITERAL)}`;

  const thread = threadOf(traits, subject);
  if (thread !== undefined) return `${key}:${traits.threads}:${spell(thread)}`;
  const ownRooms = traits.roomsPerAccount && traits.threads === "none" && accountId !== DEFAULT_ACCOUNT;
  return ownRooms ? `${key}:thread:${segment(`${channel}-account-${accountId}`)}` : key;
}
