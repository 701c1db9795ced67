import type { Reason } from "../../../machines/fate.ts";
import { type InboundMessage, sourceKey } from "../../../machines/message.ts";
import type { Config } from "../../config/schema.ts";
import type { Scope } from "../../decisions/scope.ts";
import { botLoopLimits } from "./bot-loop-limits.ts";

/** Bounds the search in a session that is full of alerts. Answers that lie further apart are no exchange. */
const ROWS_PER_EVENT = 100;

/**
 * Why a bot gets no more answers, if it and the agent have gone on for too long without a person, at whatever pace.
 * It is read from the session's stored messages, so it holds over restarts.
 */
export function exchangeRefusal(scope: Scope, config: Config, message: InboundMessage): Reason | undefined {
  const limits = botLoopLimits(config, message);
  if (!limits) return undefined;
  const { maxEventsPerWindow: most, key } = limits;
  // The last refusal carries the ending on, after the answers have been pruned. It names the limit, so a new one lifts it.
  const reason = `this bot and the agent have reached ${most} messages with no person's among them`;
  const { answered, hasEnded } = scope.stored.messages.exchange({
    sessionKey: scope.key,
    source: sourceKey(message),
    botId: message.sender.id,
    ending: reason,
    lookBack: most * ROWS_PER_EVENT,
  });
  // A message and its answer are two events. One that got no answer is none.
  return hasEnded || 2 * answered >= most ? { reason, key } : undefined;
}
