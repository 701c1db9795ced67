import type { ChannelTraits } from "../../../channels/traits.ts";
import type { Reason } from "../../../machines/fate.ts";
import { commandText, type InboundMessage, spokenText } from "../../../machines/message.ts";
import { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import { broadcastGroupFor } from "../../routing/broadcast.ts";
import { Room } from "../../routing/room.ts";
import { isButtonOf } from "../../outbound/buttons.ts";
import { senderList } from "../../routing/sender-list.ts";
import { normaliseText } from "./names.ts";
import { explicitlyMentioned, mentionMatchers } from "./patterns.ts";

const IMPLICIT = [
  ["replyToBot", "it replies to the bot"],
  ["quotedBot", "it quotes the bot"],
  ["threadParticipation", "the bot has posted in this thread"],
] as const;

/** The account is a person's own number, so whoever mentions or quotes it means that person. */
function isSelfChat(config: Config, traits: ChannelTraits, message: InboundMessage): boolean {
  const { channel, accountId, selfId } = message;
  const account = new Account(config, channel, accountId);
  const forced = account.get("selfChatMode").value;
  if (forced !== undefined || selfId === undefined) return forced ?? false;
  return senderList(config, traits, channel, account.get("allowFrom").value).names({ id: selfId });
}

/** The agents whose names open the gate: the routed one, and a broadcast's others where they go by their names. */
export function listeners(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  agentIds: readonly string[],
): readonly string[] {
  const areNamed = agentIds.length > 1 && traits.namedBroadcasts && broadcastGroupFor(config, message)?.isNamed;
  return areNamed ? agentIds : agentIds.slice(0, 1);
}

function platformMention(config: Config, traits: ChannelTraits, message: InboundMessage): Reason | undefined {
  const { mentions } = message;
  if (mentions === undefined || isSelfChat(config, traits, message)) return undefined;
  if (mentions.bot) return { reason: "it mentions the bot" };
  const account = new Account(config, message.channel, message.accountId);
  for (const [kind, reason] of IMPLICIT) {
    if (!mentions[kind]) continue;
    const counts = account.read(`implicitMentions.${kind}`, (settings) => settings.implicitMentions?.[kind], true);
    if (counts.value) return { reason, key: counts.key };
  }
  return undefined;
}

/** Not the agent text as such: that can fall back to a `Body` which wraps old mentions. */
function currentTexts(message: InboundMessage): string[] {
  return [commandText(message), ...(message.BodyForAgent ? [message.BodyForAgent] : [])];
}

/** Those of a broadcast's agents that a message singles out: by name, or by pressing a button of theirs. */
export function namedAgents(config: Config, message: InboundMessage, agentIds: readonly string[]): string[] {
  if (message.about?.type === "button") return agentIds.filter((id) => isButtonOf(id, message.about?.value));
  return explicitlyMentioned(config, agentIds, currentTexts(message).join("\n"));
}

function participantMention(config: Config, message: InboundMessage, agentIds: readonly string[]): Reason | undefined {
  const isNamed = agentIds.length > 0 && namedAgents(config, message, agentIds).length > 0;
  return isNamed ? { reason: "it names an agent of the broadcast" } : undefined;
}

function textMention(config: Config, message: InboundMessage, agentId: string): Reason | undefined {
  const { value: matchers, key } = mentionMatchers(config, agentId);
  if (matchers.length === 0) return undefined;
  const texts = currentTexts(message).map(normaliseText);
  const matches = texts.some((text) => matchers.some((matcher) => matcher.test(text)));
  return matches ? { reason: "it names the agent", key } : undefined;
}

/** Whether a room has asked for its voice messages to be listened to. */
export function hearsNames(config: Config, message: InboundMessage): boolean {
  return (
    new Room(new Account(config, message.channel, message.accountId), message).get("spokenMentions").value === true
  );
}

function spokenMention(config: Config, message: InboundMessage, agentId: string): Reason | undefined {
  const spoken = message.attachments?.flatMap((file) => spokenText(file) ?? []) ?? [];
  if (spoken.length === 0 || !hearsNames(config, message)) return undefined;
  const found = textMention(config, { ...message, BodyForAgent: spoken.join("\n") }, agentId);
  return found && { ...found, reason: "it names the agent in speech" };
}

/** How a message mentions the bot, if it does. `agentIds` starts with the routed agent. */
export function findMention(
  config: Config,
  traits: ChannelTraits,
  message: InboundMessage,
  agentIds: readonly string[],
): Reason | undefined {
  const listening = listeners(config, traits, message, agentIds);
  return listening.reduce(
    (found, agentId) => found ?? textMention(config, message, agentId) ?? spokenMention(config, message, agentId),
    platformMention(config, traits, message) ?? participantMention(config, message, listening.slice(1)),
  );
}
