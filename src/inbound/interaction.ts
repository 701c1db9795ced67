import { addressOf, type InboundMessage } from "../../machines/message.ts";
import { resetIfDue } from "../agent/resets.ts";
import type { Setup } from "../agent/setups.ts";
import type { Scope } from "../decisions/scope.ts";
import { touchSession } from "../decisions/session.ts";
import { updatesLastRoute } from "../routing/last-route.ts";
import type { Route } from "../routing/route.ts";
import { WEBCHAT } from "../routing/subject.ts";

/**
 * Creates the session or notes that it was spoken to, after a reset if one is due. Chatter that the bot only overhears
 * is no interaction: it neither moves the last route nor puts off a reset.
 */
export function noteInteraction(
  scope: Scope,
  setup: Setup,
  message: InboundMessage,
  route: Route,
  isChatter: boolean,
): void {
  if (isChatter && scope.session()) return;
  resetIfDue(scope, setup, message);

  const { channel, accountId, peer, threadId, roomName, sender } = message;
  const label = peer.kind === "direct" ? sender.name : roomName;
  const origin = channel === WEBCHAT ? undefined : { channel, accountId, peer, threadId, label };
  const moves = !isChatter && updatesLastRoute(setup.config, setup.channels.traits(channel), message, route).updates;
  touchSession(scope, { origin, lastRoute: moves ? addressOf(message) : undefined });
}
