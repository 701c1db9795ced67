import type { Scope } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import { resetDue } from "../routing/reset.ts";
import type { RouteSubject } from "../routing/subject.ts";
import type { Setup } from "./setups.ts";

const AT_REST = ["idle", "transcribing", "checking", "debouncing", "awaitingReview"];

export function resetIfDue(scope: Scope, { config, channels }: Setup, subject: RouteSubject): void {
  const session = scope.session();
  if (!session || !AT_REST.includes(session.state)) return;
  const due = resetDue(config, subject, session, scope.now, channels.traits(subject.channel));
  if (due) appendEntry(scope, null, { role: "reset", reason: due.reason });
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
