import type { TranscriptEntry, UserEntry } from "../../machines/transcript.ts";
import {
  type LegacyLine,
  type LegacyMessage,
  lineSchema,
  messageSchema,
  SHOWN_ROLES,
  toEntry,
  toMarker,
} from "./format.ts";
import type { Line } from "./lines.ts";
import type { Scratch } from "./scratch.ts";
import { Tree } from "./tree.ts";

const NEWEST_VERSION = 4;

export interface Heartbeats {
  isPrompt(message: LegacyMessage): boolean;
  /** Whether the message says something to a person. */
  speaks(message: LegacyMessage): boolean;
}

export interface TranscriptSource {
  /** What a report calls it. */
  name: string;
  bytes: number;
  lines(): AsyncIterable<Line>;
  userEntry(message: LegacyMessage, at: number): Promise<UserEntry>;
  heartbeats: Heartbeats;
  /** The time of entries that have none. */
  at: number;
  scratch: Scratch;
  onProblem(message: string): void;
  onProgress(fraction: number): void;
}

/** Takes each event of a transcript: an entry of the conversation, or else a line to keep as it is. */
export interface Sink {
  /** Returns the entry's ID. A reset or compaction keeps from `keptId`, or else from itself. */
  entry(at: number, entry: TranscriptEntry, keptId?: number): number;
  aside(line: string): void;
}

interface Placed {
  position: number;
  number: number;
  text: string;
  line: LegacyLine;
}

interface Parsed extends Placed {
  message: LegacyMessage | undefined;
}

/** Each of the two passes is half of the work. */
async function* entriesIn(source: TranscriptSource, pass: 0 | 1): AsyncGenerator<Placed> {
  const skip = (read: Line): void => {
    const problem = "problem" in read ? read.problem : "is not an entry with a type";
    if (pass === 0) source.onProblem(`${source.name}:${read.number}: ${problem}, and is skipped`);
  };
  let position = 0;
  for await (const read of source.lines()) {
    source.onProgress((pass + read.end / source.bytes) / 2);
    const line = "value" in read && lineSchema.safeParse(read.value).data;
    if (line) yield { position: position++, number: read.number, text: read.text, line };
    else skip(read);
  }
}

/** Turns the entries of the live branch into those of a transcript. */
class Conversation {
  #at: number;
  #openCalls = new Set<string>();
  /** The position after that of the last entry. */
  #unplaced = 0;
  /** The entries of a heartbeat that has said nothing so far. */
  readonly #heartbeat: Parsed[] = [];

  constructor(
    private readonly source: TranscriptSource,
    private readonly tree: Tree,
    private readonly sink: Sink,
  ) {
    this.#at = source.at;
  }

  async add(placed: Placed): Promise<void> {
    const { line, position, text } = placed;
    const message = line.message === undefined ? undefined : messageSchema.safeParse(line.message).data;
    if (line.type !== "message" && message)
      this.#unreadable(placed, `has a message, but the type ${JSON.stringify(line.type)}`);
    if (!this.source.scratch.isLive(position)) return this.sink.aside(text);

    const { heartbeats } = this.source;
    if (message?.role === "user" || line.type === "reset" || line.type === "compaction") this.endHeartbeat();
    if (this.#heartbeat.length === 0 && !(message && heartbeats.isPrompt(message)))
      return this.#place({ ...placed, message });
    this.#heartbeat.push({ ...placed, message });
    if (message && heartbeats.speaks(message)) for (const held of this.#heartbeat.splice(0)) await this.#place(held);
  }

  /** A heartbeat that has said nothing is no part of the conversation. */
  endHeartbeat(): void {
    for (const { text } of this.#heartbeat.splice(0)) this.sink.aside(text);
  }

  async #place(parsed: Parsed): Promise<void> {
    const { line, position, text, message } = parsed;
    const { scratch } = this.source;
    this.#at = line.timestamp ?? message?.timestamp ?? this.#at;
    const entry = line.type === "message" ? await this.#message(parsed) : this.#other(parsed);
    if (!entry) return this.sink.aside(text);
    const kept = this.tree.firstKept(line);
    const id = this.sink.entry(this.#at, entry, kept === undefined ? undefined : scratch.anchorEntry(kept));
    scratch.placeAnchors(this.#unplaced, position, id);
    this.#unplaced = position + 1;
  }

  async #message(parsed: Parsed): Promise<TranscriptEntry | undefined> {
    const { message } = parsed;
    if (!message) return this.#unreadable(parsed, "has no message with a role and content");
    if (message.excludeFromContext) return undefined;
    if (!SHOWN_ROLES.has(message.role)) return this.#unreadable(parsed, `has the role ${JSON.stringify(message.role)}`);
    const entry = message.role === "user" ? await this.source.userEntry(message, this.#at) : toEntry(message);
    if (entry?.role === "assistant")
      this.#openCalls = new Set(entry.content.flatMap((part) => (part.type === "toolCall" ? part.id : [])));
    const answersNoCall = entry?.role === "toolResult" && !this.#openCalls.delete(entry.toolCallId);
    return answersNoCall ? undefined : entry;
  }

  #other(placed: Placed): TranscriptEntry | undefined {
    const { type, summary, tokensBefore = 0, reason = "it was reset in OpenClaw" } = placed.line;
    if (type === "reset") return { role: type, reason };
    if (type !== "compaction") return toMarker(placed.line);
    if (summary === undefined) return this.#unreadable(placed, "is a compaction without a summary");
    // Only the sink knows the IDs.
    return { role: type, summary, firstKeptId: 0, tokensBefore, usage: { input: 0, output: 0 } };
  }

  #unreadable({ number }: Placed, problem: string): undefined {
    this.source.onProblem(`${this.source.name}:${number}: ${problem}, and is left out of the conversation`);
    return undefined;
  }
}

/** Returns how many events there were. The transcript is read twice, since its last line decides which are live. */
export async function readTranscript(source: TranscriptSource, sink: Sink): Promise<number> {
  const tree = new Tree(source.scratch);
  for await (const { position, line } of entriesIn(source, 0)) {
    if (line.type !== "session") tree.add(position, line);
    else if ((line.version ?? 0) > NEWEST_VERSION)
      throw new Error(`${source.name} is in format ${line.version}, and the newest known is ${NEWEST_VERSION}`);
  }
  tree.finish();
  const conversation = new Conversation(source, tree, sink);
  let events = 0;
  for await (const placed of entriesIn(source, 1)) {
    if (placed.line.type === "session") continue;
    await conversation.add(placed);
    events++;
  }
  conversation.endHeartbeat();
  return events;
}
