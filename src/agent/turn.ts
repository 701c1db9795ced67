import type { ChannelTraits } from "../../channels/traits.ts";
import { type Chunk, postedBy, type Poster, type Reply, type ReplyKind } from "../../machines/chunk.ts";
import {
  type Address,
  addressKey,
  addressOf,
  awaitsTranscript,
  chatKey,
  chatMessageId,
  hasSender,
  type Incoming,
  isSameChat,
  sourceKey,
  type TurnOrigin,
} from "../../machines/message.ts";
import type { Hold, Input } from "../../machines/session/context.ts";
import type { SessionSignal } from "../../machines/session/events.ts";
import type { SessionOverrides, ThinkingLevel, VerboseLevel, VisibleReplies } from "../../machines/settings.ts";
import type { MessageContent, Prompt } from "../../storage/agent/messages.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { agentName } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry } from "../decisions/session.ts";
import { post } from "../outbound/outbox.ts";
import { asMarkdown, chunkOptions, chunksOf, type ReplyContent } from "../outbound/reply-chunks.ts";
import { sendPolicy, sendPolicyFor } from "../routing/send-policy.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { ackEmoji } from "../rules/acknowledgement.ts";
import { crossingRefusal } from "../rules/cross-context.ts";
import { type DirectedSettings, directedSettings } from "../rules/directives.ts";
import { isOpenToGuests, restrictionsOn } from "../rules/guests.ts";
import { withinJobTools } from "../rules/job-tools.ts";
import { isReviewed } from "../rules/people.ts";
import { responsePrefix } from "../rules/prefix.ts";
import { inboundDebounce, runTimeoutMs } from "../rules/queue.ts";
import { type Silence, silenceSettings } from "../rules/silence.ts";
import { MESSAGE_TOOL, type ToolFilter, toolFilter } from "../rules/tool-policy.ts";
import { visibleReplies } from "../rules/visible-replies.ts";
import { accessKey, type WorkspaceAccess, workspaceAccess } from "../rules/workspace-access.ts";
import type { Inboxes } from "./media/inbox.ts";
import { ModelChoices, type Thinker } from "./model-choices.ts";
import type { Model } from "./models/model.ts";
import type { Setup, Setups } from "./setups.ts";

const DEFAULT_MAX_STEPS = 50;
/** The parts of an album arrive as separate messages, a few milliseconds apart. */
const ALBUM_WINDOW_MS = 500;
/** The parts of a long paste may come in separate polls. */
const SPLIT_WINDOW_MS = 1000;
const NO_PROMPT: Prompt = { kind: "request", text: "", directives: {}, mentioned: true };

/** As it was decided when the message was admitted, or else by this config. */
export function isFromGuest(
  setup: Setup,
  { message, prompt }: { message: Incoming; prompt?: Pick<Prompt, "guest" | "origin" | "trigger"> },
): boolean {
  const isSenders = !prompt?.origin || prompt.trigger?.kind === "reminder";
  return prompt?.guest ?? (isSenders && hasSender(message) && setup.isGuest(message));
}

export function accessFor(setup: Setup, agentId: string, stored: MessageContent, policy?: ToolFilter): WorkspaceAccess {
  const { message, prompt = NO_PROMPT } = stored;
  const tools = policy ?? toolFilter(setup.config, agentId, message, setup.channels.traits(message.channel));
  return workspaceAccess(setup, { message, prompt, isGuest: isFromGuest(setup, stored) }, tools);
}

/** One person in one conversation, which is what a debounce gathers. */
export const senderKey = (message: Incoming): string => sourceKey(message) + (message.sender?.id ?? "");

/** A stored message, and the settings that apply to answering it. */
export class Turn {
  readonly id: number;
  readonly key: string;
  readonly origin: TurnOrigin;
  readonly message: Incoming;
  readonly prompt: Prompt;
  /** Where its replies go. */
  readonly address: Address;
  /** As of its admission, whatever has been reloaded since. */
  readonly setup: Setup;
  readonly config: Config;
  readonly traits: ChannelTraits;
  readonly overrides: SessionOverrides;
  readonly #choices: ModelChoices;

  private constructor(
    private readonly setups: Setups,
    readonly agentId: string,
    private readonly stored: MessageContent,
    overrides: SessionOverrides,
  ) {
    const model = stored.prompt?.trigger?.model;
    this.overrides = model === undefined ? overrides : { ...overrides, model };
    this.id = stored.id;
    this.key = stored.sessionKey;
    this.origin = stored.prompt?.origin ?? (stored.message.channel === WEBCHAT ? "operator" : "chat");
    this.message = stored.message;
    this.prompt = stored.prompt ?? NO_PROMPT;
    this.address = this.prompt.address ?? addressOf(stored.message);
    this.setup = setups.of(agentId, stored.id);
    this.config = this.setup.config;
    this.traits = this.setup.channels.traits(this.address.channel);
    this.#choices = new ModelChoices(this.config, this.setup.runtime, agentId);
  }

  /** A message as a decision sees it. */
  static inScope(setups: Setups, scope: Scope, messageId: number): Turn {
    return new Turn(setups, scope.agentId, scope.contentOf(messageId), scope.session()?.overrides ?? {});
  }

  static ofStored(setups: Setups, store: AgentStore, stored: MessageContent): Turn {
    return new Turn(setups, store.agentId, stored, store.sessions.overridesOf(stored.sessionKey));
  }

  /** A debounced batch is answered at its newest message, with the claim and directives of its requests. */
  static ofInput(setups: Setups, store: AgentStore, { id, messages, model, thinking }: Input): Turn {
    const batch = messages.map((messageId) => store.messages.contentOf(messageId));
    const newest = batch.at(-1) ?? store.messages.contentOf(id);
    const requests = batch.flatMap(({ prompt }) => (prompt?.kind === "request" ? prompt : []));
    const prompt = requests.reduce<Prompt | undefined>(
      (older, newer) => ({ ...newer, directives: { ...older?.directives, ...newer.directives } }),
      undefined,
    );
    const overrides = { ...store.sessions.overridesOf(newest.sessionKey), model, thinking };
    return new Turn(setups, store.agentId, { ...newest, prompt: prompt ?? newest.prompt }, overrides);
  }

  get workspace(): string {
    return this.setup.workspaceOf(this.agentId);
  }

  /** Only a wildcard or an open policy admitted its sender. */
  get isGuest(): boolean {
    return isFromGuest(this.setup, this.stored);
  }

  get workspaceAccess(): WorkspaceAccess {
    return accessFor(this.setup, this.agentId, this.stored);
  }

  get inboxes(): Inboxes {
    return this.setup.inboxesOf(this.agentId);
  }

  get inRoom(): boolean {
    return this.message.peer.kind !== "direct";
  }

  /** The message that the model named, or else the turn's own. In a room with threads, a reply can land in another. */
  messageToAnswer(named?: string): string | undefined {
    const hasThreads = this.inRoom && (this.traits.repliesOpenThreads === true || this.address.threadId !== undefined);
    if (named !== undefined && !(hasThreads && crossingRefusal(this.config, this, "thread"))) return named;
    return this.prompt.origin ? undefined : chatMessageId(this.message);
  }

  get hidesDetails(): boolean {
    return restrictionsOn(this.config, this.isGuest).hidesDetails;
  }

  /** The same, or a guest may read its replies: in an open room, or where nobody wrote and it is not known who reads. */
  get hidesFailures(): boolean {
    const { config, traits, message, address } = this;
    if (this.isGuest || !(this.inRoom || this.prompt.origin)) return this.hidesDetails;
    const places = isSameChat(address, addressOf(message))
      ? [message]
      : (["direct", "channel"] as const).map((kind) => ({ ...address, peer: { kind, id: address.to } }));
    const isOpen = places.some((place) => isOpenToGuests(config, traits, place));
    return restrictionsOn(config, isOpen).hidesDetails;
  }

  /** What the session's directives and the message's own come to. */
  get directed(): DirectedSettings {
    const { agentId, message, traits, isGuest } = this;
    const sender = { agentId, channel: message.channel, traits, isGuest };
    return directedSettings(this.config, sender, this.overrides, this.prompt.directives);
  }

  get verbose(): VerboseLevel {
    return this.directed.verbose;
  }

  /** The model that answers, then its fallbacks. */
  get models(): Model[] {
    return this.#choices.chain(this.overrides.model);
  }

  /** The same by the config in force. */
  get currentModels(): Model[] {
    const { config, runtime } = this.setups.current;
    return new ModelChoices(config, runtime, this.agentId).chain(this.overrides.model);
  }

  /** Unset, the model's own default applies. */
  thinkingOn(model: Thinker): ThinkingLevel | undefined {
    return this.#choices.thinkingAsked(model, this.#chosenThinking);
  }

  get #chosenThinking(): ThinkingLevel | undefined {
    return this.prompt.directives.thinking ?? this.overrides.thinking;
  }

  get tools(): ToolFilter {
    const filter = toolFilter(
      this.config,
      this.agentId,
      this.message,
      this.setup.channels.traits(this.message.channel),
    );
    return withinJobTools(filter, this.prompt.trigger?.tools);
  }

  get muted(): boolean {
    const { channel, peer } = this.message;
    const facts = { sessionKey: this.key, channel, chatType: peer.kind, override: this.overrides.sendPolicy };
    const { address } = this.prompt;
    if (address && !sendPolicyFor(this.config, this.setup.channels, this.agentId, address).allowed) return true;
    return !sendPolicy(this.config, facts).allowed;
  }

  /** Whether a person has to see its replies before they are sent, by this config. */
  isReviewedBy(config: Config): boolean {
    const isElsewhere = this.prompt.address && !isSameChat(this.address, addressOf(this.message));
    const place = isElsewhere || this.message.isChatGuessed ? undefined : this.message;
    return isReviewed(config, this.agentId, this.address, place);
  }

  /** What the bot puts on the message when it is taken. */
  get ackEmoji(): string | undefined {
    const { config, agentId, message, prompt, traits } = this;
    if (!traits.reacts || message.about?.type === "button") return undefined;
    const emoji = ackEmoji(config, agentId, message, prompt);
    return emoji === undefined || this.muted ? undefined : emoji;
  }

  /** How the model may say nothing, where its replies are seen as `mode` says. */
  silence(mode: VisibleReplies): Silence {
    const { channel, peer } = this.message;
    if (this.prompt.trigger) return silenceSettings(this.config, this.address.channel, "internal", mode);
    return silenceSettings(this.config, channel, peer.kind, mode);
  }

  /** How a request from this source would be answered. */
  get repliesToRequest(): VisibleReplies {
    return this.#visibleReplies(this.tools, false);
  }

  #visibleReplies(tools: ToolFilter, roomEvent: boolean): VisibleReplies {
    if (this.prompt.trigger) return "automatic";
    const hasMessageTool = tools.allows(MESSAGE_TOOL).allowed;
    const runtimeDefault = this.setup.runtime.defaultVisibleReplies;
    return visibleReplies(this.config, this.message, { hasMessageTool, roomEvent, runtimeDefault }).mode;
  }

  /** The event that hands the message to its session. */
  toSignal(mayWait = true): Extract<SessionSignal, { type: "message" }> {
    const hold = mayWait ? this.#hold() : undefined;
    return {
      type: "message",
      input: this.#input(),
      sender: senderKey(this.message),
      hold,
      ...(this.prompt.fromCommand && { isCommand: true }),
      ...(awaitsTranscript(this.message) && { needsTranscript: true }),
      ...(mayWait && this.setup.hooks.holdsBack(this.prompt) && { needsCheck: true }),
    };
  }

  /** Only a person's plain text waits, and the parts of an album or of a split message for each other. */
  #hold(): Hold | undefined {
    const { config, message, prompt } = this;
    const more =
      message.mayContinue && !prompt.fromCommand && !message.about ? ({ takesNext: true } as const) : undefined;
    if (message.albumId !== undefined) return { group: `album:${message.albumId}`, windowMs: ALBUM_WINDOW_MS, ...more };
    const { value: windowMs, key } = inboundDebounce(config, message.channel);
    const isPlainText = !message.attachments?.length && !prompt.fromCommand && !prompt.origin && !message.about;
    if (more)
      return {
        group: "text",
        windowMs: Math.max(isPlainText ? windowMs : 0, this.traits.splitWindowMs ?? SPLIT_WINDOW_MS),
        ...more,
      };
    return isPlainText && windowMs > 0 ? { group: "text", windowMs, key } : undefined;
  }

  /** All that the session's statechart is told about the message. */
  #input(): Input {
    const { config, message, prompt, tools } = this;
    const { model, thinking } = this.overrides;
    const mode = this.#visibleReplies(tools, prompt.kind === "room_event");
    const claimed = prompt.claimedBy !== undefined;
    const access = accessKey(accessFor(this.setup, this.agentId, this.stored, tools));
    return {
      id: this.id,
      messages: [this.id],
      kind: prompt.kind,
      // Inputs share a turn only if they share a source, so one with another origin or address has its own.
      source: prompt.origin ? this.stored.source + prompt.origin + addressKey(this.address) : this.stored.source,
      sender: message.sender ? `${message.channel}/${message.sender.id}` : this.origin,
      ...(prompt.trigger && { origin: this.origin === "webhook" ? "webhook" : "schedule" }),
      inRoom: this.inRoom,
      permissions:
        (this.isGuest ? "guest:" : "") + (claimed ? `owner:${prompt.claimedBy}` : access + tools.fingerprint),
      visibleReplies: claimed ? "automatic" : mode,
      muted: this.muted,
      queue: this.directed.queue,
      limits: {
        timeoutMs: prompt.trigger?.timeoutMs ?? runTimeoutMs(config).value,
        maxSteps: config.agents?.defaults?.maxSteps ?? DEFAULT_MAX_STEPS,
        models: claimed ? 1 : this.models.length,
      },
      ...((prompt.origin ?? message.threadId ?? message.formerly) !== undefined && { chat: chatKey(message) }),
      ...(this.isReviewedBy(config) && { reviewed: true }),
      ...(model !== undefined && { model }),
      ...(thinking && { thinking }),
      ...(prompt.directives.thinking && { ownThinking: prompt.directives.thinking }),
    };
  }

  /** A reply, as platform requests. Where several agents answer, each says who it is. */
  chunks(content: ReplyContent): Chunk[] {
    const name = agentName(this.config, this.agentId);
    const isSigned =
      (this.prompt.participants ?? 0) > 1 &&
      this.traits.namedBroadcasts &&
      content.prefix?.includes(name) === false &&
      content.markdown !== "";
    const markdown = isSigned ? `**${asMarkdown(name)}**\n${content.markdown}` : content.markdown;
    return chunksOf({ ...content, markdown }, chunkOptions(this.config, this.setup.channels, this.address));
  }

  /** Empty if there is none, or if it names a model that is not known. */
  prefix(model?: Thinker, address: Address = this.address): string {
    const facts = model && {
      provider: model.provider,
      id: model.id,
      thinkingLevel: this.#choices.thinkingUsed(model, this.#chosenThinking),
    };
    const { value, unresolved } = responsePrefix(this.config, this.agentId, address, facts);
    return unresolved ? "" : value;
  }

  reply(kind: ReplyKind, chunks: Chunk[], address = this.address, poster?: Partial<Poster>): Reply {
    const reply = { kind, address, turn: this.id, callKey: null, chunks };
    if (!this.postsTo(address)) return reply;
    // A reminder comes long after its sender last wrote.
    const mayStray = this.traits.namesChangeHands && this.prompt.trigger?.kind === "reminder" && !this.inRoom;
    const onlyTo = mayStray && isSameChat(address, this.address) && { onlyTo: this.message.peer.id };
    const postsAs = { name: `agent ${this.agentId}`, isAutomatic: true, ...onlyTo, ...poster };
    return { ...reply, chunks: postedBy(postsAs, chunks) };
  }

  /** Whether the chat there may belong to another session. Only a message that came from it was routed to this one. */
  postsTo(address = this.address): boolean {
    const own = addressOf(this.message);
    return this.prompt.origin !== undefined || !isSameChat(address, own) || address.threadId !== own.threadId;
  }

  /** The gateway's own words. Operators see them in the transcript; the model does not. */
  postNotice(scope: Scope, text: string, kind: "notice" | "aside" = "notice"): void {
    if (scope.session()) appendEntry(scope, this.id, { role: "notice", text });
    post(scope, this.reply(kind, this.chunks({ markdown: text, prefix: this.prefix() })));
  }
}
