import type { ChannelTraits } from "../../../channels/traits.ts";
import type { Reason } from "../../../machines/fate.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import type { SessionOverrides } from "../../../machines/settings.ts";
import { Account } from "../../config/accounts.ts";
import { agentConfig } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import type { Setting } from "../../config/setting.ts";
import { Room } from "../../routing/room.ts";
import { findMention, listeners } from "./find-mention.ts";
import { mentionMatchers } from "./patterns.ts";

export interface Gate extends Reason {
  /** With `history`, nothing runs and the message waits as context for the next turn. */
  outcome: "request" | "room_event" | "history";
  /** The message is addressed to the bot, as every direct message is. */
  mentioned: boolean;
}

interface GateFacts {
  /** The agent that would run. */
  agentId: string;
  /** The routed agent, then a broadcast's participants. */
  agentIds: readonly string[];
  /** What `/activation` has stored on the session. */
  activation?: SessionOverrides["activation"];
  /** A whole-message command from someone who may give it. */
  isControlCommand: boolean;
}

/** Whether a room needs a mention. There is no key when the session's `/activation` decides. */
export function activationOf(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  override: SessionOverrides["activation"],
): { value: "mention" | "always"; key?: string } {
  if (message.peer.kind === "direct") return { value: "always" };
  if (override !== undefined) return { value: override };
  const account = new Account(config, message.channel, message.accountId);
  const room = new Room(account, message);
  const inRoom = room.get("requireMention");
  // Only Slack's settings have this key.
  const inAccount = account.get("requireMention");
  const { value = !(traits.listedRoomsAlwaysOn && room.listedById), key } =
    inRoom.value === undefined && typeof inAccount.value === "boolean" ? inAccount : inRoom;
  return { value: value ? "mention" : "always", key };
}

function unmentionedInbound(config: Config, agentId: string): Setting<"user_request" | "room_event"> {
  const value = agentConfig(config, agentId).groupChat?.unmentionedInbound;
  if (value) return { value, key: `agents.entries.${agentId}.groupChat.unmentionedInbound` };
  const shared = config.messages?.groupChat?.unmentionedInbound;
  return { value: shared ?? "user_request", key: "messages.groupChat.unmentionedInbound" };
}

function isDetectable(config: Config, traits: ChannelTraits, agentIds: readonly string[]): boolean {
  return traits.nativeMentions || agentIds.some((id) => mentionMatchers(config, id).value.length > 0);
}

function gateUnmentioned(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  { agentId, agentIds, activation, isControlCommand }: GateFacts,
): Omit<Gate, "mentioned"> {
  const { value, key } = activationOf(config, traits, message, activation);
  if (isControlCommand && (value === "always" || !message.mentions?.someoneElse)) {
    return { outcome: "request", reason: "it is an authorised command" };
  }
  const subject = key === undefined ? "after /activation, the session" : "the room";
  if (value === "mention") {
    return isDetectable(config, traits, listeners(config, traits, message, agentIds))
      ? { outcome: "history", reason: `${subject} needs a mention`, ...(key && { key }) }
      : { outcome: "request", reason: "no mention can be detected here", key: "messages.groupChat.mentionPatterns" };
  }
  const unmentioned = unmentionedInbound(config, agentId);
  return traits.roomEvents && unmentioned.value === "room_event"
    ? { outcome: "room_event", reason: "it has no mention, so it is only context", key: unmentioned.key }
    : { outcome: "request", reason: `${subject} needs no mention`, ...(key && { key }) };
}

/** Decides whether an admitted message starts a turn. */
export function gateMention(config: Config, traits: ChannelTraits, message: InboundMessage, facts: GateFacts): Gate {
  if (message.peer.kind === "direct") return { outcome: "request", mentioned: true, reason: "it is a direct message" };
  const mention = findMention(config, traits, message, facts.agentIds);
  if (mention) return { outcome: "request", mentioned: true, ...mention };
  return { ...gateUnmentioned(config, traits, message, facts), mentioned: false };
}
