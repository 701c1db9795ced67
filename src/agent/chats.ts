import type { Conversation } from "../../channels/contract.ts";
import { PLATFORMS } from "../../channels/registry.ts";
import { accountKey, type Address } from "../../machines/message.ts";
import type { Task } from "../../storage/agent/tasks.ts";
import { agentIds } from "../config/agents.ts";
import type { Reader } from "../decisions/decision.ts";
import type { Stores } from "../decisions/stores.ts";
import { messageOf } from "../errors.ts";
import type { Transmitter } from "../outbound/transmit.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage, routeTo } from "../routing/route.ts";
import type { RouteSubject } from "../routing/subject.ts";
import type { Setup } from "./setups.ts";

// A send names an address. These find the chat behind it, and the sessions that whoever answers there would reach.

export interface Chat {
  address: Address;
  subject: RouteSubject;
  /** More than one if the chat is a broadcast's. */
  sessionKeys: string[];
  /** The subject is known to be the chat's own, and not a guess from its target. */
  isCertain: boolean;
  /** Why the platform did not say which chat it is. */
  problem?: string;
}

export interface ChatPorts {
  stores: Stores;
  reader: Reader;
  transmitter: Pick<Transmitter, "locate">;
}

type Routing = Pick<Setup, "config" | "channels">;

function sessionsOf({ config, channels }: Routing, subject: RouteSubject, sessionKey?: string): string[] {
  const traits = channels.traits(subject.channel);
  const team = broadcastGroupFor(config, subject)?.agents.map((id) => routeTo(config, traits, subject, id).sessionKey);
  return team ?? [sessionKey ?? routeMessage(config, traits, subject).sessionKey];
}

/** A binding can go by a sender's roles, so the room may have its session with any agent. */
function storedRoom(
  { stores, reader }: ChatPorts,
  routing: Routing,
  subject: RouteSubject,
): Promise<Omit<Chat, "address"> | undefined> | Omit<Chat, "address"> | undefined {
  const { config, channels } = routing;
  const traits = channels.traits(subject.channel);
  const keys = (["group", "channel"] as const).flatMap((kind) => {
    const room = { ...subject, peer: { kind, id: subject.peer.id } };
    const agents = new Set([routeMessage(config, traits, room).agentId, ...agentIds(config)]);
    return [...agents].map((agentId) => routeTo(config, traits, room, agentId).sessionKey);
  });
  return reader.read(keys, () => {
    for (const sessionKey of keys) {
      const last = stores.ofSession(sessionKey).messages.newest({ sessionKey }, 1)[0]?.message;
      if (last?.channel !== subject.channel || last.peer.kind === "direct" || last.peer.id !== subject.peer.id)
        continue;
      const room = { ...subject, peer: last.peer, guildId: last.guildId };
      return { subject: room, sessionKeys: sessionsOf(routing, room, sessionKey), isCertain: true };
    }
    return undefined;
  });
}

/** The platform is asked first. Where neither it nor the target tells, the chat is taken for a direct one. */
export async function chatAt(ports: ChatPorts, routing: Routing, address: Address): Promise<Chat> {
  const { channel, accountId, to, threadId } = address;
  const { located, problem } = await ports.transmitter.locate(address).then(
    (found): { located?: Conversation; problem?: string } => ({ located: found }),
    (error: unknown) => ({ located: undefined, problem: messageOf(error) }),
  );
  const known = located?.peer ?? routing.channels.get(channel)?.peerOf?.(to);
  const subject = { threadId, ...located, channel, accountId, peer: known ?? { kind: "direct" as const, id: to } };
  const stored = known?.kind === "direct" ? undefined : await storedRoom(ports, routing, subject);
  if (stored) return { address, ...stored };
  // Where rooms are configured by layout, their entries go by a guild or a parent, which no target names.
  const isCertain =
    located !== undefined || known?.kind === "direct" || (known !== undefined && !PLATFORMS.get(channel)?.rooms);
  return { address, subject, sessionKeys: sessionsOf(routing, subject), isCertain, problem };
}

export async function isTakenOver(
  { stores, reader }: ChatPorts,
  { address, subject, sessionKeys }: Chat,
): Promise<boolean> {
  const ids = [address.to, subject.peer.id, subject.formerly?.peerId];
  const isOfChat = ({ kind, chat }: Task): boolean =>
    kind === "takeover" &&
    accountKey(chat.address) === accountKey(address) &&
    (ids.includes(chat.address.to) || ids.includes(chat.peer.id));
  return reader.read(sessionKeys, () =>
    sessionKeys.some((key) => stores.ofSession(key).tasks.openOf(key).some(isOfChat)),
  );
}
