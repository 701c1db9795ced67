import type { ChannelTraits } from "../../../channels/traits.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import type { Setting } from "../../config/setting.ts";
import { Room } from "../../routing/room.ts";
import { directPolicy, isOpenByDefault, senderList } from "../../routing/sender-list.ts";
import { type Access, checkGroupDm, checkMember, isGroupDm } from "./members.ts";

const NAMES_NOBODY = "this channel is open until a policy is set or its allowlist names someone";

/** The gateway's own authentication has already let these people in. */
export function isWebChat({ channel }: InboundMessage): boolean {
  return channel === "webchat";
}

/** The one sender list that applies in a room. Its value is unset if there is none. */
export function roomAllowlist(traits: ChannelTraits, account: Account, room: Room): Setting<string[] | undefined> {
  const forRooms = account.get("groupAllowFrom");
  const lists = [room.get("allowFrom"), forRooms];
  if (traits.roomSenders === "allowFrom") lists.push(account.get("allowFrom"));
  return lists.find(({ value }) => value !== undefined) ?? forRooms;
}

function checkDirect(config: Config, traits: ChannelTraits, message: InboundMessage, paired: boolean): Access {
  const account = new Account(config, message.channel, message.accountId);
  const { value: written, key } = account.get("dmPolicy");
  const policy = directPolicy(traits, written);
  if (policy === "disabled") return { outcome: "refuse", reason: "direct messages are disabled", key };

  const allowFrom = account.get("allowFrom");
  if (isOpenByDefault(traits, written, allowFrom.value)) return { outcome: "admit", reason: NAMES_NOBODY, key };
  if (senderList(config, traits, message.channel, allowFrom.value).admits(message.sender)) {
    return { outcome: "admit", reason: "the sender is on the allowlist", key: allowFrom.key };
  }
  if (policy === "pairing") {
    return paired
      ? { outcome: "admit", reason: "the sender is paired", key }
      : { outcome: "pair", reason: "the sender is not paired", key };
  }
  const hint = policy === "open" ? ', which needs "*" to be open to all' : "";
  return { outcome: "refuse", reason: `the sender is not on the allowlist${hint}`, key: allowFrom.key };
}

function checkRoom(config: Config, traits: ChannelTraits, message: InboundMessage): Access {
  const account = new Account(config, message.channel, message.accountId);
  const room = new Room(account, message);
  const roomPolicy = room.get("groupPolicy");
  const { value: written, key } = roomPolicy.value === undefined ? account.get("groupPolicy") : roomPolicy;
  const policy = written ?? "allowlist";
  if (policy === "disabled") return { outcome: "refuse", reason: "room messages are disabled", key };

  const groupDm = isGroupDm(message) ? checkGroupDm(account, message) : undefined;
  if (groupDm?.outcome === "refuse") return groupDm;
  const mustBeListed = traits.policyListsRooms ? policy === "allowlist" && !isGroupDm(message) : room.hasList;
  if (mustBeListed && !room.listed) return { outcome: "refuse", reason: "the room is not listed", key: room.listKey };
  const enabled = room.get("enabled");
  if (enabled.value === false) return { outcome: "refuse", reason: "the room is disabled", key: enabled.key };
  const member = checkMember(config, traits, message, room);
  if (member) return member;
  if (policy === "open") return { outcome: "admit", reason: "the room is open to everyone in it", key };

  let list = roomAllowlist(traits, account, room);
  if (isOpenByDefault(traits, written, list.value)) return { outcome: "admit", reason: NAMES_NOBODY, key };
  if (list.value === undefined && traits.roomSenders === "members") {
    if (room.listed)
      return {
        outcome: "admit",
        reason: "the room is listed",
        key: room.listKey,
        ...(room.isNamed && { asMember: true }),
      };
    if (groupDm) return groupDm;
    // Anyone can start a group DM, so one that is not listed admits only those who may write directly.
    list = account.get("allowFrom");
  }
  return senderList(config, traits, message.channel, list.value).admits(message.sender)
    ? { outcome: "admit", reason: "the sender is on the room's allowlist", key: list.key }
    : { outcome: "refuse", reason: "the sender is not on the room's allowlist", key: list.key };
}

/** Whether a message is processed at all. With nothing configured, nobody is admitted, unless `openUntilListed`. */
export function checkAccess(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  { paired }: { paired: boolean },
): Access {
  if (isWebChat(message)) return { outcome: "admit", reason: "the sender is signed in to the gateway" };
  return message.peer.kind === "direct"
    ? checkDirect(config, traits, message, paired)
    : checkRoom(config, traits, message);
}
