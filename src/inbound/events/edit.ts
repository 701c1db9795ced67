import { agentText, type Attachment, type InboundMessage, type Incoming } from "../../../machines/message.ts";
import type { StoredMessage } from "../../../storage/agent/messages.ts";
import { isWaiting } from "../../agent/revisions.ts";
import type { Setups } from "../../agent/setups.ts";
import { Turn } from "../../agent/turn.ts";
import { addMessage } from "../../decisions/fates.ts";
import type { Scope } from "../../decisions/scope.ts";
import type { Authority } from "../access/authority.ts";
import { Admission, SITS_OUT } from "../admission.ts";
import { Judgement } from "../judgement.ts";
import { type Placement, type Receipt, turnAway } from "../placement.ts";
import { isSameSender, NOT_THE_AUTHOR, takenOf, UNKNOWN, versionsOf } from "./versions.ts";

/** The run that has it is still under way. */
function isRunning(scope: Scope, { fate, joined, entryId }: StoredMessage): boolean {
  const lead = (fate === "merged" || fate === "steered") && joined !== null ? scope.messageState(joined)?.fate : fate;
  return entryId !== null && lead === "running";
}

/** One that has no prompt was a command, unless its agent sat a broadcast out. */
const wasAddressed = ({ prompt, timeline }: StoredMessage): boolean =>
  prompt?.mentioned ?? timeline[0]?.reason !== SITS_OUT;

const latestFiles = (versions: StoredMessage[]): Attachment[] | undefined =>
  versions.findLast(({ fate, message }) => fate !== "refused" && message.attachments?.length)?.message.attachments;

const outlineOf = (attachments: Attachment[] = []): string =>
  JSON.stringify(attachments.map(({ kind, fileName, bytes }) => [kind, fileName, bytes]));

/** Platforms leave the files out of some edits, and give the same file a new reference in others. */
const hasNewFiles = ({ attachments }: Incoming, versions: StoredMessage[]): boolean =>
  Boolean(attachments?.length) && outlineOf(attachments) !== outlineOf(latestFiles(versions));

/** Why an edit of a stored message changes nothing, if it does not. */
function asNoChange(
  scope: Scope,
  edit: InboundMessage,
  latest: StoredMessage,
  versions: StoredMessage[],
): Receipt | undefined {
  const { id: into, message } = latest;
  const repeats = (reason: string): Receipt => turnAway(scope, edit, { fate: "duplicate", reason, into });
  if (!isSameSender(edit, message)) return turnAway(scope, edit, NOT_THE_AUTHOR);
  if (message.revised === "deleted")
    return turnAway(scope, edit, { fate: "refused", reason: "its message has been deleted" });
  const isNewer = (other: StoredMessage): boolean =>
    other.message.about !== undefined &&
    other.fate !== "refused" &&
    (other.message.sentAt ?? 0) > (edit.sentAt ?? Infinity);
  if (versions.some(isNewer)) return repeats("a later edit had come before it");
  const isSame = agentText(edit) === agentText(message) && !hasNewFiles(edit, versions);
  return isSame ? repeats("it leaves the message as it was") : undefined;
}

/**
 * An edit that has passed screening. It is judged like a message, and then either changes the one that it is about, as
 * the session's chart decides, or is admitted as a message of its own.
 */
export function admitEdit(scope: Scope, given: Placement, authority: Authority, setups: Setups): Receipt {
  const versions = versionsOf(scope.stored, given.message);
  const taken = takenOf(versions, scope.key);
  const latest = taken.at(-1);
  const unchanged = latest && asNoChange(scope, given.message, latest, versions);
  if (unchanged) return unchanged;

  const newFiles = hasNewFiles(given.message, versions) ? given.message.attachments : undefined;
  const message = { ...given.message, attachments: newFiles ?? latestFiles(versions) };
  const placement = { ...given, message };
  const judgement = new Judgement(scope, setups.current, placement, authority);
  const asMessage = (): Receipt => new Admission(scope, placement, setups).run();
  const { gate } = judgement;
  const sitsOut = gate.outcome !== "history" && given.broadcast?.sitsOut === true;
  if (judgement.refusal()) return asMessage();
  if (!latest) {
    // Some platforms show a bot only the messages that mention it, so this may be the first that it hears of one.
    const isFirstHeard =
      versions.length === 0
        ? gate.mentioned && message.peer.kind !== "direct"
        : versions.every(({ fate }) => fate === "refused");
    return isFirstHeard ? asMessage() : turnAway(scope, message, UNKNOWN);
  }

  const outcome = judgement.outcome();
  const prompt = judgement.promptOf(outcome);
  const isCommand = !prompt || prompt.fromCommand || outcome.answer !== undefined || outcome.overrides !== undefined;
  const addsMention = gate.mentioned && !sitsOut && !taken.some(wasAddressed);
  const isAlike = prompt?.kind === latest.prompt?.kind && prompt?.claimedBy === latest.prompt?.claimedBy;
  const isNewMessage = isWaiting(latest)
    ? isCommand || sitsOut || !isAlike || latest.prompt?.fromCommand
    : addsMention || (isCommand && isRunning(scope, latest));
  if (isNewMessage) {
    if (scope.session() && !latest.entryId) scope.send({ type: "deleted", messages: [latest.id], by: "edit" });
    return asMessage();
  }
  if (!latest.prompt || !scope.session())
    return turnAway(scope, message, {
      fate: "refused",
      reason: "the model was never shown its message, and it adds no mention",
    });

  // After the answer a command is only text, like everything in an edit that is for another agent.
  const asText = { kind: "unaddressed", text: agentText(message), directives: {}, mentioned: false } as const;
  const content = { message: { ...message, attachments: newFiles }, prompt: isCommand || sitsOut ? asText : prompt };
  const { id } = addMessage(scope, content, { fate: "received", reason: "it edits an earlier message" });
  scope.send({ type: "edited", messageId: latest.id, input: Turn.inScope(setups, scope, id).toSignal().input });
  return { id, duplicate: false };
}
