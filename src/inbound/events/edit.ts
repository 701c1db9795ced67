import { agentText, type Attachment, type InboundMessage } from "../../../machines/message.ts";
import type { Prompt, StoredMessage } from "../../../storage/agent/messages.ts";
import { isWaiting } from "../../agent/revisions.ts";
import type { Setups } from "../../agent/setups.ts";
import { Turn } from "../../agent/turn.ts";
import { addMessage } from "../../decisions/fates.ts";
import type { Scope } from "../../decisions/scope.ts";
import type { Authority } from "../../rules/access/authority.ts";
import { Admission } from "../admission.ts";
import { Judgement } from "../judgement.ts";
import { type Placement, type Receipt, turnAway } from "../placement.ts";
import { asNotTaken, withdraw } from "./deletion.ts";
import { filesIn, isSameSender, NOT_THE_AUTHOR, takenOf, UNKNOWN, versionsOf, wasAddressed } from "./versions.ts";

/** Retention keeps a message at least this long, so a newer one that is not stored was never seen. */
const SHORTEST_RETENTION_MS = 86_400_000;

const DELETED = { fate: "refused", reason: "its message has been deleted" } as const;
const NEVER_SHOWN = {
  fate: "refused",
  reason: "the model was never shown its message, and it adds no mention",
} as const;

/** Such an edit changed nothing, so the next one is about the wording before it. */
const wasNotTaken = ({ message, fate, entryId }: StoredMessage): boolean =>
  message.about !== undefined && fate === "set_aside" && entryId === null;

const outlineOf = (attachments: Attachment[] = []): string =>
  JSON.stringify(attachments.map(({ kind, fileName, bytes }) => [kind, fileName, bytes]));

/**
 * An edit that has passed screening. It is judged like a message, and then either changes the one that it is about, as
 * the session's chart decides, or is admitted as a message of its own.
 */
export class EditAdmission {
  readonly #versions: StoredMessage[];
  readonly #taken: StoredMessage[];
  readonly #newFiles: Attachment[] | undefined;
  readonly #placement: Placement;
  readonly #edit: InboundMessage;
  readonly #judgement: Judgement;

  constructor(
    private readonly scope: Scope,
    placement: Placement,
    authority: Authority,
    private readonly setups: Setups,
  ) {
    this.#versions = versionsOf(scope.stored, placement.message);
    this.#taken = takenOf(this.#versions, scope.key).filter((one) => !wasNotTaken(one));
    // Platforms leave the files out of some edits, and give the same file a new reference in others.
    const [files, oldFiles] = [placement.message.attachments, filesIn(this.#taken)];
    this.#newFiles = files?.length && outlineOf(files) !== outlineOf(oldFiles) ? files : undefined;
    this.#edit = { ...placement.message, attachments: this.#newFiles ?? oldFiles };
    this.#placement = { ...placement, message: this.#edit };
    this.#judgement = new Judgement(scope, setups.current, this.#placement, authority);
  }

  run(): Receipt {
    const { scope } = this;
    const latest = this.#taken.at(-1);
    if (!latest) return this.#isFirstHeard() ? this.#asMessage() : turnAway(scope, this.#edit, UNKNOWN);
    const objection = this.#objection(latest);
    if (objection) return turnAway(scope, this.#edit, objection);
    // It is refused as any such command is.
    if (this.#judgement.refusal()) return this.#asMessage();

    const prompt = this.#plainPrompt();
    if (isWaiting(latest) ? this.#changesKind(latest, prompt) : this.#asksAnew(latest, prompt)) {
      if (!latest.entryId) withdraw(scope, this.setups, [latest], "edit");
      // Otherwise both wordings would be answered.
      return isWaiting(scope.messageState(latest.id)) ? asNotTaken(scope, this.#edit) : this.#asMessage();
    }
    return latest.prompt && scope.session() ? this.#handOver(latest, prompt) : turnAway(scope, this.#edit, NEVER_SHOWN);
  }

  /** It is a request for other agents of its broadcast. */
  get #sitsOut(): boolean {
    return this.#judgement.gate.outcome !== "history" && this.#placement.broadcast?.sitsOut === true;
  }

  /** Some platforms show a bot only the messages that mention it. A refused message is given a second chance. */
  #isFirstHeard(): boolean {
    const { peer, firstSentAt = Infinity } = this.#edit;
    if (this.#versions.length > 0) return this.#versions.every(({ fate }) => fate === "refused");
    const isRecent = this.scope.now - firstSentAt < SHORTEST_RETENTION_MS;
    return isRecent && peer.kind !== "direct" && this.#judgement.gate.mentioned;
  }

  #objection({ id: into, message }: StoredMessage): Parameters<typeof turnAway>[2] | undefined {
    const edit = this.#edit;
    if (!isSameSender(edit, message)) return NOT_THE_AUTHOR;
    if (message.revised === "deleted") return DELETED;
    const lastEditAt = message.editedAt ?? (message.about && message.sentAt) ?? 0;
    if (lastEditAt > (edit.sentAt ?? Infinity))
      return { fate: "duplicate", reason: "a later edit had come before it", into };
    const isSame = agentText(edit) === agentText(message) && !this.#newFiles;
    return isSame ? { fate: "duplicate", reason: "it leaves the message as it was", into } : undefined;
  }

  /** Nothing if it is a command, or is not for this agent. */
  #plainPrompt(): Prompt | undefined {
    const outcome = this.#judgement.outcome();
    const prompt = this.#judgement.promptOf(outcome);
    const isPlain = !prompt?.fromCommand && outcome.answer === undefined && outcome.overrides === undefined;
    return isPlain && !this.#sitsOut ? prompt : undefined;
  }

  /** A message that waits keeps its place only if it stays what it was. */
  #changesKind({ prompt: before }: StoredMessage, prompt: Prompt | undefined): boolean {
    if (!prompt || !before || before.fromCommand || this.#newFiles) return true;
    const { kind, claimedBy, guest = prompt.guest } = before;
    return prompt.kind !== kind || prompt.claimedBy !== claimedBy || prompt.guest !== guest;
  }

  /** Any other starts something only by a new mention, or as a command during its run. */
  #asksAnew({ fate, joined, entryId }: StoredMessage, prompt: Prompt | undefined): boolean {
    if (this.#sitsOut) return false;
    if (this.#judgement.gate.mentioned && !this.#taken.some(wasAddressed)) return true;
    const hasJoined = (fate === "merged" || fate === "steered") && joined !== null;
    const leadsFate = hasJoined ? this.scope.messageState(joined)?.fate : fate;
    return !prompt && entryId !== null && leadsFate === "running";
  }

  #asMessage(): Receipt {
    return new Admission(this.scope, this.#placement, this.setups).run();
  }

  #handOver({ id: messageId }: StoredMessage, plain: Prompt | undefined): Receipt {
    const { scope } = this;
    // The message has brought its own files and those that it quotes.
    const message = { ...this.#edit, attachments: this.#newFiles, ReplyToAttachments: undefined };
    const prompt = plain ?? { kind: "unaddressed", text: agentText(message), directives: {}, mentioned: false };
    const content = { message, prompt: this.setups.hooks.has("beforeTurn") ? { ...prompt, edits: messageId } : prompt };
    // Waking may rebuild the session, which would take an edit that is stored already for a new message.
    scope.host.router.snapshotOf(scope);
    const { id } = addMessage(scope, content, { fate: "received", reason: "it edits an earlier message" });
    const signal = Turn.inScope(this.setups, scope, id).toSignal();
    // It waits for the hooks as a message does, and comes back as an edit.
    scope.send(signal.needsCheck ? signal : { type: "edited", messageId, input: signal.input });
    return { id, duplicate: false };
  }
}
