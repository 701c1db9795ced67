import type { Scope } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import { resetDue } from "../routing/reset.ts";
import type { RouteSubject } from "../routing/subject.ts";
import type { Setup } from "./setups.ts";

const AT_REST = ["idle", "transcribing", "checking", "debouncing", "awaitingReview"];

export function resetIfDue(
  scope: Scope,
  { config, channels }: Setup,
  subject: RouteSubject,
  session = scope.session(),
): void {
  if (!session || !AT_REST.includes(session.state)) return;
  const due = resetDue(config, subject, session, scope.now, channels.traits(subject.channel));
  if (due) appendEntry(scope, null, { role: "reset", reason: due.reason });
}

/** For a turn that nobody typed. A reset that is due must not come after its answer, and it puts none off. */
export function resetBeforeTrigger(scope: Scope, setup: Setup): void {
  const session = scope.session();
  if (!session?.origin) return touchSession(scope, {});
  // It stays idle after an idle reset, and each quiet heartbeat would add another.
  const lastInteractionAt = session.windowTurns === 0 ? scope.now : session.lastInteractionAt;
  resetIfDue(scope, setup, session.origin, { ...session, lastInteractionAt });
}

/**
 * For something that a chat gets long after it last wrote. A reset that is due comes first, and it counts as an
 * interaction. Otherwise the answer to it could reset the session, and be all that the model sees.
 */
export function freshen(scope: Scope, setup: Setup, subject: RouteSubject): void {
  const { channel, accountId, peer, threadId } = subject;
  resetIfDue(scope, setup, subject);
  touchSession(scope, { origin: scope.session()?.origin ?? { channel, accountId, peer, threadId } });
}
