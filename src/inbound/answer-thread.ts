import type { ChannelTraits } from "../../channels/traits.ts";
import { type InboundMessage, sourceKey } from "../../machines/message.ts";
import { ModelChoices } from "../agent/model-choices.ts";
import type { Services } from "../agent/services.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage } from "../routing/route.ts";
import { replyToSettings } from "../rules/reply-to.ts";
import { isWholeCommand, parse } from "./commands/parse.ts";
import { gateMention } from "./mentions/gate.ts";
import { originalOf } from "./screening.ts";

/**
 * Moves a room's message into the thread that its answer will open, so that what follows there continues its
 * session. Chatter that gets no answer stays in the room, and so does a command, which is meant for the room.
 */
export function inAnswerThread(services: Services, message: InboundMessage): InboundMessage {
  const [config, traits] = [services.config(), services.channels.traits(message.channel)];
  if (!traits.repliesOpenThreads || message.peer.kind === "direct" || message.threadId !== undefined) return message;
  const moved = { ...message, threadId: message.id };
  const { agentId, sessionKey } = routeMessage(config, traits, message);
  const agentIds = [agentId, ...(broadcastGroupFor(config, message)?.agents ?? [])];
  const stores = agentIds.map((id) => services.stores.agent(id).store);
  // A redelivery goes where the first copy went, even if a setting has changed since.
  const now = services.clock.now();
  const stored = [message, moved].find((copy) => stores.some((store) => originalOf(store, copy, now) !== undefined));
  if (stored) return stored;

  const { mode } = replyToSettings(config, traits, message);
  const models = new ModelChoices(config, services.setups.current.runtime, agentId);
  if ((mode !== "first" && mode !== "all") || isWholeCommand(parse(message, models))) return message;
  // The thread's session starts without the room's `/activation`, so the message has to pass both ways.
  const isAnswered = [stores[0]?.sessions.get(sessionKey)?.overrides.activation, undefined].every(
    (activation) =>
      gateMention(config, traits, message, { agentId, agentIds, activation, isControlCommand: false }).outcome ===
      "request",
  );
  return isAnswered ? moved : message;
}

/** Whose pending history a turn is shown. A message that opens a thread was written in the room, after its chatter. */
export function historySource(traits: ChannelTraits, message: InboundMessage): string {
  const opensThread = traits.repliesOpenThreads === true && message.threadId === message.id;
  return sourceKey(opensThread ? { ...message, threadId: undefined } : message);
}
