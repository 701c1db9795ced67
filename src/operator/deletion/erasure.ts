import { isDeepStrictEqual } from "node:util";
import type { Chunk } from "../../../machines/chunk.ts";
import type { Incoming } from "../../../machines/message.ts";
import type { AssistantEntry, EntryPart, Media, TranscriptEntry, UserEntry } from "../../../machines/transcript.ts";
import { bytesIn } from "../../../storage/agent/files.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { StoredMessage, TimelineStep } from "../../../storage/agent/messages.ts";
import type { OutboxEntry } from "../../../storage/agent/outbox.ts";
import type { Task } from "../../../storage/agent/tasks.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { isHookKey } from "../../agent/hooks/chain.ts";
import { textIn, textPart } from "../../agent/prompt/messages.ts";
import { callsIn, isJsonObject } from "../../agent/tools/results.ts";
import { CRON_TOOL } from "../../config/tool-rules.ts";
import { textOfReplyFile } from "../../outbound/overflow.ts";
import { fileOfPart, type Parts, partsOf, wordsOf } from "./contents.ts";
import { type Mask, maskFor, maskJson } from "./echoes.ts";
import { frameOf, withoutReactionTo } from "./frames.ts";
import type { Share } from "./share.ts";

/** A row, and what it becomes. Without `after` it goes. */
export interface Change<Row, After> {
  row: Row;
  after?: After;
}

/** What takes a person out of a session that others share. */
export interface Erasure {
  messages: Change<StoredMessage, Incoming>[];
  /** A hook's reason for refusing somebody else may quote them. */
  timelines: Change<StoredMessage, TimelineStep[]>[];
  entries: Change<StoredEntry, TranscriptEntry>[];
  sends: Change<OutboxEntry, Chunk>[];
  tasks: Change<Task, Task>[];
  jobs: Change<Job, Job>[];
  asides: number[];
}

export const gone = <Row>(changes: Change<Row, unknown>[]): Row[] =>
  changes.flatMap(({ row, after }) => (after ? [] : [row]));

const DELETED_FILE = "[A file was deleted here.]";

/** `revise` returns what a row is to hold, which may be what it holds, or nothing if it goes. */
function changesOf<Row, Content>(
  rows: readonly Row[],
  contentOf: (row: Row) => Content,
  revise: (row: Row) => Content | undefined,
): Change<Row, Content>[] {
  return rows.flatMap((row) => {
    const after = revise(row);
    return after && isDeepStrictEqual(after, contentOf(row)) ? [] : { row, after };
  });
}

/** The texts of the reminders that a reply has set. */
function remindersIn({ content }: AssistantEntry): string[] {
  return callsIn(content).flatMap(({ name, arguments: args }) =>
    name === CRON_TOOL.name && isJsonObject(args) && typeof args.message === "string" ? args.message : [],
  );
}

class Eraser {
  readonly #parts = new Map<number, Parts>();
  readonly #theirEntries: Set<StoredEntry>;
  readonly #theirFiles: { data: string }[];
  readonly #mask: Mask;
  /** The IDs that the platform gave the replies to them. */
  readonly #replyIds: Set<string>;
  /** Something of theirs has been in the model's context since the last reset. */
  #hasBeenSeen = false;

  constructor(private readonly share: Share) {
    for (const { id, entry } of share.rows.entries)
      if (entry.role === "user") this.#parts.set(id, partsOf(share, id, entry));
    this.#theirEntries = new Set(share.entries);
    this.#theirFiles = [...this.#parts.values()].flatMap(({ theirFiles }) => theirFiles.flatMap(fileOfPart));
    this.#replyIds = new Set(share.sends.flatMap(({ address, platformId: id }) => (id ? `${address.to} ${id}` : [])));
    this.#mask = this.#createMask();
  }

  erasure(): Erasure | undefined {
    const { rows, person } = this.share;
    const asides = rows.asides.flatMap(({ id, line }) => (person.isNamedIn(line) ? id : []));
    // Without a sure trace, a name that the model has used is that of a namesake.
    if (!this.#hasTrace() && asides.length === 0) return undefined;
    const [sends, tasks] = [new Set(this.share.sends), new Set(this.share.tasks)];
    return {
      messages: changesOf(
        rows.messages,
        ({ message }) => message,
        ({ id, message }) => (this.share.messageIds.has(id) ? undefined : this.#message(message)),
      ),
      timelines: changesOf(
        rows.messages.filter(({ id }) => !this.share.messageIds.has(id)),
        ({ timeline }) => timeline,
        ({ timeline }) =>
          timeline.map((step) => (isHookKey(step.key) ? { ...step, reason: this.#mask(step.reason) } : step)),
      ),
      entries: changesOf(
        rows.entries,
        ({ entry }) => entry,
        (stored) => this.#entry(stored),
      ),
      sends: changesOf(
        rows.sends,
        ({ chunk }) => chunk,
        (send) => (sends.has(send) ? undefined : this.#chunk(send.chunk)),
      ),
      tasks: changesOf(
        rows.tasks,
        (task) => task,
        (task) => (tasks.has(task) ? this.#keptTakeover(task) : this.#task(task)),
      ),
      jobs: changesOf(
        rows.jobs,
        (job) => job,
        (job) => (this.share.jobs.includes(job) ? undefined : this.#job(job)),
      ),
      asides,
    };
  }

  #hasTrace(): boolean {
    const { rows, person, messages, entries, sends, tasks, jobs } = this.share;
    const { origin, lastRoute } = rows.session ?? {};
    const refersToThem = ({ channel, ReplyToSender, ReplyToBody = "", recent = [] }: Incoming): boolean =>
      [ReplyToSender, ...recent.map(({ sender }) => sender)].some((sender) => person.is(channel, sender)) ||
      person.isSubjectOf(ReplyToBody);
    return (
      [messages, entries, sends, tasks, jobs].some(({ length }) => length > 0) ||
      [...this.#parts.values()].some(({ theirBlocks }) => theirBlocks.length > 0) ||
      rows.messages.some(({ message }) => refersToThem(message)) ||
      rows.tasks.some(({ outcome }) => person.isSubjectOf(outcome?.by ?? "")) ||
      (origin !== undefined && person.hasChat(origin.channel, origin.peer.id)) ||
      person.isAt(lastRoute)
    );
  }

  #createMask(): Mask {
    const { rows, person, messages, messageIds, hasSaid, otherNames, jobs } = this.share;
    const theirs = [
      ...messages.flatMap(({ message }) => wordsOf(message)),
      ...jobs.flatMap((job) => (job.maker ? job.message : [])),
    ];
    // Any other row may be the bot's own reply, or a reaction that quotes them.
    const others = rows.messages.flatMap(({ id, message, prompt }) =>
      prompt && !messageIds.has(id) ? wordsOf(message) : [],
    );
    let hasBegun = false;
    for (const stored of rows.entries) {
      const { entry } = stored;
      const { theirBlocks = [], theirFiles = [] } = this.#parts.get(stored.id) ?? {};
      const isTheirs = this.#theirEntries.has(stored);
      hasBegun ||= isTheirs || theirBlocks.length > 0;
      theirs.push(...theirBlocks.flatMap(({ kind, text }) => (kind === "message" ? text : [])), textIn(theirFiles));
      if (entry.role === "user")
        for (const said of entry.said)
          (hasSaid(said) || (isTheirs && !said.messageId) ? theirs : others).push(said.text);
      if (entry.role === "marker" && entry.line?.messageId) (isTheirs ? theirs : others).push(entry.line.text);
      if (entry.role === "assistant" && isTheirs) theirs.push(...remindersIn(entry));
      if (entry.role === "assistant" && !hasBegun) others.push(textIn(entry.content));
    }
    return maskFor({ ...person.traces, theirs, others, otherNames });
  }

  #isTheirFile(file: { data: string }): boolean {
    return this.#theirFiles.some((theirs) => bytesIn(theirs) === bytesIn(file) && theirs.data === file.data);
  }

  /** Somebody else's message, without what it quotes of theirs. */
  #message(message: Incoming): Incoming {
    const { person } = this.share;
    const { id, channel, to, peer, about, ReplyToId, ReplyToBody, ReplyToSender, recent, Body } = message;
    const revised = { ...message };
    const isReplyToThem = this.#replyIds.has(`${to ?? peer.id} ${ReplyToId ?? about?.messageId}`);
    if (person.is(channel, ReplyToSender) || isReplyToThem || person.isSubjectOf(ReplyToBody ?? "")) {
      for (const field of ["ReplyToBody", "ReplyToSender", "ReplyToAttachments"] as const) delete revised[field];
    } else if (ReplyToBody) revised.ReplyToBody = this.#mask(ReplyToBody);
    if (recent)
      revised.recent = recent
        .filter((earlier) => !person.is(channel, earlier.sender))
        .map((earlier) => (earlier.sender.isSelf ? { ...earlier, text: this.#mask(earlier.text) } : earlier));
    if (Body && about?.type === "reaction") revised.Body = withoutReactionTo(Body, person, this.#mask);
    // A platform may hand the bot its own reply back.
    if (this.#replyIds.has(`${to ?? peer.id} ${id}`)) delete revised.Body;
    return revised;
  }

  #entry(stored: StoredEntry): TranscriptEntry | undefined {
    const { entry } = stored;
    if (entry.role === "compaction")
      return this.#hasBeenSeen || this.#mask(entry.summary) !== entry.summary ? undefined : entry;
    // A hook or a tool may have worded it. No model is shown it, so it is in no summary.
    if (entry.role === "notice" && !this.#theirEntries.has(stored)) return { ...entry, text: this.#mask(entry.text) };
    const revised = this.#revised(stored);
    this.#hasBeenSeen = entry.role !== "reset" && (this.#hasBeenSeen || !isDeepStrictEqual(revised, entry));
    return revised;
  }

  #revised(stored: StoredEntry): TranscriptEntry | undefined {
    const { id, entry } = stored;
    const parts = this.#parts.get(id);
    if (entry.role === "user" && parts) return this.#userEntry(entry, parts, this.#theirEntries.has(stored));
    if (this.#theirEntries.has(stored)) return undefined;
    if (entry.role === "assistant") return this.#reply(entry);
    if (entry.role === "toolResult") {
      const revised = { ...entry, content: entry.content.map((part) => this.#toolPart(part)) };
      if (entry.details !== undefined) revised.details = maskJson(entry.details, this.#mask);
      if (entry.media) revised.media = entry.media.filter((file) => !this.#isTheirFile(file));
      return revised;
    }
    // Any other line is a person's own.
    if (entry.role !== "marker" || entry.line?.messageId !== undefined) return entry;
    const line = entry.line && { line: { ...entry.line, text: this.#mask(entry.line.text) } };
    // What the gateway says by itself holds nobody's words, and is recognised by its text.
    return line || entry.text.includes('"') ? { ...entry, text: this.#mask(entry.text), ...line } : entry;
  }

  #userEntry(entry: UserEntry, parts: Parts, isTheirs: boolean): UserEntry | undefined {
    const { person, hasSaid } = this.share;
    const blocks = parts.blocks
      .filter((block) => !parts.theirBlocks.includes(block))
      .map((block) => {
        const text = block.kind === "quote" ? this.#maskedQuote(block.text) : block.text;
        return { ...block, text: withoutReactionTo(text, person, this.#mask) };
      });
    const said = entry.said.filter((one) => !hasSaid(one));
    // Only a room's frame has labels, and with them other people's lines that no other entry has.
    const hasOthers =
      parts.theirBlocks.some(({ kind }) => kind === "message") && blocks.some(({ kind }) => kind === "message");
    if (isTheirs && (entry.said.every(({ messageId }) => !messageId) || (said.length === 0 && !hasOthers)))
      return undefined;
    const isSame = isDeepStrictEqual(blocks, parts.blocks) && parts.theirFiles.length === 0;
    if (isSame && !isTheirs && !parts.awaitsTheirFiles) return entry;

    const frame = frameOf(said.length > 0 ? blocks : blocks.filter(({ kind }) => kind !== "metadata"));
    const files = parts.files.filter((part) => !parts.theirFiles.includes(part));
    const revised: UserEntry = { ...entry, said, content: [...(frame === "" ? [] : [textPart(frame)]), ...files] };
    if (entry.parts) revised.parts = this.#lengthsLeft(entry, entry.parts);
    if (parts.awaitsTheirFiles) {
      const sent = said.flatMap(({ messageId }) => this.share.message(messageId)?.message.attachments ?? []);
      const unfetched = entry.unfetched?.filter(({ ref }) => sent.some((file) => file.ref === ref));
      revised.unfetched = unfetched?.length ? unfetched : undefined;
    }
    return revised;
  }

  #maskedQuote(quote: string): string {
    const lines = quote.split("\n");
    return lines.map((line, index) => (index > 0 && index < lines.length - 1 ? this.#mask(line) : line)).join("\n");
  }

  #lengthsLeft({ said }: UserEntry, lengths: number[]): number[] {
    const rest = [...said];
    return lengths
      .map((length) => rest.splice(0, length).filter((one) => !this.share.hasSaid(one)).length)
      .filter(Boolean);
  }

  /** A provider refuses thinking that no longer fits its signature, so that goes. */
  #reply(entry: AssistantEntry): AssistantEntry {
    const content = entry.content.flatMap((part): AssistantEntry["content"] => {
      if (part.type === "thinking") return this.#mask(part.thinking) === part.thinking ? [part] : [];
      if (part.type === "text") return [{ ...part, text: this.#mask(part.text) }];
      return [{ ...part, arguments: maskJson(part.arguments, this.#mask) }];
    });
    return { ...entry, content };
  }

  #toolPart(part: EntryPart): EntryPart {
    if (fileOfPart(part).some((file) => this.#isTheirFile(file))) return textPart(DELETED_FILE);
    return part.type === "text" ? { ...part, text: this.#mask(part.text) } : part;
  }

  #chunk(chunk: Chunk): Chunk | undefined {
    const { content, media, buttons } = chunk;
    if (media && this.#isTheirFile(media)) return undefined;
    const spans = content.spans.map((span) => (span.type === "link" ? { ...span, url: this.#mask(span.url) } : span));
    return {
      ...chunk,
      content: { text: this.#mask(content.text), spans },
      ...(media && { media: this.#replyFile(media) }),
      ...(buttons && { buttons: buttons.map((button) => ({ ...button, label: this.#mask(button.label) })) }),
    };
  }

  #replyFile(media: Media): Media {
    const text = textOfReplyFile(media);
    return text === undefined ? media : { ...media, data: Buffer.from(this.#mask(text)).toString("base64") };
  }

  #task(task: Task): Task {
    const revised = { ...task };
    if (revised.kind === "approval") revised.arguments = maskJson(revised.arguments, this.#mask);
    if (revised.kind === "review") revised.text = this.#mask(revised.text);
    if (revised.kind === "takeover" && revised.reason) revised.reason = this.#mask(revised.reason);
    const { outcome } = task;
    if (outcome && this.share.person.isSubjectOf(outcome.by ?? ""))
      revised.outcome = { status: outcome.status, at: outcome.at, by: "somebody who has been forgotten" };
    return revised;
  }

  /** The model worded a reminder, and would go on repeating them in it. */
  #job(job: Job): Job {
    return job.maker ? { ...job, name: this.#mask(job.name), message: this.#mask(job.message) } : job;
  }

  /** A person who has taken a room over keeps it, if another of its messages can stand for the one that goes. */
  #keptTakeover(task: Task): Task | undefined {
    if (task.kind !== "takeover" || task.outcome || task.chat.peer.kind === "direct") return undefined;
    const { rows, messageIds } = this.share;
    const other = rows.messages.findLast(
      ({ id, message }) => !messageIds.has(id) && message.peer.id === task.chat.peer.id,
    );
    return other && { ...task, messageId: other.id, sender: undefined, reason: task.reason && "" };
  }
}

/** Nothing if the session has no trace of them. */
export const erasureOf = (share: Share): Erasure | undefined => new Eraser(share).erasure();
