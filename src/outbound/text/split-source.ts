import {
  type Bounds,
  type BreakPreference,
  BreakWatcher,
  farthestFit,
  findCut,
  findPreferredCut,
  gapLength,
  LOOKAHEAD,
} from "./breaks.ts";
import type { Fence } from "./fences.ts";
import { codePointCut, graphemeStart } from "./graphemes.ts";
import { maskSource, type SourceWindow } from "./source-mask.ts";

/** A stretch of Markdown source, with what it needs to stand alone. */
export interface Piece {
  /** The source between the piece before and this one. */
  gap: string;
  /** Opens again the fence that the piece before had to close. */
  reopen: string;
  body: string;
  close: string;
}

export interface PieceSize {
  minChars: number;
  maxChars: number;
  breakPreference: BreakPreference;
  /** A further test of a piece, for a platform that does not count characters. */
  fits?(markdown: string): boolean;
}

export function markdownOf({ reopen, body, close }: Piece): string {
  return reopen + body + close;
}

/** Undoes the cut between two neighbours. */
export function rejoin(first: Piece, second: Piece): Piece {
  return { ...first, body: first.body + second.gap + second.body, close: second.close };
}

/** What closing and reopening a fence may add to a piece: half of it, within these bounds. */
const FRAME = { least: 32, most: 128 };

const closerOf = (fence: Fence | undefined): string => (fence ? `\n${fence.indent}${fence.marker}` : "");
const openerOf = (fence: Fence): string => `${fence.indent}${fence.marker}${fence.language}\n`;

/** The text from which the next piece is cut. Positions count from the start of `reopen`. */
interface Candidate {
  gap: string;
  reopen: string;
  window: SourceWindow;
  bounds: Bounds;
}

/** Cuts Markdown source into pieces as it arrives, closing and reopening the fences that it has to split. */
export class SourceSplitter {
  #rest = "";
  #gap = "";
  #fence: Fence | undefined;
  #atStart = true;
  #watcher: BreakWatcher;

  constructor(private readonly size: PieceSize) {
    this.#watcher = new BreakWatcher(size.breakPreference);
  }

  /** Returns the pieces that the text has outgrown. */
  push(text: string): Piece[] {
    this.#rest += text;
    const pieces: Piece[] = [];
    while (this.#rest.length > this.#reach) {
      const next = this.#candidate();
      // Without its gap, the text may still be short of the limit.
      if (next.window.text.length >= this.#reach) pieces.push(...this.#cutToFit(next));
      else if (next.gap.length > LOOKAHEAD) this.#skip(next.gap.length - 1);
      else break;
    }
    return pieces;
  }

  /** Like `push`, but also cuts as soon as there is a preferred break beyond the minimum. */
  pushEagerly(text: string): Piece[] {
    const pieces = this.push(text);
    if (!this.#watcher.sees(text) || (!this.#fence && this.#rest.length < this.size.minChars)) return pieces;
    const next = this.#candidate();
    const end = findPreferredCut(next.window, next.bounds, this.size.breakPreference);
    return end > 0 ? [...pieces, ...this.#take(next, end)] : pieces;
  }

  /** Returns all that is left, however short. Text pushed after this starts afresh. */
  flush(): Piece[] {
    const pieces: Piece[] = [];
    this.#rest = this.#rest.trimEnd();
    while (this.#rest !== "") {
      const next = this.#candidate();
      const { length } = next.window.text;
      pieces.push(...(next.bounds.fits(length) ? this.#take(next, length) : this.#cutToFit(next)));
    }
    this.#gap = "";
    this.#fence = undefined;
    this.#atStart = true;
    this.#watcher = new BreakWatcher(this.size.breakPreference);
    return pieces;
  }

  get #reach(): number {
    return this.size.maxChars + LOOKAHEAD;
  }

  #fits(markdown: string): boolean {
    return markdown.length <= this.size.maxChars && this.size.fits?.(markdown) !== false;
  }

  #candidate(): Candidate {
    const gap = this.#leadingGap(this.#rest.slice(0, this.#reach));
    const reopen = this.#fence ? openerOf(this.#fence) + (gap === "" ? this.#fence.indent : "") : "";
    const window = maskSource(reopen + this.#rest.slice(gap.length, gap.length + this.#reach));
    const content = window.fenceAt(1) ? window.text.indexOf("\n") + 1 : 0;
    const bounds: Bounds = {
      least: Math.max(this.size.minChars, content + window.text.slice(content).search(/\S/) + 1),
      most: Math.min(this.size.maxChars, window.text.length),
      fits: (end) => this.#fits(window.text.slice(0, end) + closerOf(this.#carried(window.fenceAt(end)))),
    };
    return { gap, reopen, window, bounds };
  }

  #cutToFit(next: Candidate): Piece[] {
    const { gap, reopen, window, bounds } = next;
    const end = findCut(window, bounds, this.size.breakPreference);
    if (end > reopen.length) return this.#take(next, end);
    if (!reopen && this.#shortenOpener(window, gap.length)) return [];
    const body = window.text.slice(reopen.length);
    const room = Math.max(0, farthestFit(bounds) - reopen.length);
    const forced = reopen.length + (graphemeStart(body, room) || codePointCut(body, room));
    const pieces = this.#take(next, forced);
    return bounds.fits(forced) ? pieces : pieces.map((piece) => ({ ...piece, reopen: "", close: "" }));
  }

  /** Gives no piece if the text up to `end` is blank. */
  #take({ gap, reopen, window }: Candidate, end: number): Piece[] {
    const body = window.text.slice(reopen.length, end);
    this.#fence = this.#carried(window.fenceAt(end));
    this.#atStart = false;
    const piece = { gap: this.#gap + gap, reopen, body, close: closerOf(this.#fence) };
    this.#skip(gap.length + body.length);
    if (body.trim() === "") return [];
    this.#gap = "";
    return [piece];
  }

  #leadingGap(text: string): string {
    const pattern = this.#fence ? /^\r?\n/ : this.#atStart ? /^\s*\n/ : undefined;
    return pattern ? (pattern.exec(text)?.[0] ?? "") : text.slice(0, gapLength({ text, mask: text }));
  }

  #skip(length: number): void {
    this.#gap += this.#rest.slice(0, length);
    this.#rest = this.#rest.slice(length);
  }

  /** The fence as it will be reopened: without its language if that leaves no room, and not at all if its markers do. */
  #carried(fence: Fence | undefined): Fence | undefined {
    const most = Math.min(FRAME.most, Math.max(FRAME.least, this.size.maxChars / 2));
    const hasRoom = (form: Fence): boolean => {
      const smallest = `${openerOf(form)}${form.indent}😀${closerOf(form)}`;
      return smallest.length <= most && this.#fits(smallest);
    };
    return fence && [fence, { ...fence, language: "" }].find(hasRoom);
  }

  /** When a fence's first line is too long for a piece, what follows its marker goes on as the first line of code. */
  #shortenOpener(window: SourceWindow, offset: number): boolean {
    const fence = this.#carried(window.fenceAt(1));
    if (!fence) return false;
    const info = window.text.indexOf(fence.marker) + fence.marker.length;
    const kept = window.text.startsWith(fence.language, info) ? fence.language.length : 0;
    this.#fence = fence;
    this.#skip(offset + info + kept);
    return true;
  }
}
