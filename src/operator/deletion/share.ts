import type { Incoming } from "../../../machines/message.ts";
import type { MarkerEntry, Said, UserEntry } from "../../../machines/transcript.ts";
import type { SessionRows } from "../../../storage/agent/erasing.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { StoredMessage } from "../../../storage/agent/messages.ts";
import type { OutboxEntry } from "../../../storage/agent/outbox.ts";
import type { Task } from "../../../storage/agent/tasks.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { afterLabel } from "../../agent/framing/escape.ts";
import { getOrCreate } from "../../config/setting.ts";
import { readingsOfKey } from "../../routing/parse-key.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { type Block, blocksOf } from "./frames.ts";
import type { Person } from "./person.ts";

const HEADER_SENDER = / - sender \(untrusted\): (.*)\]$/;
const TRIGGERED = /^\[(?:Scheduled turn|Webhook)\b/;
const REMINDER_SENDER = /^\[Scheduled turn - a reminder that (.*) set earlier /;

export const isImported = ({ messageId }: Said): boolean => messageId === 0;
/** An imported message has its sender's label, unless OpenClaw did not note who wrote it. */
export const hasNoSender = ({ sender }: Pick<Said, "sender">): boolean => sender === "user";

/** A message that is only a file has no frame, and the file comes first. */
export function splitFrame({ content, said }: UserEntry): { frame: string; files: UserEntry["content"] } {
  const [first] = content;
  const isFile = first?.type !== "text" || /^(?:\[Attachment not shown|Attached file )/.test(first.text);
  const hasFrame = first?.type === "text" && (!isFile || said.some(({ text }) => text !== ""));
  return hasFrame ? { frame: first.text, files: content.slice(1) } : { frame: "", files: content };
}

export const isTriggered = (entry: UserEntry): boolean => TRIGGERED.test(splitFrame(entry).frame);

/** Which of one session's rows are a person's. */
export class Share {
  /** Their messages. */
  readonly messages: StoredMessage[];
  /** The IDs of their messages, also of those that only the transcript still has. */
  readonly messageIds: Set<number>;
  /** The turns that answered them. */
  readonly turns: Set<number>;
  /** What they said, what their turns wrote, and what the gateway has noted of them. */
  readonly entries: StoredEntry[];
  readonly tasks: Task[];
  readonly sends: OutboxEntry[];
  /** Their reminders, and the jobs that deliver to them. Even in a session that is theirs alone, no other is. */
  readonly jobs: Job[];
  readonly otherNames: Set<string>;
  /** The session is theirs alone. */
  readonly isWhole: boolean;
  readonly #byId: Map<number, StoredMessage>;
  readonly #byEntry = new Map<number | null, StoredMessage[]>();
  readonly #hasKey: boolean;

  constructor(
    readonly key: string,
    readonly rows: SessionRows,
    readonly person: Person,
  ) {
    this.#byId = new Map(rows.messages.map((stored) => [stored.id, stored]));
    const { origin } = rows.session ?? {};
    const wasLast = origin?.peer.kind === "direct" && person.hasChat(origin.channel, origin.peer.id);
    // The key of a linked name, or one without a channel, is theirs only if they have written there.
    const readings = readingsOfKey(key);
    const isDirect = readings.some(({ kind }) => kind === "direct");
    this.#hasKey = person.hasKey(key) && (readings.every(({ channel }) => channel) || wasLast);

    this.messages = rows.messages.filter(({ message }) => person.owns(message));
    for (const stored of this.messages) getOrCreate(this.#byEntry, stored.entryId, () => []).push(stored);
    const others = rows.messages.filter(({ message }) => !person.owns(message));
    this.jobs = rows.jobs.filter((job) => person.ownsJob(job));
    const otherMakers = rows.jobs.flatMap((job) => (person.ownsJob(job) ? [] : (job.maker ?? [])));
    this.otherNames = new Set(
      [...others.map(({ message }) => message), ...otherMakers].flatMap(({ sender }) => sender?.name ?? []),
    );
    this.messageIds = new Set(this.messages.map(({ id }) => id));
    this.turns = new Set(this.messageIds);
    const othersSaid = this.#sortSaid();
    for (const { sender } of othersSaid) this.otherNames.add(sender);

    // In a customer's own session, what an operator wrote to them is theirs too.
    const isThirdParty = ({ channel, sender }: Incoming): boolean =>
      !isDirect || (channel !== WEBCHAT && sender !== undefined);
    const isAlone =
      !others.some(({ message }) => isThirdParty(message)) &&
      !otherMakers.some(isThirdParty) &&
      !othersSaid.some((said) => {
        const stored = this.#byId.get(said.messageId);
        return stored ? isThirdParty(stored.message) : !isDirect || (said.channel !== WEBCHAT && !isImported(said));
      });
    const hasTrace = this.messageIds.size + this.jobs.length > 0 || (isDirect && wasLast) || this.#hasKey;
    const hasRows = rows.session !== undefined || rows.messages.length + this.jobs.length > 0;
    this.isWhole = isAlone && hasTrace && hasRows && (isDirect || readings.length === 0);

    this.entries = this.isWhole ? rows.entries : this.#theirEntries();
    this.tasks = rows.tasks.filter((task) => this.isWhole || this.#ownsTask(task));
    this.sends = this.#theirSends();
  }

  /** Nothing if it has been pruned. */
  message(id: number): StoredMessage | undefined {
    return this.#byId.get(id);
  }

  /** Those of their messages that a transcript entry holds or tells of. */
  inEntry(id: number): StoredMessage[] {
    return this.#byEntry.get(id) ?? [];
  }

  readonly hasSaid = ({ messageId }: Said): boolean => this.messageIds.has(messageId);

  /** Adds what they said to `messageIds` and `turns`, and returns the rest. */
  #sortSaid(): Said[] {
    return this.rows.entries.flatMap(({ turn, entry }) => {
      if (entry.role === "marker" && entry.line?.messageId !== undefined) {
        const said = { ...entry.line, messageId: entry.line.messageId };
        if (!this.#ownsMarker(entry, 0)) return [said];
        this.messageIds.add(said.messageId);
      }
      if (entry.role !== "user") return [];
      const theirs = entry.said.filter((said) => this.#wrote(said, entry));
      for (const { messageId } of theirs) this.messageIds.add(messageId);
      if (theirs.length > 0 && turn !== null) this.turns.add(turn);
      return entry.said.filter((said) => !theirs.includes(said));
    });
  }

  #wrote(said: Said, entry: UserEntry): boolean {
    const { person } = this;
    const { channel, ids, names } = person.traces;
    const stored = this.#byId.get(said.messageId);
    if (stored) return person.owns(stored.message);
    if (said.channel !== channel || isImported(said)) return false;
    const label = (HEADER_SENDER.exec(entry.header ?? "") ?? REMINDER_SENDER.exec(splitFrame(entry).frame))?.[1];
    if (label !== undefined) return person.hasLabel(label);
    const [start = ""] = afterLabel(said.text).split("\n");
    const holdsIt = (block: Block): boolean => block.kind === "message" && block.text.includes(start);
    // The history that comes before it may hold the same words.
    const labelled = blocksOf(splitFrame(entry).frame).filter(holdsIt);
    const own = labelled.findLast((block) => block.label?.startsWith(said.sender)) ?? labelled.at(-1);
    if (own && !own.text.startsWith(start || "\n")) return person.hasLabel(own.label ?? "");
    // Release 0.1.0 kept only the name with a direct message.
    return (
      this.#hasKey || ids.includes(said.sender) || (names.includes(said.sender) && !this.otherNames.has(said.sender))
    );
  }

  #ownsMarker({ line, place = line, text }: MarkerEntry, at: number): boolean {
    const { person } = this;
    if (place && person.hasChat(place.channel, place.peerId)) return true;
    if (line && line.messageId === undefined) return person.hasPosted(at, line);
    const stored = this.#byId.get(line?.messageId ?? 0);
    if (stored) return person.owns(stored.message);
    const isOnChannel = (place?.channel ?? person.traces.channel) === person.traces.channel;
    return isOnChannel && blocksOf(text).some(({ kind, label = "" }) => kind === "message" && person.hasLabel(label));
  }

  #theirEntries(): StoredEntry[] {
    const { person } = this;
    // An imported entry has no turn, so it belongs to the question before it.
    let isInImportedTurn = false;
    const isTheirs = ({ channel, sender, text }: Said): boolean =>
      hasNoSender({ sender }) ? person.isNamedIn(text) : channel === person.traces.channel && person.hasLabel(sender);
    return this.rows.entries.filter(({ at, turn, entry }) => {
      if (entry.role === "user") {
        isInImportedTurn = entry.said.some((said) => isImported(said) && isTheirs(said));
        return isInImportedTurn || entry.said.some(this.hasSaid);
      }
      if (entry.role === "reset" || entry.role === "compaction") return false;
      if (turn !== null && this.turns.has(turn)) return true;
      if (entry.role === "marker") return this.#ownsMarker(entry, at);
      if (entry.role === "notice" && person.isSubjectOf(entry.text)) return true;
      return turn === null && isInImportedTurn;
    });
  }

  #ownsTask({ messageId, chat, sender }: Task): boolean {
    return this.turns.has(messageId) || this.person.is(chat.address.channel, sender) || this.person.isAt(chat.address);
  }

  #theirSends(): OutboxEntry[] {
    const { person } = this;
    const sends = this.rows.sends.filter(({ kind }) => kind !== "draft");
    if (this.isWhole) return sends;
    // Only one chunk of a notice may name its subject, but all were stored at the same moment.
    const notices = sends.filter(({ kind, chunk }) => kind === "notice" && person.isSubjectOf(chunk.content.text));
    const moments = new Set([
      ...notices.map(({ turn, createdAt }) => `${turn} ${createdAt}`),
      ...this.tasks.map(({ createdAt }) => `null ${createdAt}`),
    ]);
    return sends.filter(
      ({ turn, kind, address, createdAt }) =>
        this.turns.has(turn ?? 0) || person.isAt(address) || (kind === "notice" && moments.has(`${turn} ${createdAt}`)),
    );
  }
}
