import type { Chunk } from "../../../machines/chunk.ts";
import { type Input, messagesOf } from "../../../machines/session/context.ts";
import type { AssistantMessage, Media } from "../../../machines/transcript.ts";
import { isHeartbeat } from "../../../storage/agent/messages.ts";
import { LONGEST_REPLY, MOST_CHUNKS } from "../../outbound/overflow.ts";
import type { ReplyContent } from "../../outbound/reply-chunks.ts";
import { BlockStream, humanDelayMs } from "../../outbound/streaming/block-stream.ts";
import { StreamFilter } from "../../outbound/streaming/stream-filter.ts";
import { endsInToken, withoutAllClear } from "../../outbound/text/all-clear.ts";
import { startOf } from "../../outbound/text/chunks.ts";
import type { Parted, ReplyTarget } from "../../outbound/text/tags.ts";
import { replyToSettings } from "../../rules/reply-to.ts";
import type { Model, ModelDelta } from "../models/model.ts";
import { textIn } from "../prompt/messages.ts";
import type { Step } from "../steps/step.ts";
import { newTaskCode } from "../tasks/tasks.ts";
import type { Turn } from "../turn.ts";
import { AnswerBudget } from "./answer-budget.ts";

/** Models whose last reply began with reasoning that no tag opened. Their text is held until it is known for an answer. */
const reasonsUntagged = new WeakSet<Model>();
const warnedOfTools = new WeakSet<Model>();

const TAIL_LENGTH = 60;

const paragraphs = (...texts: string[]): string => texts.filter(Boolean).join("\n\n");

/** The message that a post to the source should be shown as a reply to. */
export function replyReference(
  turn: Turn,
  inputs: readonly Input[],
  { tag, isFirst }: { tag?: ReplyTarget; isFirst: boolean },
): ReplyContent["replyTo"] {
  const { mode, honoursTags } = replyToSettings(turn.config, turn.traits, turn.message);
  const asked = honoursTags ? tag : undefined;
  const id = turn.messageToAnswer(typeof asked === "object" ? asked.id : undefined);
  const refers = { off: false, all: true, first: isFirst, batched: isFirst && messagesOf(inputs).length > 1 }[mode];
  return id !== undefined && (refers || asked) ? { id, always: mode === "all" } : undefined;
}

/** Follows one model reply as it is written, and turns what may be seen of it into previews, blocks and a final. */
export class ReplyStream {
  /** What people may see of the reply so far. */
  text = "";
  #thinking = "";
  #sawText = false;
  #posts = 0;
  #blockChunks = 0;
  /** The text has outgrown what previews and blocks show. */
  #overflowed = false;
  readonly #filter = new StreamFilter();
  #blocks: BlockStream | undefined;
  #withheld: string | undefined;
  #retracted = false;
  #wasAllClear = false;
  /** The end of the text as the model wrote it. */
  #tail = "";
  readonly #budget: AnswerBudget | undefined;
  /** The model reached its output limit, or wrote its final. */
  #ending: "cutOff" | "final" | undefined;

  constructor(
    private readonly step: Step,
    private readonly model: Model,
  ) {
    step.display.restart();
    this.#budget = AnswerBudget.of(step);
    this.#blocks = this.#newBlocks();
    if (reasonsUntagged.has(model)) this.#withheld = "";
  }

  /** The reply was `NO_REPLY` or an all-clear, and nothing else. */
  get silent(): boolean {
    return this.#filter.silent || this.#wasAllClear;
  }

  /** For a whole reply. Only a turn that nobody typed has an all-clear, and nothing of such a turn is streamed. */
  dropAllClear(): void {
    const { trigger } = this.step.turn.prompt;
    if (!trigger) return;
    const rest = withoutAllClear(this.text, isHeartbeat(trigger), endsInToken(this.#tail));
    // It is no answer to a reminder, so the model is asked again.
    this.#wasAllClear = rest === "" && this.text !== "" && trigger.kind !== "reminder";
    this.text = rest;
  }

  /** No block has carried its text, and none will. */
  get hasUnsentText(): boolean {
    return this.text !== "" && !this.#blocks && this.#posts === 0;
  }

  push(delta: ModelDelta): void {
    if (this.step.signal.aborted) return;
    if (delta.type === "thinking") return this.#show({ text: "", thinking: delta.text });
    this.#sawText = true;
    if (delta.type === "text") this.#tail = (this.#tail + delta.text).slice(-TAIL_LENGTH);
    this.#take(this.#filter.push(delta.type === "text" ? delta.text : "\n\n"));
    if (delta.type === "textEnd") this.#blocks?.textEnd();
  }

  /** A model that does not stream gives all its text here. */
  end(reply: AssistantMessage | undefined): void {
    this.step.signal.throwIfAborted();
    if (reply && !this.#sawText) this.push({ type: "text", text: textIn(reply.content) });
    this.#take(this.#filter.end());
    if (reply?.stopReason === "length") this.#ending = "cutOff";
    // Cut off before its closing tag, what was withheld is still reasoning.
    const withheld = this.#withheld ?? "";
    this.#show(reply?.stopReason === "length" ? { text: "", thinking: withheld } : { text: withheld, thinking: "" });
    if (this.#filter.hidTools) this.#warnOfTools();
    if (!this.#retracted && this.text !== "") reasonsUntagged.delete(this.model);
  }

  cancel(): void {
    this.#blocks?.cancel();
  }

  /** The reply goes on to call tools. Its text is posted only if blocks are being streamed. */
  flushBlocks(): void {
    if (!this.#blocks) return;
    if (this.#budget) return this.#flushWithin(this.#budget);
    for (const block of this.#blocks.end()) this.#reportBlock(this.#blockChunksOf(block));
    this.#reportBlock(this.#overflowChunks());
  }

  /** Posts the text now, though blocks are not being streamed. */
  postAsBlock(): void {
    this.dropAllClear();
    if (this.text === "") return;
    const chunks = this.#chunks({ markdown: this.text });
    this.#reportBlock(this.#budget?.fit(chunks, this.text, 1) ?? chunks);
  }

  /** The reasoning that has not been posted yet, as a message of its own, for a session that asked to see it. */
  reasoning(): Chunk[] {
    const thinking = this.#thinking.trim();
    this.#thinking = "";
    if (this.step.display.reasoning !== "on" || thinking === "") return [];
    const chunks = this.step.turn.chunks({ markdown: `Thinking\n\n${thinking}` });
    if (this.#budget?.affords(chunks, this.#ending === "final") === false) return [];
    this.#budget?.spend(chunks);
    return chunks;
  }

  /** What is left to send when the reply ends the run: nothing that a block or the message tool already carried. */
  finalChunks(media: Media[], textWasSent: boolean): Promise<Chunk[]> {
    const hasText = !textWasSent && this.text !== "";
    const budget = this.#budget;
    const text = budget ? this.#finalWithin(budget, hasText, media.length) : hasText ? this.#textChunks() : [];
    const chunks = [...text, ...(media.length > 0 ? this.#chunks({ markdown: "", media }) : [])];
    this.#ending = "final";
    budget?.spend(chunks);
    return this.step.display.replaceDrafts(chunks);
  }

  /** Text before tool calls waits for the final if no message is spare, unless it is half posted or part of the answer. */
  #flushWithin(budget: AnswerBudget): void {
    const isOwed = this.#posts > 0 || this.#overflowed || this.#ending === "cutOff";
    const markdown = paragraphs(budget.held, this.#unposted());
    const chunks = budget.pack([...this.#chunks({ markdown }), ...this.#overflowChunks()]);
    if (!isOwed && !budget.affords(chunks, false)) return void (budget.held = markdown);
    this.#reportBlock(budget.fit(chunks, paragraphs(budget.held, this.text), 1));
    budget.held = "";
  }

  #finalWithin(budget: AnswerBudget, hasText: boolean, files: number): Chunk[] {
    const { held } = budget;
    budget.held = "";
    if (hasText) {
      const chunks = [...this.#chunks({ markdown: paragraphs(held, this.#unposted()) }), ...this.#overflowChunks()];
      return budget.fit(chunks, paragraphs(held, this.text), files);
    }
    // A final without text may not be posted at all.
    if (held !== "") this.#reportBlock(budget.fit(this.#chunks({ markdown: held }), held, files));
    return [];
  }

  /** The text that no block has carried, in one piece. */
  #unposted(): string {
    this.#blocks?.gather();
    return this.#blocks ? paragraphs(...this.#blocks.end()) : this.text;
  }

  #textChunks(): Chunk[] {
    if (!this.#blocks) return this.#chunks({ markdown: this.text });
    return [...this.#blocks.end().flatMap((block) => this.#blockChunksOf(block)), ...this.#overflowChunks()];
  }

  /** Together, the blocks of a reply are held to the limits of one. */
  #blockChunksOf(markdown: string): Chunk[] {
    const room = MOST_CHUNKS - this.#blockChunks;
    const chunks = room > 0 ? this.#chunks({ markdown }) : [];
    this.#overflowed ||= room <= 0 || chunks.length > room;
    this.#blockChunks += chunks.length;
    return chunks.slice(0, room);
  }

  #overflowChunks(): Chunk[] {
    return this.#overflowed ? this.#chunks({ markdown: "", overflowed: this.text }) : [];
  }

  #newBlocks(): BlockStream | undefined {
    const { display, ports, run } = this.step;
    if (display.streaming.kind !== "blocks") return undefined;
    // Only a whole text can be told from one that the message tool has sent already.
    const settings =
      run.sourceReplies.length > 0 ? { ...display.streaming, break: "message_end" as const } : display.streaming;
    const budget = this.#budget;
    const blocks = new BlockStream(settings, ports.clock, (block) => {
      const chunks = this.#blockChunksOf(block);
      this.#reportBlock(budget?.affords(chunks, false) === false ? budget.pack(chunks) : chunks);
    });
    if (budget && (budget.spare <= 0 || settings.break === "message_end")) blocks.gather();
    return blocks;
  }

  #take(parted: Parted): void {
    if (parted.retracts) this.#retract();
    if (this.#withheld === undefined) return this.#show(parted);
    this.#withheld += parted.text;
    this.#show({ text: "", thinking: parted.thinking });
  }

  #retract(): void {
    reasonsUntagged.add(this.model);
    this.#retracted = true;
    this.#withheld = undefined;
    this.text = "";
    this.#overflowed = false;
    this.#blocks?.cancel();
    this.#blocks = this.#newBlocks();
    this.step.display.retract();
  }

  #warnOfTools(): void {
    const { model, step } = this;
    if (warnedOfTools.has(model)) return;
    warnedOfTools.add(model);
    step.ports.log.warn(
      { session: step.turn.key, model: `${model.provider}/${model.id}` },
      "the model wrote a tool call as text, which was neither run nor posted. Check that its server parses tool calls",
    );
  }

  #show({ text, thinking, retracts }: Parted): void {
    if (text === "" && thinking === "") return;
    const { display, turn, number } = this.step;
    display.delta({ step: number, text, thinking, ...(retracts && { retracts }) });
    if (thinking !== "") {
      this.#thinking += thinking;
      display.thinking(thinking);
    }
    if (text === "") return;
    if (this.text === "" && display.streaming.kind !== "none") this.#postReasoning();
    const room = Math.max(LONGEST_REPLY, turn.traits.textLimit.default) - this.text.length;
    this.text += text;
    if (this.#overflowed) return;
    const streamed = startOf(text, room);
    display.text(streamed, () => ({ prefix: turn.prefix(this.model), replyTo: this.#reference(true)?.id }));
    this.#blocks?.push(streamed);
    this.#overflowed ||= streamed !== text;
  }

  /** Text that is streamed would otherwise stand above the reasoning that led to it. */
  #postReasoning(): void {
    this.step.postAside(this.reasoning());
    this.#gatherIfSpent();
  }

  #gatherIfSpent(): void {
    if (this.#budget && this.#budget.spare <= 0) this.#blocks?.gather();
  }

  #reference(opensReply: boolean): ReplyContent["replyTo"] {
    const { turn, run } = this.step;
    const tag = opensReply ? this.#filter.replyTo : undefined;
    return replyReference(turn, run.inputs, { tag, isFirst: opensReply && !run.replied });
  }

  #reportBlock(chunks: Chunk[]): void {
    const { step, text } = this;
    if (chunks.length > 0 && step.run.lead.reviewed)
      step.report({ type: "model.wroteBlock", review: newTaskCode() }, { held: { kind: "block", chunks, text } });
    else if (chunks.length > 0) step.report({ type: "model.wroteBlock" }, { reply: { kind: "block", chunks, text } });
    this.#budget?.spend(chunks);
    this.#gatherIfSpent();
  }

  #chunks(post: Pick<ReplyContent, "markdown" | "media" | "overflowed">): Chunk[] {
    const { turn, run, display, ports } = this.step;
    const opensReply = this.#posts++ === 0;
    const isFirst = opensReply && !run.replied;
    const delay =
      display.streaming.kind === "blocks" && !isFirst && !post.media ? display.streaming.humanDelay : undefined;
    return turn.chunks({
      prefix: opensReply ? turn.prefix(this.model) : undefined,
      replyTo: this.#reference(opensReply),
      pauseMs: delay && humanDelayMs(delay, ports.clock.random()),
      ...post,
    });
  }
}
