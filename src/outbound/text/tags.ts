import { type Fence, fenceAfter, leavesQuote } from "./fences.ts";

export type ReplyTarget = "current" | { id: string };

/** Model text, parted into the answer and the reasoning. */
export interface Parted {
  text: string;
  thinking: string;
}

const TAG = /^(?:<(\/?)think(?:ing)?>|\[\[ *reply_to(?:(_current)| *: *([^\s[\]]+)) *\]\])/i;
const FIXED_TAGS = ["<think>", "<thinking>", "</think>", "</thinking>", "[[reply_to_current]]", "[[reply_to:"];
const OPEN_REPLY_TAG = /^\[\[reply_to:[^\s[\]]+\]?$/;
const LONGEST_TAG = 256;
const LINE_END = /\n/;
const RUN_END = /[^`]/;

function couldBecomeTag(text: string): boolean {
  const squeezed = (text.startsWith("[[") ? text.replaceAll(" ", "") : text).toLowerCase();
  return FIXED_TAGS.some((tag) => tag.startsWith(squeezed)) || OPEN_REPLY_TAG.test(squeezed);
}

/** Takes think spans and reply tags out of a stream of Markdown, except where they are quoted as code. */
export class TagFilter {
  /** What the first reply tag asked for. */
  replyTo: ReplyTarget | undefined;
  #out: Parted = { text: "", thinking: "" };
  /** The undecided end of the current line, and what has to arrive before it is worth reading again. */
  #held = "";
  #awaited: RegExp | undefined;
  #thinking = false;
  #fence: Fence | undefined;
  /** What has been shown of the current line. */
  #line = "";
  #afterSpace = true;
  #skipSpaces = false;
  /** The length of the backtick run that opened inline code on this line, or 0. */
  #ticks = 0;

  push(delta: string): Parted {
    for (const [part] of delta.matchAll(/[^\n]*\n|[^\n]+/g)) {
      this.#held += part;
      if (this.#awaited?.test(part) !== false) this.#read(part.endsWith("\n"));
    }
    return this.#take();
  }

  end(): Parted {
    this.#read(true);
    return this.#take();
  }

  #take(): Parted {
    const out = this.#out;
    this.#out = { text: "", thinking: "" };
    return out;
  }

  #read(lineIsWhole: boolean): void {
    const text = this.#held;
    this.#awaited = undefined;
    const startsUnindented = this.#line === "" && /^\S/.test(text);
    if (startsUnindented && this.#fence && leavesQuote(this.#fence, text)) this.#fence = undefined;
    const decided = this.#fence ? this.#pass(text) : this.#scan(text, lineIsWhole);
    this.#held = text.slice(decided);
    if (!lineIsWhole || this.#thinking) return;
    this.#fence = fenceAfter(this.#fence, this.#line);
    this.#line = "";
    this.#ticks = 0;
  }

  /** Returns how much of `text` could be decided. */
  #scan(text: string, lineIsWhole: boolean): number {
    let done = 0;
    let lastRuns: Map<number, number> | undefined;
    for (const { 0: mark, index } of text.matchAll(/`+|[<[]/g)) {
      if (index < done) continue;
      done += this.#pass(text.slice(done, index));
      if (mark.startsWith("`")) {
        if (!lineIsWhole && index + mark.length === text.length) return this.#await(RUN_END, done);
        this.#countTicks(mark.length);
        continue;
      }
      const ahead = text.slice(index, index + LONGEST_TAG);
      const tag = TAG.exec(ahead);
      if (!tag && !lineIsWhole && ahead.length < LONGEST_TAG && couldBecomeTag(ahead)) return done;
      if (!tag || (this.#thinking && tag[1] !== "/")) continue;
      if (this.#ticks > 0) {
        // A backtick that nothing closes is no code, and must not let reasoning through.
        if (!lineIsWhole) return this.#await(LINE_END, done);
        lastRuns ??= new Map(Array.from(text.matchAll(/`+/g), (run) => [run[0].length, run.index]));
        if ((lastRuns.get(this.#ticks) ?? 0) > index) continue;
      }
      this.#obey(tag);
      done += tag[0].length;
    }
    return done + this.#pass(text.slice(done));
  }

  #await(pattern: RegExp, decided: number): number {
    this.#awaited = pattern;
    return decided;
  }

  #countTicks(run: number): void {
    if (this.#thinking) return;
    if (this.#ticks === 0) this.#ticks = run;
    else if (this.#ticks === run) this.#ticks = 0;
  }

  #obey([, slash, current, id]: RegExpExecArray): void {
    if (current) this.replyTo ??= "current";
    else if (id) this.replyTo ??= { id };
    else this.#thinking = !slash;
    this.#ticks = 0;
    this.#skipSpaces = this.#afterSpace;
  }

  #pass(text: string): number {
    if (this.#thinking) this.#out.thinking += text;
    else this.#show(this.#skipSpaces ? text.replace(/^ +/, "") : text);
    return text.length;
  }

  #show(text: string): void {
    if (text === "") return;
    this.#out.text += text;
    this.#line += text;
    this.#skipSpaces = false;
    this.#afterSpace = text.endsWith(" ") || text.endsWith("\n");
  }
}
