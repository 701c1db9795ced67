import type { ChannelTraits } from "../../channels/traits.ts";
import type { Letter, LetterKind } from "../../machines/letter.ts";
import { type Address, addressOf, type InboundMessage } from "../../machines/message.ts";
import type { Input } from "../../machines/session/context.ts";
import type { SessionOverrides, ThinkingLevel, VerboseLevel, VisibleReplies } from "../../machines/settings.ts";
import type { MessageContent, Prompt } from "../../storage/agent/messages.ts";
import type { Session } from "../../storage/agent/sessions.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { agentName } from "../config/agents.ts";
import type { Config } from "../config/schema.ts";
import type { AgentTransaction } from "../host/stores.ts";
import type { Envelope } from "../outbound/courier.ts";
import { chunkOptions, lettersFor, type Post } from "../outbound/letters.ts";
import { sendPolicy } from "../routing/send-policy.ts";
import { verboseLevel } from "../rules/levels.ts";
import { responsePrefix } from "../rules/prefix.ts";
import { queueSettings, runTimeoutMs } from "../rules/queue.ts";
import { MESSAGE_TOOL, type ToolFilter, toolFilter } from "../rules/tool-policy.ts";
import { visibleReplies } from "../rules/visible-replies.ts";
import { ModelChoices, type Thinker } from "./model-choices.ts";
import type { Model } from "./models/model.ts";
import type { Services } from "./services.ts";
import type { Setup } from "./setups.ts";

const DEFAULT_MAX_STEPS = 50;
const NO_PROMPT: Prompt = { kind: "request", text: "", directives: {}, mentioned: true };

/** A stored message, and the settings that apply to answering it. */
export class Turn {
  readonly id: number;
  readonly key: string;
  readonly agentId: string;
  readonly message: InboundMessage;
  readonly prompt: Prompt;
  /** Its source, where replies go. */
  readonly address: Address;
  /** As of its admission, whatever has been reloaded since. */
  readonly setup: Setup;
  readonly config: Config;
  readonly traits: ChannelTraits;
  readonly overrides: SessionOverrides;
  readonly #choices: ModelChoices;

  constructor(
    private readonly services: Services,
    readonly store: AgentStore,
    private readonly stored: MessageContent,
    chosen?: Pick<SessionOverrides, "model" | "thinking">,
  ) {
    this.id = stored.id;
    this.key = stored.sessionKey;
    this.agentId = store.agentId;
    this.message = stored.message;
    this.prompt = stored.prompt ?? NO_PROMPT;
    this.address = addressOf(stored.message);
    this.setup = services.setups.of(store.agentId, stored.id);
    this.config = this.setup.config;
    this.traits = services.channels.traits(stored.message.channel);
    this.overrides = { ...store.sessions.overridesOf(this.key), ...chosen };
    this.#choices = new ModelChoices(this.config, this.setup.runtime, this.agentId);
  }

  static load(services: Services, store: AgentStore, messageId: number): Turn {
    return new Turn(services, store, store.messages.contentOf(messageId));
  }

  /** A debounced batch is answered at its newest message, with the claim and directives of its requests. */
  static ofInput(services: Services, store: AgentStore, { id, messages, model, thinking }: Input): Turn {
    const batch = messages.map((messageId) => store.messages.contentOf(messageId));
    const newest = batch.at(-1) ?? store.messages.contentOf(id);
    const requests = batch.flatMap(({ prompt }) => (prompt?.kind === "request" ? prompt : []));
    const prompt = requests.reduce<Prompt | undefined>(
      (older, newer) => ({ ...newer, directives: { ...older?.directives, ...newer.directives } }),
      undefined,
    );
    return new Turn(services, store, { ...newest, prompt: prompt ?? newest.prompt }, { model, thinking });
  }

  get inRoom(): boolean {
    return this.message.peer.kind !== "direct";
  }

  get verbose(): VerboseLevel {
    return verboseLevel(this.overrides, this.prompt.directives);
  }

  /** The model that answers, then its fallbacks. */
  get models(): Model[] {
    return this.#choices.chain(this.overrides.model);
  }

  /** Unset, the model's own default applies. */
  thinkingOn(model: Thinker): ThinkingLevel | undefined {
    return this.#choices.thinkingAsked(model, this.#chosenThinking);
  }

  get #chosenThinking(): ThinkingLevel | undefined {
    return this.prompt.directives.thinking ?? this.overrides.thinking;
  }

  get tools(): ToolFilter {
    return toolFilter(this.config, this.agentId, this.message);
  }

  get muted(): boolean {
    const { channel, peer } = this.message;
    const facts = { sessionKey: this.key, channel, chatType: peer.kind, override: this.overrides.sendPolicy };
    return !sendPolicy(this.config, facts).allowed;
  }

  /** How a request from this source would be answered. */
  get repliesToRequest(): VisibleReplies {
    return this.#visibleReplies(this.tools, false);
  }

  #visibleReplies(tools: ToolFilter, roomEvent: boolean): VisibleReplies {
    const hasMessageTool = tools.allows(MESSAGE_TOOL).allowed;
    const runtimeDefault = this.setup.runtime.defaultVisibleReplies;
    return visibleReplies(this.config, this.message, { hasMessageTool, roomEvent, runtimeDefault }).mode;
  }

  /** The session's row as it is now. */
  session(): Session {
    const session = this.store.sessions.get(this.key);
    if (!session) throw new Error(`The session ${this.key} is not stored`);
    return session;
  }

  /** All that the session's statechart is told about the message. */
  toInput(): Input {
    const { config, message, prompt, tools } = this;
    const { model, thinking } = this.overrides;
    const mode = this.#visibleReplies(tools, prompt.kind === "room_event");
    const claimed = prompt.claimedBy !== undefined;
    return {
      id: this.id,
      messages: [this.id],
      kind: prompt.kind,
      source: this.stored.source,
      inRoom: this.inRoom,
      permissions: claimed ? `owner:${prompt.claimedBy}` : tools.fingerprint,
      visibleReplies: claimed ? "automatic" : mode,
      muted: this.muted,
      queue: queueSettings(config, message.channel, this.traits, this.overrides, prompt.directives),
      limits: {
        timeoutMs: runTimeoutMs(config).value,
        maxSteps: config.agents?.defaults?.maxSteps ?? DEFAULT_MAX_STEPS,
        models: claimed ? 1 : this.models.length,
      },
      ...(model !== undefined && { model }),
      ...(thinking && { thinking }),
      ...(prompt.directives.thinking && { ownThinking: prompt.directives.thinking }),
    };
  }

  /** A post to the source, as platform requests. Where several agents answer, each says who it is. */
  letters(post: Post): Letter[] {
    const isSigned =
      (this.prompt.participants ?? 0) > 1 &&
      this.traits.namedBroadcasts &&
      post.prefix !== undefined &&
      post.markdown !== "";
    const name = agentName(this.config, this.agentId).replace(/[^\p{L}\p{N} ]/gu, (mark) =>
      mark < "\x7f" ? `\\${mark}` : mark,
    );
    const markdown = isSigned ? `**${name}**\n${post.markdown}` : post.markdown;
    return lettersFor({ ...post, markdown }, chunkOptions(this.config, this.services.channels, this.address));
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

  envelope(kind: LetterKind): Envelope {
    return { sessionKey: this.key, turn: this.id, kind, callKey: null, address: this.address };
  }

  post(tx: AgentTransaction, kind: LetterKind, letters: Letter[]): void {
    this.services.courier.post(tx, this.envelope(kind), letters);
  }

  /** The gateway's own words to the source. Operators see them in the transcript; the model does not. */
  postNotice(tx: AgentTransaction, text: string): void {
    if (tx.store.sessions.get(this.key)) this.services.ledger.append(tx, this.key, this.id, { role: "notice", text });
    this.post(tx, "notice", this.letters({ markdown: text, prefix: this.prefix() }));
  }
}
