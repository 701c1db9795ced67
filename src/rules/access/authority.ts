import type { ChannelTraits } from "../../../channels/traits.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import { own } from "../../config/setting.ts";
import { Room } from "../../routing/room.ts";
import type { Route } from "../../routing/route.ts";
import { isListedOnChannel, senderList } from "../../routing/sender-list.ts";
import { checkAccess, isWebChat, roomAllowlist } from "./check-access.ts";
import { checkMember } from "./members.ts";

/**
 * Which chat commands someone may give. `basic` is `/help`, `/new` and `/stop` alone. A `wildcard` sender is authorised,
 * but only as one of everybody.
 */
export type Authority = "none" | "basic" | "wildcard" | "authorised" | "owner";

interface Approvals {
  paired: boolean;
  /** Owners made by pairing, as `<channel>:<id>`. */
  storedOwners: readonly string[];
}

function isOnAllowlist(config: Config, traits: ChannelTraits, message: InboundMessage): boolean {
  const account = new Account(config, message.channel, message.accountId);
  const room = message.peer.kind === "direct" ? undefined : new Room(account, message);
  const member = room && checkMember(config, traits, message, room);
  if (member) return member.outcome === "admit";
  const roomList = room && roomAllowlist(traits, account, room).value;
  // Where listing a room admits all its members, those in `allowFrom` are still the ones in charge.
  const fallback = room && traits.roomSenders === "nobody" ? undefined : account.get("allowFrom").value;
  return senderList(config, traits, message.channel, roomList ?? fallback).admits(message.sender);
}

/** Whether a list that applies holds the sender's own ID, or one of their roles. */
function isNamed(config: Config, traits: ChannelTraits, message: InboundMessage, forCommands?: string[]): boolean {
  const { channel, accountId, peer, sender } = message;
  const account = new Account(config, channel, accountId);
  const room = peer.kind === "direct" ? undefined : new Room(account, message);
  const inRoom = room ? [room.get("users").value, roomAllowlist(traits, account, room).value] : [];
  const lists = [forCommands, account.get("allowFrom").value, ...inRoom];
  if (lists.some((list) => senderList(config, traits, channel, list).names(sender))) return true;
  // Discord's `@everyone` role has its server's ID.
  const roles = sender.roles?.filter((role) => role !== message.guildId) ?? [];
  return roles.some((role) => room?.get("roles").value?.includes(role));
}

function commandList({ commands }: Config, channel: string): string[] | undefined {
  return own(commands?.allowFrom, channel) ?? own(commands?.allowFrom, "*");
}

function isOwner(config: Config, traits: ChannelTraits, message: InboundMessage, stored: readonly string[]): boolean {
  return [config.commands?.ownerAllowFrom ?? [], stored].some((list) => isListedOnChannel(list, traits, message));
}

/** Whether only a wildcard or an open policy admits a sender: nothing names them, their role or their room. */
export function isGuest(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  { paired, storedOwners }: Approvals,
): boolean {
  if (paired || isWebChat(message) || isOwner(config, traits, message, storedOwners)) return false;
  if (isNamed(config, traits, message, commandList(config, message.channel))) return false;
  return message.peer.kind === "direct" || !checkAccess(config, traits, message, { paired }).asMember;
}

/** In a session that is theirs alone, nobody else is the worse for a person's `/new` or `/stop`. */
export function authorityIn(config: Config, { dmScope }: Route, { peer }: InboundMessage, given: Authority): Authority {
  const isAlone = peer.kind === "direct" && dmScope !== "main";
  return given === "none" && isAlone && config.commands?.basics !== false ? "basic" : given;
}

/** The authority of an admitted message's sender. */
export function authorityOf(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  { paired, storedOwners }: Approvals,
): Authority {
  if (isWebChat(message)) return "owner";
  const allowFrom = config.commands?.allowFrom;
  const list = commandList(config, message.channel);
  if (allowFrom !== undefined && !senderList(config, traits, message.channel, list).admits(message.sender))
    return "none";
  if (isOwner(config, traits, message, storedOwners)) return "owner";
  if (paired && message.peer.kind === "direct") return "authorised";
  if (allowFrom === undefined && !isOnAllowlist(config, traits, message)) return "none";
  return isNamed(config, traits, message, list) ? "authorised" : "wildcard";
}
