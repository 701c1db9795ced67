import { addressOf, type InboundMessage } from "../../machines/message.ts";
import type { Setup } from "../agent/setups.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import { updatesLastRoute } from "../routing/last-route.ts";
import { resetDue } from "../routing/reset.ts";
import type { Route } from "../routing/route.ts";
import { WEBCHAT } from "../routing/subject.ts";

const AT_REST = ["idle", "transcribing", "debouncing", "awaitingReview"];

/**
 * Creates the session or notes that it was spoken to, after a reset if one is due. Chatter that the bot only overhears
 * is no interaction: it neither moves the last route nor puts off a reset.
 */
export function noteInteraction(
  scope: Scope,
  { config, channels }: Setup,
  message: InboundMessage,
  route: Route,
  isChatter: boolean,
): void {
  const session = scope.session();
  if (isChatter && session) return;
  const { channel, accountId, peer, threadId, roomName, sender } = message;
  const traits = channels.traits(channel);
  const due =
    session && AT_REST.includes(session.state) ? resetDue(config, message, session, scope.now, traits) : undefined;
  if (due) appendEntry(scope, null, { role: "reset", reason: due.reason });

  const label = peer.kind === "direct" ? sender.name : roomName;
  const origin = channel === WEBCHAT ? undefined : { channel, accountId, peer, threadId, label };
  const moves = !isChatter && updatesLastRoute(config, traits, message, route).updates;
  touchSession(scope, { origin, lastRoute: moves ? addressOf(message) : undefined });
}
