import type { ChannelTraits } from "../../../channels/traits.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import { own } from "../../config/setting.ts";
import { Room } from "../../routing/room.ts";
import { isListedOnChannel, senderList } from "../../routing/sender-list.ts";
import { isWebChat, roomAllowlist } from "../../rules/access/check-access.ts";
import { checkMember } from "../../rules/access/members.ts";

/** Which chat commands someone may give. A `wildcard` sender is authorised, but only as one of everybody. */
export type Authority = "none" | "wildcard" | "authorised" | "owner";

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

/** The authority of an admitted message's sender. */
export function authorityOf(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  { paired, storedOwners }: Approvals,
): Authority {
  if (isWebChat(message)) return "owner";
  const { allowFrom, ownerAllowFrom = [] } = config.commands ?? {};
  const list = own(allowFrom, message.channel) ?? own(allowFrom, "*");
  if (allowFrom !== undefined && !senderList(config, traits, message.channel, list).admits(message.sender))
    return "none";
  if (isListedOnChannel(ownerAllowFrom, traits, message) || isListedOnChannel(storedOwners, traits, message))
    return "owner";
  if (paired && message.peer.kind === "direct") return "authorised";
  if (allowFrom === undefined && !isOnAllowlist(config, traits, message)) return "none";
  return isNamed(config, traits, message, list) ? "authorised" : "wildcard";
}
