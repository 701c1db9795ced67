import { PLATFORMS } from "../../../channels/registry.ts";
import type { GroupDmSettings } from "../../../channels/room-layout.ts";
import type { ChannelTraits } from "../../../channels/traits.ts";
import type { Reason } from "../../../machines/fate.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import type { Account } from "../../config/accounts.ts";
import type { AccountConfig, Config } from "../../config/schema.ts";
import type { Room } from "../../routing/room.ts";
import { senderList } from "../../routing/sender-list.ts";

// The checks of a platform that has a room layout of its own.

export interface Access extends Reason {
  /** With `pair`, the message is not processed, and its sender may be offered a pairing code. */
  outcome: "admit" | "refuse" | "pair";
  /** The config names the room, and so admits whoever is in it. */
  asMember?: true;
}

/** Whether the sender is among a room's `users` or has one of its `roles`. Undefined if the room sets neither. */
export function checkMember(
  config: Config,
  traits: ChannelTraits,
  { channel, sender }: InboundMessage,
  room: Room,
): Access | undefined {
  const users = room.get("users");
  const roles = room.get("roles");
  if (senderList(config, traits, channel, users.value).admits(sender)) {
    return { outcome: "admit", reason: "the sender is among the room's users", key: users.key };
  }
  if (sender.roles?.some((role) => roles.value?.includes(role))) {
    return { outcome: "admit", reason: "the sender has one of the room's roles", key: roles.key };
  }
  if (!users.value)
    return roles.value && { outcome: "refuse", reason: "the sender has none of the room's roles", key: roles.key };
  const reason = `the sender is not among the room's users${roles.value ? " and has none of its roles" : ""}`;
  return { outcome: "refuse", reason, key: users.key };
}

export function isGroupDm({ channel, peer }: InboundMessage): boolean {
  return peer.kind === "group" && PLATFORMS.get(channel)?.rooms !== undefined;
}

/** Undefined if group DMs are on and no list of them is kept. */
export function checkGroupDm(account: Account, { peer }: InboundMessage): Access | undefined {
  const dm = (settings: AccountConfig): GroupDmSettings => settings.dm ?? {};
  const enabled = account.read("dm.groupEnabled", (settings) => dm(settings).groupEnabled, false);
  if (!enabled.value) return { outcome: "refuse", reason: "group DMs are off", key: enabled.key };
  const { value: listed, key } = account.read("dm.groupChannels", (settings) => dm(settings).groupChannels, []);
  if (listed.length === 0) return undefined;
  if (listed.includes(peer.id)) return { outcome: "admit", reason: "the group DM is listed", key, asMember: true };
  return listed.includes("*")
    ? { outcome: "admit", reason: "the group DM is listed", key }
    : { outcome: "refuse", reason: "the group DM is not listed", key };
}
