import type { Cancel, Clock } from "../../clock.ts";
import type { BlockStreaming } from "../../rules/streaming.ts";
import type { BreakPreference } from "../text/breaks.ts";
import { startsWithFence } from "../text/fences.ts";
import { markdownOf, type Piece, rejoin, SourceSplitter } from "../text/split-source.ts";

export type BlockSettings = Pick<BlockStreaming, "break" | "chunk" | "coalesce">;

const JOINERS: Record<BreakPreference, string> = { paragraph: "\n\n", newline: "\n", sentence: " " };

/** The pause before a second or later block. `random` is in [0, 1). */
export function humanDelayMs({ minMs, maxMs }: { minMs: number; maxMs: number }, random: number): number {
  return minMs + Math.floor(random * (Math.max(0, maxMs - minMs) + 1));
}

/** Cuts a reply's Markdown into blocks as it is written, and merges those that come close together. */
export class BlockStream {
  readonly #splitter: SourceSplitter;
  /** Blocks that are complete, and kept for `end`. */
  #kept: string[] = [];
  /** The block that may still grow. */
  #held: Piece | undefined;
  /** The size up to which blocks are merged. */
  #maxChars: number;
  #startsText = true;
  #cancelIdle: Cancel | undefined;
  #state: "emitting" | "keeping" | "over";

  constructor(
    private readonly settings: BlockSettings,
    private readonly clock: Clock,
    private readonly emit: (markdown: string) => void,
  ) {
    const maxChars = Math.min(settings.chunk.maxChars, settings.coalesce.maxChars);
    // A minimum that a small limit has pressed against the maximum would leave no room to cut between words or lines.
    const minChars = settings.chunk.minChars < maxChars ? settings.chunk.minChars : Math.ceil(maxChars / 2);
    this.#splitter = new SourceSplitter({ ...settings.chunk, minChars, maxChars });
    this.#maxChars = settings.coalesce.maxChars;
    this.#state = settings.break === "text_end" ? "emitting" : "keeping";
  }

  push(text: string): void {
    if (this.#state === "over") return;
    const pieces = this.#state === "emitting" ? this.#splitter.pushEagerly(text) : this.#splitter.push(text);
    for (const piece of pieces) this.#add(piece);
  }

  /** The model finished one text block. More may follow. */
  textEnd(): void {
    for (const piece of this.#splitter.flush()) this.#add(piece);
    this.#startsText = true;
  }

  /** Emits nothing more, and makes one block of the rest, however long. `emit` may call it. */
  gather(): void {
    if (this.#state === "over") return;
    this.#state = "keeping";
    this.#maxChars = Infinity;
    this.#cancelIdle?.();
  }

  /** Returns the blocks that were not emitted. Nothing is emitted from here on. */
  end(): string[] {
    if (this.#state === "over") return [];
    this.#state = "keeping";
    this.textEnd();
    this.#release();
    const blocks = this.#kept;
    this.cancel();
    return blocks;
  }

  /** Drops whatever was not emitted. */
  cancel(): void {
    this.#state = "over";
    this.#cancelIdle?.();
    this.#held = undefined;
    this.#kept = [];
  }

  #add(piece: Piece): void {
    const { minChars, idleMs } = this.settings.coalesce;
    const merged = this.#held && this.#merge(this.#held, piece);
    const fits = merged !== undefined && markdownOf(merged).length <= this.#maxChars;
    if (!fits) this.#release();
    this.#held = fits ? merged : piece;
    this.#startsText = false;

    this.#cancelIdle?.();
    const { length } = markdownOf(this.#held);
    if (length >= this.#maxChars) this.#release();
    else if (length >= minChars && this.#state === "emitting") {
      this.#cancelIdle = this.clock.at(this.clock.now() + idleMs, () => this.#release());
    }
  }

  /** Within one text the cut is undone, since any other joiner would break up a sentence, a table or code. */
  #merge(held: Piece, piece: Piece): Piece {
    if (!this.#startsText) return rejoin(held, piece);
    const joiner = JOINERS[this.settings.chunk.breakPreference];
    const endsWithFence = ["```", "~~~"].some((marker) => markdownOf(held).endsWith(marker));
    const needsOwnLine = joiner === " " && (endsWithFence || startsWithFence(piece.body));
    return rejoin(held, { ...piece, gap: held.close + (needsOwnLine ? "\n" : joiner) });
  }

  #release(): void {
    const held = this.#held;
    this.#held = undefined;
    if (held && this.#state === "emitting") this.emit(markdownOf(held));
    else if (held) this.#kept.push(markdownOf(held));
  }
}
