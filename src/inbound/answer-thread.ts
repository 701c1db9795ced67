import { chatMessageId, type InboundMessage } from "../../machines/message.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { ModelChoices } from "../agent/model-choices.ts";
import type { Setup } from "../agent/setups.ts";
import type { Stores } from "../decisions/stores.ts";
import { broadcastGroupFor } from "../routing/broadcast.ts";
import { routeMessage } from "../routing/route.ts";
import { replyToSettings } from "../rules/reply-to.ts";
import { isWholeCommand, parse } from "./commands/parse.ts";
import { originalOf } from "./dedupe.ts";
import { versionsOf } from "./events/versions.ts";
import { gateMention } from "./mentions/gate.ts";

/**
 * Moves a room's message into the thread that its answer will open, so that what follows there continues its
 * session. Chatter that gets no answer stays in the room, and so does a command, which is meant for the room.
 */
export function inAnswerThread(message: InboundMessage, setup: Setup, all: Stores, now: number): InboundMessage {
  const { config, channels, runtime } = setup;
  const traits = channels.traits(message.channel);
  if (!traits.repliesOpenThreads || message.peer.kind === "direct" || message.threadId !== undefined) return message;
  const { about } = message;
  if (message.isFromMenu || about?.type === "button") return message;
  const moved = { ...message, threadId: chatMessageId(message) };
  const { agentId, sessionKey } = routeMessage(config, traits, message);
  const agentIds = [agentId, ...(broadcastGroupFor(config, message)?.agents ?? [])];
  const stores = agentIds.map((id) => all.agent(id));
  // A redelivery goes where the first copy went, even if a setting has changed since, and an edit where its message did.
  const isIn = (store: AgentStore, copy: InboundMessage): boolean =>
    about ? versionsOf(store, copy).length > 0 : originalOf(store, copy, now) !== undefined;
  const stored = (about ? [moved, message] : [message, moved]).find((copy) =>
    stores.some((store) => isIn(store, copy)),
  );
  const editsChatter =
    about?.type === "edit" &&
    stores.every((store) => versionsOf(store, message).every(({ fate }) => fate === "history"));
  if (stored && (stored === moved || !editsChatter)) return stored;
  if (about && about.type !== "edit") return message;

  const { mode } = replyToSettings(config, traits, message);
  const models = new ModelChoices(config, runtime, agentId);
  if ((mode !== "first" && mode !== "all") || isWholeCommand(parse(message, models))) return message;
  // The thread's session starts without the room's `/activation`, so the message has to pass both ways.
  const isAnswered = [stores[0]?.sessions.get(sessionKey)?.overrides.activation, undefined].every(
    (activation) =>
      gateMention(config, traits, message, { agentId, agentIds, activation, isControlCommand: false }).outcome ===
      "request",
  );
  return isAnswered ? moved : message;
}
