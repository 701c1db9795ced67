import type { Chunk } from "../../../machines/chunk.ts";
import { postsAutomatically } from "../../../machines/session/replies.ts";
import { packed, withinMessages } from "../../outbound/overflow.ts";
import { chunkOptions } from "../../outbound/reply-chunks.ts";
import type { Step } from "../steps/step.ts";
import type { RunDisplay } from "./run-display.ts";

/** Kept for the end of a reply, whose length nobody knows while it streams: its text, and a file. */
const RESERVED = 2;

/** What the model said before its tool calls, when there was no message to spare for it. */
const heldBack = new WeakMap<RunDisplay, string>();
/** A step's calls run side by side, and the outbox shows what one has sent only later. */
const ofCalls = new WeakMap<Step, AnswerBudget>();

/** The messages that a turn may still send, where the platform allows only a few in answer to one. */
export class AnswerBudget {
  private constructor(
    private readonly step: Step,
    private left: number,
  ) {}

  /** Undefined if the chat has no such limit, or if the turn answers no message. */
  static of(step: Step): AnswerBudget | undefined {
    const { turn, store } = step;
    const allowed = turn.traits.answersPerMessage?.[turn.message.peer.kind];
    if (allowed === undefined || turn.prompt.origin) return undefined;
    const sent = store.outbox
      .ofTurn(turn.id)
      .filter(({ kind, status }) => kind !== "forward" && status !== "withdrawn");
    return new AnswerBudget(step, allowed - sent.length);
  }

  /** The one that the tool calls of a step share. */
  static ofCalls(step: Step): AnswerBudget | undefined {
    const budget = ofCalls.get(step) ?? AnswerBudget.of(step);
    if (budget) ofCalls.set(step, budget);
    return budget;
  }

  /** How many may go out before the end. Text that is held back must not be overtaken. */
  get spare(): number {
    return this.held === "" ? this.left - RESERVED : 0;
  }

  get held(): string {
    return heldBack.get(this.step.display) ?? "";
  }

  set held(markdown: string) {
    heldBack.set(this.step.display, markdown);
  }

  spend(chunks: readonly Chunk[]): void {
    this.left -= chunks.length;
  }

  /** For a send of the message tool, which must leave a message for the final. The model reads what it throws. */
  spendBeforeFinal(chunks: readonly Chunk[]): void {
    if (postsAutomatically(this.step.run.lead) && chunks.length >= this.left)
      throw new Error("Not sent: this chat takes only a few messages in answer to one. Say it in your final reply.");
    this.spend(chunks);
  }

  /** The same text in as few messages as hold it. */
  pack(chunks: Chunk[]): Chunk[] {
    const { config, setup, address } = this.step.turn;
    return packed(chunks, chunkOptions(config, setup.channels, address));
  }

  /** Fits the end of a text into what is left, less `others` that will follow. `whole` is all of that text. */
  fit(chunks: Chunk[], whole: string, others: number): Chunk[] {
    const room = Math.max(1, this.left - others);
    if (chunks.length <= room) return chunks;
    // With nothing left, a file is no surer to arrive than text.
    return this.left > 0 ? withinMessages(this.pack(chunks), room, whole) : this.pack(chunks);
  }

  /** For what the reader can do without. At the end of a turn nothing more is reserved. */
  affords(chunks: readonly Chunk[], isEnd: boolean): boolean {
    return chunks.length <= (isEnd ? this.left : this.spare);
  }
}

/** The summary of a tool call, or nothing if no message is spare for it. */
export function ifSpare(step: Step, summary: Chunk[]): Chunk[] {
  const budget = AnswerBudget.ofCalls(step);
  if (budget?.affords(summary, false) === false) return [];
  budget?.spend(summary);
  return summary;
}
