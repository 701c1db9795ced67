import { type Address, accountKey, addressOf, chatMessageId, isSameChat } from "../../../machines/message.ts";
import { resolveTarget } from "../../routing/targets.ts";
import { crossingRefusal, type Distance } from "../../rules/cross-context.ts";
import type { Step } from "../steps/step.ts";
import type { Turn } from "../turn.ts";
import type { SendArguments } from "./message-spec.ts";

// Where a call of the message tool sends, and whether its turn may send there.

export function namesSource({ address: source }: Turn, { target, channel, accountId }: SendArguments): boolean {
  const isSameAccount =
    (channel ?? source.channel) === source.channel && (accountId ?? source.accountId) === source.accountId;
  return isSameAccount && (target ?? source.to) === source.to;
}

export function destinationOf(step: Step, args: SendArguments): Address {
  const { turn } = step;
  const { target, channel, accountId, threadId } = args;
  const source = turn.address;
  if (namesSource(turn, args)) return { ...source, threadId: threadId ?? source.threadId };
  const request = { channel, to: target, accountId, threadId };
  const lastRoute = channel === "last" ? step.session().lastRoute : source;
  return resolveTarget(turn.config, turn.setup.channels, request, lastRoute);
}

/** A direct chat has two names on some platforms: its own ID, and its person's. */
function isOwnChat({ address: own, message, setup }: Turn, address: Address): boolean {
  if (isSameChat(address, own)) return true;
  if (accountKey(address) !== accountKey(own) || !isSameChat(own, addressOf(message))) return false;
  const peer = setup.channels.get(address.channel)?.peerOf?.(address.to);
  return peer?.id === message.peer.id && (peer.kind === "direct") === (message.peer.kind === "direct");
}

function distanceTo(turn: Turn, address: Address): Distance {
  if (address.channel !== turn.address.channel) return "channel";
  if (!isOwnChat(turn, address)) return "chat";
  // A room's other threads are other people's conversations, but for the one that hangs from this very message.
  const ownThreads = [turn.address.threadId, turn.address.threadId ?? chatMessageId(turn.message)];
  return !turn.inRoom || ownThreads.includes(address.threadId) ? "none" : "thread";
}

function distanceOf(step: Step, args: SendArguments): Distance {
  try {
    return distanceTo(step.turn, destinationOf(step, args));
  } catch {
    // What is wrong with a target names channels and accounts, so only a turn that may leave its chat is told.
    return "thread";
  }
}

/** Why the send would go further than its turn may reach, in words for the model. The operator is told the key. */
export function outOfReach(step: Step, args: SendArguments): string | undefined {
  const { turn, ports } = step;
  const refusal = crossingRefusal(turn.config, turn, distanceOf(step, args));
  if (!refusal) return undefined;
  ports.log.warn({ session: turn.key }, `a message to another conversation was refused (${refusal.key})`);
  return `Not sent: ${refusal.reason}.`;
}
