import type { Reason } from "../../../machines/fate.ts";
import { addressOf, agentText, type InboundMessage, sourceKey } from "../../../machines/message.ts";
import type { MessageContent } from "../../../storage/agent/messages.ts";
import { oneLine, senderLabel } from "../../agent/framing/escape.ts";
import type { Setup } from "../../agent/setups.ts";
import { Account } from "../../config/accounts.ts";
import { addMessage } from "../../decisions/fates.ts";
import { addToHistory, dropFromHistory } from "../../decisions/history.ts";
import type { Scope } from "../../decisions/scope.ts";
import { historyLimit } from "../../routing/history-limits.ts";
import { Room } from "../../routing/room.ts";
import { senderList } from "../../routing/sender-list.ts";
import { contextFilter } from "../../rules/access/visibility.ts";
import { excerptOf } from "../excerpt.ts";
import { type Placement, type Receipt, turnAway } from "../placement.ts";
import { takenOf, versionsOf } from "./versions.ts";

/** How many of a session's messages back the bot's answer is looked for. */
const LOOK_BACK = 1000;
const QUOTED_LENGTH = 80;
const EMOJI_LENGTH = 40;
const KEPT_IN_DIRECT_CHAT = 20;
/** How much of a room's history may be reactions. */
const SHARE_OF_HISTORY = 0.2;

const quoted = (text: string): string => (text === "" ? "" : ` ${JSON.stringify(oneLine(text, QUOTED_LENGTH))}`);

/** How the model is told which of its own messages it was, if it was one. */
function ownMessage(scope: Scope, { message, broadcast }: Placement): string | undefined {
  const sent = scope.stored.outbox.sentAs(scope.key, addressOf(message), message.about?.messageId ?? "", LOOK_BACK);
  if (sent) return `your message${quoted(sent.content.text)}`;
  // The agents of a broadcast share an account.
  return message.ReplyToSender?.isSelf && !broadcast ? "a message of yours" : undefined;
}

function othersMessage(scope: Scope, { config, channels, bans, hooks }: Setup, reaction: InboundMessage): string {
  const { message, prompt } = takenOf(versionsOf(scope.stored, reaction), scope.key).at(-1) ?? {};
  const mayShow = contextFilter(config, channels.traits(reaction.channel), reaction, bans);
  if (!message || message.revised === "deleted" || !mayShow(message.sender, "history")) return "a message";
  return `the message of ${senderLabel(message.sender)}${hooks.holdsBack(prompt) ? "" : quoted(agentText(message))}`;
}

function refusalOf({ config, channels }: Setup, reaction: InboundMessage, isOwn: boolean): Reason | undefined {
  const { channel, accountId, peer, sender } = reaction;
  const account = new Account(config, channel, accountId);
  const room = peer.kind === "direct" ? undefined : new Room(account, reaction);
  const forRoom = room?.get("reactionNotifications");
  const { value: mode = "own", key } = forRoom?.value ? forRoom : account.get("reactionNotifications");
  if (mode === "off") return { reason: "reactions are switched off", key };
  if (mode === "own" && !isOwn) return { reason: "it is a reaction to a message that is not the agent's", key };
  if (mode !== "allowlist") return undefined;
  const list = account.get("reactionAllowlist");
  const isListed = senderList(config, channels.traits(channel), channel, list.value ?? room?.get("users").value).admits(
    sender,
  );
  return isListed ? undefined : { reason: "the sender's reactions are not listened to", key: list.key };
}

/** A reaction starts nothing. It waits as a line of context for the conversation's next turn. */
export function admitReaction(scope: Scope, placement: Placement, setup: Setup): Receipt {
  const { message } = placement;
  const { about, sender, peer } = message;
  const own = ownMessage(scope, placement);
  const limit = historyLimit(setup.config, setup.channels.traits(message.channel), message);
  const kept = peer.kind === "direct" ? KEPT_IN_DIRECT_CHAT : Math.ceil(limit.value * SHARE_OF_HISTORY);
  const refusal =
    refusalOf(setup, message, own !== undefined) ??
    (kept > 0 ? undefined : { reason: "the room keeps no history", key: limit.key });
  if (refusal) return turnAway(scope, message, { fate: "refused", ...refusal });

  const emoji = oneLine(about?.value ?? "", EMOJI_LENGTH);
  const target = own ?? othersMessage(scope, setup, message);
  const added = `<reacted with ${emoji} to ${target}>`;
  const source = sourceKey(message);
  const waiting = scope
    .historyOf(source)
    .flatMap(({ id, sessionKey }) => (sessionKey === null ? [] : scope.contentOf(id)))
    .filter((line) => line.message.about?.type === "reaction");
  const isTakenBack = ({ message: earlier }: MessageContent): boolean =>
    earlier.about?.messageId === about?.messageId && earlier.sender?.id === sender.id && earlier.Body === added;
  const untold = about?.removed ? waiting.findLast(isTakenBack) : undefined;
  const content = {
    message: { ...excerptOf(message), Body: about?.removed ? `<took ${emoji} off ${target}>` : added },
  };
  if (untold && dropFromHistory(scope, source, untold.id)) {
    const reason = "it took back a reaction that the model had not been told of";
    return { id: addMessage(scope, content, { fate: "applied", reason, into: untold.id }).id, duplicate: false };
  }
  const { id } = addMessage(scope, content, { fate: "history", reason: "a reaction is context for the next turn" });
  for (const oldest of waiting.slice(0, Math.max(0, waiting.length + 1 - kept)))
    dropFromHistory(scope, source, oldest.id);
  addToHistory(scope, source, id, Infinity);
  return { id, duplicate: false };
}
