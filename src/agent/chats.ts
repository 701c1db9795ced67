import type { Conversation } from "../../channels/contract.ts";
import { PLATFORMS } from "../../channels/registry.ts";
import { accountKey, type Address, type Incoming } from "../../machines/message.ts";
import type { Task } from "../../storage/agent/tasks.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { agentIds } from "../config/agents.ts";
import type { Reader } from "../decisions/decision.ts";
import type { Stores } from "../decisions/stores.ts";
import type { Transmitter } from "../outbound/transmit.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage, routeTo } from "../routing/route.ts";
import { sendPolicy } from "../routing/send-policy.ts";
import { type RouteSubject, WEBCHAT } from "../routing/subject.ts";
import type { Setup } from "./setups.ts";

// A send names an address. These find the chat behind it, and the sessions that whoever answers there would reach.

export interface TargetChat {
  address: Address;
  subject: RouteSubject;
  /** More than one if the chat is a broadcast's. */
  sessionKeys: string[];
  /** The subject is known to be the chat's own, and not a guess from its target. */
  isCertain: boolean;
  /** Why the platform did not say which chat it is. */
  problem?: unknown;
  /** Nor does the target say, so the sessions are probably another chat's. */
  isUnknown?: boolean;
}

export interface ChatPorts {
  stores: Stores;
  reader: Reader;
  transmitter: Pick<Transmitter, "locate">;
}

type Routing = Pick<Setup, "config" | "channels">;

function sessionsOf({ config, channels }: Routing, subject: RouteSubject, sessionKey?: string): string[] {
  // WebChat is not routed: each session has its own.
  if (subject.channel === WEBCHAT) return [subject.peer.id];
  const traits = channels.traits(subject.channel);
  const team = broadcastGroupFor(config, subject)?.agents.map((id) => routeTo(config, traits, subject, id).sessionKey);
  return team ?? [sessionKey ?? routeMessage(config, traits, subject).sessionKey];
}

/** A binding can go by a sender's roles, so the room may have its session with any agent. */
async function storedRoom(
  { stores, reader }: ChatPorts,
  routing: Routing,
  subject: RouteSubject,
): Promise<Omit<TargetChat, "address"> | undefined> {
  const { config, channels } = routing;
  const traits = channels.traits(subject.channel);
  const keys = (["group", "channel"] as const).flatMap((kind) => {
    const room = { ...subject, peer: { kind, id: subject.peer.id } };
    const agents = new Set([routeMessage(config, traits, room).agentId, ...agentIds(config)]);
    return [...agents].map((agentId) => routeTo(config, traits, room, agentId).sessionKey);
  });
  return reader.read(keys, () => {
    for (const sessionKey of keys) {
      const last = unlessDamaged(() => stores.ofSession(sessionKey).messages.newest({ sessionKey }, 1)[0]?.message);
      if (last?.channel !== subject.channel || last.peer.kind === "direct" || last.peer.id !== subject.peer.id)
        continue;
      const room = { ...subject, peer: last.peer, guildId: last.guildId };
      return { subject: room, sessionKeys: sessionsOf(routing, room, sessionKey), isCertain: true };
    }
    return undefined;
  });
}

/** The platform is asked first. Where neither it nor the target tells, the chat is taken for a direct one. */
export async function chatAt(ports: ChatPorts, routing: Routing, address: Address): Promise<TargetChat> {
  const { channel, accountId, to, threadId } = address;
  const { located, problem }: { located?: Conversation; problem?: unknown } = await ports.transmitter
    .locate(address)
    .then(
      (found) => ({ located: found }),
      (error: unknown) => ({ problem: error }),
    );
  const known = located?.peer ?? routing.channels.get(channel)?.peerOf?.(to);
  const subject = { threadId, ...located, channel, accountId, peer: known ?? { kind: "direct" as const, id: to } };
  const stored = known?.kind === "direct" ? undefined : await storedRoom(ports, routing, subject);
  if (stored) return { address, ...stored };
  // Where rooms are configured by layout, their entries go by a guild or a parent, which no target names.
  const isCertain =
    located !== undefined || known?.kind === "direct" || (known !== undefined && !PLATFORMS.get(channel)?.rooms);
  const isUnknown = problem !== undefined && known === undefined;
  return { address, subject, sessionKeys: sessionsOf(routing, subject), isCertain, problem, isUnknown };
}

/** The conversation of a turn that nobody typed, and that answers to this chat. */
export function conversationAt({ subject, address, isCertain }: TargetChat): Incoming {
  return { ...subject, sender: undefined, to: address.to, ...(!isCertain && { isChatGuessed: true }) };
}

async function isTakenOver(
  { stores, reader }: ChatPorts,
  { address, subject, sessionKeys }: TargetChat,
): Promise<boolean> {
  const ids = [address.to, subject.peer.id, subject.formerly?.peerId];
  const isOfChat = ({ kind, chat }: Task): boolean =>
    kind === "takeover" &&
    accountKey(chat.address) === accountKey(address) &&
    (ids.includes(chat.address.to) || ids.includes(chat.peer.id));
  return reader.read(sessionKeys, () =>
    sessionKeys.some((key) => unlessDamaged(() => stores.ofSession(key).tasks.openOf(key).some(isOfChat))),
  );
}

/** Why a run of the session `from` may not post to a chat, if it may not. Its own policy has been applied already. */
export async function refusalOf(
  ports: ChatPorts,
  { config }: Routing,
  chat: TargetChat,
  from: string,
): Promise<string | undefined> {
  const facts = { channel: chat.address.channel, chatType: chat.subject.peer.kind };
  if (
    chat.sessionKeys.some((sessionKey) => sessionKey !== from && !sendPolicy(config, { sessionKey, ...facts }).allowed)
  )
    return "the send policy denies it";
  return (await isTakenOver(ports, chat)) ? "a person has taken that chat over" : undefined;
}
