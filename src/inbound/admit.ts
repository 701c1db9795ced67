import { reasonInWords, type Verdict } from "../../machines/fate.ts";
import type { Incoming } from "../../machines/message.ts";
import type { Prompt } from "../../storage/agent/messages.ts";
import type { Setups } from "../agent/setups.ts";
import { isFromGuest, Turn } from "../agent/turn.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { isOutage } from "../decisions/decision.ts";
import { addMessage, type NewMessage } from "../decisions/fates.ts";
import type { Scope } from "../decisions/scope.ts";
import { messageOf, UserError } from "../errors.ts";
import { Admission } from "./admission.ts";
import { admitDeletion } from "./events/deletion.ts";
import { EditAdmission } from "./events/edit.ts";
import { admitReaction } from "./events/reaction.ts";
import { asDuplicate, type Placement, type Receipt } from "./placement.ts";
import { withoutBannedQuote } from "./quoted.ts";

/** For an edit, a deletion or a reaction that has passed screening. A press is a message. */
function admitEvent(scope: Scope, placement: Placement, setups: Setups): Receipt | undefined {
  const { message, screened, isRetry } = placement;
  const type = message.about?.type;
  if (type === undefined || type === "button" || !screened.admitted) return undefined;
  const duplicate = isRetry ? undefined : asDuplicate(scope, message);
  if (duplicate) return duplicate;
  if (type === "edit") return new EditAdmission(scope, placement, screened.authority, setups).run();
  return type === "deletion" ? admitDeletion(scope, message, setups) : admitReaction(scope, placement, setups.current);
}

/** Its sender's ban may have come since it was screened, and that ban's sweep found nothing stored. */
function underBans(scope: Scope, placement: Placement, { current: { bans } }: Setups): Placement {
  const { message, screened } = placement;
  if (!screened.admitted || message.about?.type === "deletion") return placement;
  const ban = bans.of(message);
  if (ban) return { ...placement, screened: { admitted: false, ...ban } };
  return { ...placement, message: withoutBannedQuote(scope, bans, message) };
}

export function admit(scope: Scope, placement: Placement, { setups, log }: SessionPorts): Receipt {
  try {
    const judged = underBans(scope, placement, setups);
    return scope.attempt(() => admitEvent(scope, judged, setups) ?? new Admission(scope, judged, setups).run());
  } catch (error) {
    if (isOutage(error)) throw error;
    log.error({ err: error, session: scope.key }, "a message could not be admitted");
    return setMessageAside(scope, { message: placement.message, problem: messageOf(error) });
  }
}

export function setMessageAside(scope: Scope, { message, problem }: { message: Incoming; problem: string }): Receipt {
  const { id } = addMessage(scope, { message }, { fate: "set_aside", reason: `admitting it failed: ${problem}` });
  return { id, duplicate: false };
}

/** Stores a message with its final fate, and does not touch its session. */
export function storeOnly(scope: Scope, { message, verdict }: { message: Incoming; verdict: Verdict }): Receipt {
  return asDuplicate(scope, message) ?? { id: addMessage(scope, { message }, verdict).id, duplicate: false };
}

/** Hands a copy of an unanswered message to its session. With a `placement`, it is admitted from the start. */
export function readmit(scope: Scope, retry: { id: number; placement?: Placement }, ports: SessionPorts): Receipt {
  const { id, placement } = retry;
  const original = scope.messageState(id);
  if (original?.joined !== null) throw new UserError("That message has just been retried.");
  const { message, prompt: stored } = scope.contentOf(id);
  // The hooks may answer otherwise by now, and its sender may have been taken off a list.
  const prompt: Prompt | undefined = stored && {
    ...stored,
    isChecked: undefined,
    edits: undefined,
    guest:
      stored.guest === true || isFromGuest(ports.setups.current, { message, prompt: { ...stored, guest: undefined } }),
  };
  if (message.revised === "deleted") throw new UserError("That message has just been deleted.");
  return scope.attempt(() => {
    const receipt = placement
      ? admit(scope, placement, ports)
      : handOver(scope, { message, prompt }, "an operator had it tried again", ports);
    const verdict = scope.messageState(receipt.id)?.timeline.at(-1);
    // A second refusal is not stored, so the first can be retried once the config is right.
    if (original.fate === "refused" && verdict?.fate === "refused")
      throw new UserError(`It was refused again: ${reasonInWords(verdict)}.`);
    scope.updateMessage(original, { joined: receipt.id });
    return receipt;
  });
}

export function handOver(scope: Scope, message: NewMessage, reason: string, { setups }: SessionPorts): Receipt {
  const { id } = addMessage(scope, message, { fate: "received", reason });
  scope.send(Turn.inScope(setups, scope, id).toSignal());
  return { id, duplicate: false };
}
