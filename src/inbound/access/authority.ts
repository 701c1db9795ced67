import type { ChannelTraits } from "../../../channels/traits.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import { own } from "../../config/setting.ts";
import { Room } from "../../routing/room.ts";
import { isWebChat, roomAllowlist } from "./check-access.ts";
import { checkMember } from "./members.ts";
import { idOnChannel, senderList } from "./sender-list.ts";

/** Which chat commands someone may give. */
export type Authority = "none" | "authorised" | "owner";

interface Approvals {
  paired: boolean;
  /** Owners made by pairing, as `<channel>:<id>`. */
  storedOwners: readonly string[];
}

/** An owner is always named with a channel: the same ID on another platform is another person. */
function isOwner(owners: readonly string[], traits: ChannelTraits, { channel, sender }: InboundMessage): boolean {
  return owners.some((entry) => {
    const id = idOnChannel(entry, channel, traits);
    return id ? id === sender.id || sender.aliases?.includes(id) : false;
  });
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

/** The authority of an admitted message's sender. */
export function authorityOf(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  { paired, storedOwners }: Approvals,
): Authority {
  if (isWebChat(message)) return "owner";
  const { allowFrom, ownerAllowFrom = [] } = config.commands ?? {};
  if (allowFrom !== undefined) {
    const list = own(allowFrom, message.channel) ?? own(allowFrom, "*");
    if (!senderList(config, traits, message.channel, list).admits(message.sender)) return "none";
  }
  if (isOwner(ownerAllowFrom, traits, message) || isOwner(storedOwners, traits, message)) return "owner";
  const pairedHere = paired && message.peer.kind === "direct";
  return allowFrom !== undefined || pairedHere || isOnAllowlist(config, traits, message) ? "authorised" : "none";
}
