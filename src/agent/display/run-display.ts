import { randomUUID } from "node:crypto";
import type { Chunk } from "../../../machines/chunk.ts";
import type { Input } from "../../../machines/session/context.ts";
import { postsAutomatically } from "../../../machines/session/replies.ts";
import type { ReasoningLevel } from "../../../machines/settings.ts";
import type { Feed, FeedEvents } from "../../actors/feed.ts";
import type { Clock } from "../../clock.ts";
import type { Log } from "../../log.ts";
import type { DraftKeeper } from "../../outbound/draft-keeper.ts";
import { draftsNamedBy } from "../../outbound/draft-records.ts";
import { chunkOptions } from "../../outbound/reply-chunks.ts";
import { blockDraft, type Draft, partialDraft, progressDraft, tailDraft } from "../../outbound/streaming/drafts.ts";
import { Preview } from "../../outbound/streaming/preview.ts";
import { type ChunkOptions, openingOf } from "../../outbound/text/chunks.ts";
import type { Transmitter } from "../../outbound/transmit.ts";
import { type Streaming, streamingSettings } from "../../rules/streaming.ts";
import type { Turn } from "../turn.ts";
import type { Typing } from "./typing.ts";

/** Leaves room in the reasoning bubble for its heading and for escaping. */
const BUBBLE_SHARE = 0.5;

export interface DisplayPorts {
  transmitter: Transmitter;
  drafts: DraftKeeper;
  typing: Typing;
  feed: Feed;
  clock: Clock;
  log: Log;
}

interface Shown {
  preview: Preview;
  draft: Draft;
  replyTo?: string;
}

/** How the first message of a reply begins, and which message it answers. */
export interface Opening {
  prefix: string;
  replyTo?: string;
}

/** What a run shows its source before the final: typing, a preview and a reasoning bubble. Only the IDs of drafts are stored. */
export class RunDisplay {
  readonly streaming: Streaming;
  readonly reasoning: ReasoningLevel;
  readonly #canPreview: boolean;
  #answer: Shown | undefined;
  #bubble: Shown | undefined;
  #closed = false;
  /** Drafts that were offered to a final. Whatever no stored chunk takes over is deleted when the run ends. */
  readonly #unclaimed = new Set<string>();

  constructor(
    private readonly ports: DisplayPorts,
    private readonly turn: Turn,
    private readonly lead: Input,
  ) {
    const { config, traits, agentId, address, prompt } = turn;
    // A preview is no outbox entry, so it would reach another chat even if a person had taken that over.
    this.#canPreview = prompt.participants === undefined && !turn.postsTo() && ports.transmitter.canPreview(address);
    // Like a reviewer, a hook judges a text whole, so no part of one may show before that.
    const isScreened = turn.setup.hooks.has("beforeSend");
    const facts = { canPreview: this.#canPreview, ...lead, reviewed: lead.reviewed ?? isScreened };
    // Nobody watches a schedule or a webhook being answered, and the answer may turn out to be an all-clear.
    this.streaming = lead.origin ? { kind: "none" } : streamingSettings(config, traits, agentId, address, facts);
    const showsReasoning = postsAutomatically(lead) && !lead.reviewed;
    const reasoning = showsReasoning ? turn.directed.reasoning : "off";
    this.reasoning = isScreened && reasoning === "stream" ? "on" : reasoning;
    // A session has one display at a time, so any draft that it has now was left by another.
    ports.drafts.releaseAbandoned(turn.key);
    // A progress draft counts its quiet start from here.
    if (this.#previewMode === "progress") this.#answerDraft();
    this.#showPlaceholder();
  }

  get #previewMode(): "partial" | "block" | "progress" | undefined {
    return this.streaming.kind === "preview" ? this.streaming.mode : undefined;
  }

  /** A model call begins, whose text replaces that of the last. */
  restart(): void {
    this.#answer?.draft.restart?.();
    this.#bubble?.draft.restart?.();
  }

  /** What was taken for the answer was reasoning. A draft that nothing replaces is deleted with the run. */
  retract(): void {
    this.#answer?.draft.restart?.();
    if (this.#previewMode === "partial" || this.#previewMode === "block") this.#answer?.preview.retract();
  }

  /** Shows operators what the model is writing. In WebChat that is the preview, so a send hook stops it too. */
  delta(delta: Omit<FeedEvents["delta"][0], "sessionKey" | "turn">): void {
    if (this.turn.setup.hooks.has("beforeSend")) return;
    this.ports.feed.emit("delta", { sessionKey: this.turn.key, turn: this.turn.id, ...delta });
  }

  /** Shows operators why a model call failed. */
  modelFailed(detail: string): void {
    this.ports.feed.emit("modelFailure", { sessionKey: this.turn.key, turn: this.turn.id, detail });
  }

  text(delta: string, opening: () => Opening): void {
    this.#activity("message");
    this.#answerDraft(opening)?.text?.(delta);
  }

  thinking(delta: string): void {
    this.#activity("thinking");
    if (this.reasoning !== "stream" || !this.#canPreview) return;
    this.#bubble ??= this.#show({ parsesMarkdown: false, prefix: "Thinking:" }, (preview, { limit }) =>
      tailDraft(preview, Math.ceil(limit * BUBBLE_SHARE)),
    );
    this.#bubble.draft.text?.(delta);
  }

  toolStarted(name: string): void {
    this.#activity("tool");
    if (this.#previewMode === "progress") this.#answerDraft()?.status?.(`Running ${name}`);
  }

  /** Ends the drafts, and has the final's chunks take their place: edited into the preview, or clearing it away. */
  async replaceDrafts(chunks: Chunk[]): Promise<Chunk[]> {
    const shown = [this.#answer, this.#bubble];
    const [first] = chunks;
    // An edit can add neither a file nor a reference.
    const isEditable = this.#previewMode !== "progress" && !first?.media && first?.replyTo === this.#answer?.replyTo;
    this.#answer = this.#bubble = undefined;
    const [answer, bubble] = await Promise.all(shown.map(async (open) => open?.preview.close()));
    const drafts = [answer, bubble].filter((id) => id !== undefined);
    for (const id of drafts) this.#unclaimed.add(id);
    if (this.#closed) this.close();

    const replaces = isEditable ? answer : undefined;
    const clears = drafts.filter((id) => id !== replaces);
    return chunks.map((chunk, index) => ({
      replaces: index === 0 ? replaces : undefined,
      clears: index === chunks.length - 1 && clears.length > 0 ? clears : undefined,
      ...chunk,
    }));
  }

  handOver(chunks: readonly Chunk[]): void {
    for (const id of chunks.flatMap(draftsNamedBy)) this.#unclaimed.delete(id);
  }

  close(): void {
    this.#closed = true;
    const { drafts } = this.ports;
    for (const open of [this.#answer, this.#bubble]) if (open) drafts.waitFor(open.preview.discard());
    drafts.release(this.turn.key, { address: this.turn.address, messageIds: [...this.#unclaimed] });
    this.#unclaimed.clear();
  }

  #activity(kind: Parameters<Typing["activity"]>[2]): void {
    this.ports.typing.activity(this.turn.key, this.turn.id, kind);
    this.#showPlaceholder();
  }

  /** A placeholder is a preview that never changes. Where text streams, that text is the sign of life. */
  #showPlaceholder(): void {
    if (this.#answer || this.#closed || !this.#canPreview || this.streaming.kind !== "none") return;
    const text = this.ports.transmitter.placeholder(this.turn.address);
    if (text === undefined || this.lead.reviewed || !this.ports.typing.isShownFor(this.turn.key, this.turn.id)) return;
    this.#answer = this.#show({ parsesMarkdown: false }, () => ({}));
    this.#answer.preview.show(text);
  }

  #answerDraft(opening?: () => Opening): Draft | undefined {
    const { streaming } = this;
    if (streaming.kind !== "preview") return undefined;
    this.#answer ??=
      streaming.mode === "progress"
        ? this.#show({ parsesMarkdown: false }, progressDraft)
        : this.#show({ ...opening?.() }, (preview) =>
            streaming.mode === "partial"
              ? partialDraft(preview)
              : blockDraft(preview, { ...streaming.chunk, breakPreference: "paragraph" }),
          );
    return this.#answer.draft;
  }

  #show(
    { replyTo, ...overrides }: Partial<ChunkOptions & Opening>,
    draftOn: (preview: Preview, options: ChunkOptions) => Draft,
  ): Shown {
    const { transmitter, drafts, clock, log } = this.ports;
    const { key, address, config, setup } = this.turn;
    const options = { ...chunkOptions(config, setup.channels, address), ...overrides };
    const preview = new Preview({
      clock,
      log,
      render: (markdown) => openingOf(markdown, options),
      target: {
        send: async (content) => {
          const chunk = { content, replyTo, idempotencyKey: randomUUID() };
          const { messageId } = await transmitter.transmit(address, chunk, "rich");
          if (messageId !== undefined) drafts.record(key, { address, messageIds: [messageId] });
          return messageId;
        },
        edit: (messageId, content) => transmitter.edit(address, messageId, content),
        release: (messageId) => drafts.release(key, { address, messageIds: [messageId] }),
      },
    });
    // Work may outlast its display, and nothing would take away what it showed.
    if (this.#closed) void preview.close();
    return { preview, draft: draftOn(preview, options), replyTo };
  }
}
