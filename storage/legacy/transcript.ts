import { constants, type FileHandle, open } from "node:fs/promises";
import type { TranscriptEntry } from "../../machines/transcript.ts";
import { type LegacyLine, lineSchema, messageSchema, SHOWN_ROLES, toEntry } from "./format.ts";
import { jsonLines, type Line } from "./lines.ts";
import type { Scratch } from "./scratch.ts";
import { Tree } from "./tree.ts";

const NEWEST_VERSION = 4;

export interface TranscriptSource {
  file: string;
  /** Whatever is appended beyond this is left for the next import. */
  bytes: number;
  /** The channel to show the user's messages under. */
  channel: string;
  /** The time of entries that have none. */
  at: number;
  scratch: Scratch;
  onProblem(message: string): void;
  onProgress(fraction: number): void;
}

/** An entry of the conversation, or else a line to keep as it is. At a compaction or reset, the window moves. */
export type LegacyEvent = { at: number; entry: TranscriptEntry; windowStart?: number } | { aside: string };

interface Placed {
  position: number;
  number: number;
  text: string;
  line: LegacyLine;
}

/** Each of the two passes is half of the work. */
async function* entriesIn(file: FileHandle, source: TranscriptSource, pass: 0 | 1): AsyncGenerator<Placed> {
  const skip = (read: Line): void => {
    const problem = "problem" in read ? read.problem : "is not an entry with a type";
    if (pass === 0) source.onProblem(`${source.file}:${read.number}: ${problem}, and is skipped`);
  };
  let position = 0;
  for await (const read of jsonLines(file, source.bytes)) {
    source.onProgress((pass + read.end / source.bytes) / 2);
    const line = "value" in read && lineSchema.safeParse(read.value).data;
    if (line) yield { position: position++, number: read.number, text: read.text, line };
    else skip(read);
  }
}

/** Turns the entries of the live branch into those of a transcript, whose IDs will count up from `nextId`. */
class Conversation {
  #at: number;
  #openCalls = new Set<string>();

  constructor(
    private readonly source: TranscriptSource,
    private readonly tree: Tree,
    private nextId: number,
  ) {
    this.#at = source.at;
  }

  add(placed: Placed): LegacyEvent {
    const { line, position, text } = placed;
    const { scratch } = this.source;
    this.#at = line.timestamp ?? this.#at;
    if (line.type !== "message" && messageSchema.safeParse(line.message).success)
      this.#unreadable(placed, `has a message, but the type ${JSON.stringify(line.type)}`);
    if (!scratch.isLive(position)) return { aside: text };
    scratch.placeAnchor(position, this.nextId);
    const converted = line.type === "message" ? this.#message(placed) : this.#boundary(placed);
    if (!converted) return { aside: text };
    this.nextId++;
    return { at: this.#at, ...converted };
  }

  #message(placed: Placed): { entry: TranscriptEntry } | undefined {
    const message = messageSchema.safeParse(placed.line.message).data;
    if (!message) return this.#unreadable(placed, "has no message with a role and content");
    if (!SHOWN_ROLES.has(message.role)) return this.#unreadable(placed, `has the role ${JSON.stringify(message.role)}`);
    this.#at = placed.line.timestamp ?? message.timestamp ?? this.#at;
    const entry = toEntry(message, this.source.channel);
    if (entry?.role === "assistant")
      this.#openCalls = new Set(entry.content.flatMap((part) => (part.type === "toolCall" ? part.id : [])));
    const answersNoCall = entry?.role === "toolResult" && !this.#openCalls.delete(entry.toolCallId);
    return entry && !answersNoCall ? { entry } : undefined;
  }

  #boundary(placed: Placed): { entry: TranscriptEntry; windowStart: number } | undefined {
    const { type, summary, tokensBefore = 0, reason = "it was reset in OpenClaw" } = placed.line;
    if (type !== "reset" && type !== "compaction") return undefined;
    const kept = this.tree.firstKept(placed.line);
    const windowStart = (kept === undefined ? undefined : this.source.scratch.anchorEntry(kept)) ?? this.nextId;
    if (type === "reset") return { entry: { role: type, reason }, windowStart };
    if (summary === undefined) return this.#unreadable(placed, "is a compaction without a summary");
    const usage = { input: 0, output: 0 };
    return { entry: { role: type, summary, firstKeptId: windowStart, tokensBefore, usage }, windowStart };
  }

  #unreadable({ number }: Placed, problem: string): undefined {
    this.source.onProblem(`${this.source.file}:${number}: ${problem}, and is left out of the conversation`);
    return undefined;
  }
}

/** An event for each entry of a transcript. The file is read twice, since its last line decides which are live. */
export async function* readTranscript(source: TranscriptSource, firstId = 1): AsyncGenerator<LegacyEvent> {
  const file = await open(source.file, constants.O_RDONLY | constants.O_NOFOLLOW);
  try {
    const tree = new Tree(source.scratch);
    for await (const { position, line } of entriesIn(file, source, 0)) {
      if (line.type !== "session") tree.add(position, line);
      else if ((line.version ?? 0) > NEWEST_VERSION)
        throw new Error(`${source.file} is in format ${line.version}, and the newest known is ${NEWEST_VERSION}`);
    }
    tree.finish();
    const conversation = new Conversation(source, tree, firstId);
    for await (const placed of entriesIn(file, source, 1))
      if (placed.line.type !== "session") yield conversation.add(placed);
  } finally {
    await file.close();
  }
}
