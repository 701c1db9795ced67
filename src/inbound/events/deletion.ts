import { PLATFORM } from "../../../channels/contract.ts";
import type { InboundMessage } from "../../../machines/message.ts";
import { isWaiting } from "../../agent/revisions.ts";
import { addMessage } from "../../decisions/fates.ts";
import type { Scope } from "../../decisions/scope.ts";
import { excerptOf } from "../excerpt.ts";
import { type Receipt, turnAway } from "../placement.ts";
import { isSameSender, NOT_THE_AUTHOR, takenOf, UNKNOWN, versionsOf } from "./versions.ts";

export function admitDeletion(scope: Scope, deletion: InboundMessage): Receipt {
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

  const reason = isWaiting(latest)
    ? "it cancelled a message that was waiting"
    : "it took its message out of the context";
  const { id } = addMessage(scope, { message: excerptOf(deletion) }, { fate: "applied", reason, into: latest.id });
  if (scope.session()) scope.send({ type: "deleted", messages: taken.map((version) => version.id) });
  return { id, duplicate: false };
}
