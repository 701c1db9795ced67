import { PLATFORM } from "../../../channels/contract.ts";
import { awaitsTranscript, type InboundMessage } from "../../../machines/message.ts";
import type { StoredMessage } from "../../../storage/agent/messages.ts";
import { isWaiting } from "../../agent/revisions.ts";
import type { Setups } from "../../agent/setups.ts";
import { withdrawReviews } from "../../agent/tasks/reviews.ts";
import { addMessage } from "../../decisions/fates.ts";
import type { Scope } from "../../decisions/scope.ts";
import { excerptOf } from "../excerpt.ts";
import { type Receipt, turnAway } from "../placement.ts";
import { isSameSender, NOT_THE_AUTHOR, takenOf, UNKNOWN, versionsOf } from "./versions.ts";

const REASONS = {
  cancelled: "it cancelled a message that was waiting",
  erased: "it took its message out of the context",
  absent: "its session's context did not have the message",
};

/** The session sets aside an event that keeps crashing it, and the message then stands as it was. */
const NOT_TAKEN = { fate: "set_aside", reason: "handling it kept crashing the session" } as const;

export const asNotTaken = (scope: Scope, message: InboundMessage): Receipt => ({
  id: addMessage(scope, { message }, NOT_TAKEN).id,
  duplicate: false,
});

/** What its sender has waiting there, if none of that is meant for the bot. */
function chatterBeside(scope: Scope, { hooks }: Setups, { source, message }: StoredMessage, gone: number[]): number[] {
  const pending = scope.stored.messages.pendingIn(scope.key, [source], Number.MAX_SAFE_INTEGER);
  const own = pending
    .filter((other) => isWaiting(other) && !gone.includes(other.id) && isSameSender(message, other.message))
    .filter(({ prompt }) => !hooks.holdsBack(prompt) && prompt?.edits === undefined);
  const isChatter = ({ prompt, message: other, waitsFor }: StoredMessage): boolean =>
    prompt?.kind === "unaddressed" && !awaitsTranscript(other) && !waitsFor;
  return own.every(isChatter) ? own.map(({ id }) => id) : [];
}

/** Tells the session that these versions of a message no longer stand. */
export function withdraw(scope: Scope, setups: Setups, versions: StoredMessage[], by?: "edit"): void {
  const latest = versions.at(-1);
  if (!latest || !scope.session()) return;
  const gone = versions.map(({ id }) => id);
  const chatter =
    isWaiting(latest) && latest.prompt?.kind === "request" ? chatterBeside(scope, setups, latest, gone) : [];
  scope.send({
    type: "deleted",
    messages: [...gone, ...chatter],
    ...(chatter.length > 0 && { chatter }),
    ...(by && { by }),
  });
  withdrawReviews(scope, ({ turn }) => gone.includes(turn));
}

export function admitDeletion(scope: Scope, deletion: InboundMessage, setups: Setups): Receipt {
  const taken = takenOf(versionsOf(scope.stored, deletion), scope.key);
  const latest = taken.at(-1);
  if (!latest) return turnAway(scope, deletion, UNKNOWN);
  if (deletion.sender.id !== PLATFORM.id && !isSameSender(deletion, latest.message))
    return turnAway(scope, deletion, NOT_THE_AUTHOR);
  if (latest.message.revised === "deleted")
    return turnAway(scope, deletion, {
      fate: "duplicate",
      reason: "its message had been deleted already",
      into: latest.id,
    });

  const wasWaiting = isWaiting(latest);
  const before = scope.records.length;
  withdraw(scope, setups, taken);
  if (scope.session() && scope.contentOf(latest.id).message.revised !== "deleted") return asNotTaken(scope, deletion);
  const hasErased =
    scope.forOthers.length > 0 ||
    scope.records.slice(before).some(({ type }) => type === "entryContent" || type === "history");
  const reason = wasWaiting ? REASONS.cancelled : hasErased ? REASONS.erased : REASONS.absent;
  const { id } = addMessage(scope, { message: excerptOf(deletion) }, { fate: "applied", reason, into: latest.id });
  return { id, duplicate: false };
}
