import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason, Verdict } from "../../machines/fate.ts";
import { addressOf, type InboundMessage, sourceKey } from "../../machines/message.ts";
import type { MessageRef, Prompt } from "../../storage/agent/messages.ts";
import { withTrueCause } from "../agent/blame.ts";
import { historySource } from "../agent/record-inputs.ts";
import type { Setups } from "../agent/setups.ts";
import { senderKey, Turn } from "../agent/turn.ts";
import type { Config } from "../config/schema.ts";
import { addMessage, type NewMessage, setFate } from "../decisions/fates.ts";
import { takeHistory } from "../decisions/history.ts";
import type { Scope } from "../decisions/scope.ts";
import { commandOfButton, pressId } from "../outbound/buttons.ts";
import { post } from "../outbound/outbox.ts";
import type { Authority } from "../rules/access/authority.ts";
import { exchangeRefusal } from "./access/bot-exchange.ts";
import { acknowledge } from "./acknowledge.ts";
import type { Outcome } from "./commands/outcome.ts";
import { SITS_OUT } from "./events/versions.ts";
import { excerptOf } from "./excerpt.ts";
import { noteInteraction } from "./interaction.ts";
import { Judgement } from "./judgement.ts";
import { KEPT_OF_OVERSIZED, textExcess } from "./limits.ts";
import { hearsNames } from "./mentions/find-mention.ts";
import { addExcerpt, asDuplicate, type Placement, type Receipt, turnAway } from "./placement.ts";
import { withQuoted } from "./quoted.ts";
import { withRecordingsMarked } from "./recordings.ts";
import { reset, stopSession } from "./session-control.ts";

/** Stores a message, acts on its commands and sends it to its session, all in one decision. */
export class Admission {
  readonly #config: Config;
  readonly #traits: ChannelTraits;
  readonly #message: InboundMessage;

  constructor(
    private readonly scope: Scope,
    private readonly placement: Placement,
    private readonly setups: Setups,
  ) {
    this.#config = setups.current.config;
    this.#message = placement.message;
    this.#traits = setups.current.channels.traits(placement.message.channel);
  }

  run(): Receipt {
    const { screened, isRetry } = this.placement;
    const duplicate = isRetry ? undefined : asDuplicate(this.scope, this.#message);
    if (duplicate) return duplicate;
    if (!screened.admitted) {
      // A notice is an answer too, and a bot may answer it.
      const hasEnded = screened.reply !== undefined && this.#exchangeRefusal() !== undefined;
      const { reason, key, reply } = screened;
      return this.#refuse({ reason, key }, hasEnded ? undefined : reply);
    }
    if (!this.scope.session() && this.#message.createIfMissing === false) {
      return this.#refuse({ reason: "it may not create a session, and there is none" });
    }
    return this.#asSecondPress() ?? this.#admit(screened.authority);
  }

  #store(verdict: Verdict, content: NewMessage): Turn {
    return Turn.inScope(this.setups, this.scope, addMessage(this.scope, content, verdict).id);
  }

  /** With what it refers to, and with its recordings marked if anybody is going to hear them. */
  #asStored(prompt: Prompt | undefined): InboundMessage {
    const { scope, setups } = this;
    const { about } = this.#message;
    const message = about?.type === "button" ? { ...this.#message, id: pressId(about) } : this.#message;
    if (!prompt || prompt.kind === "compact") return message;
    if (prompt.kind !== "unaddressed")
      return withRecordingsMarked(setups.current, withQuoted(scope, this.#config, this.#traits, message), scope.key);
    if (!message.attachments?.length || !hearsNames(this.#config, message)) return message;
    // What it quotes is of no use unless it turns out to name the agent.
    const { attachments } = withRecordingsMarked(setups.current, message, scope.key);
    return { ...message, attachments };
  }

  /** The first press that is admitted uses up all the buttons of its message. */
  #asSecondPress(): Receipt | undefined {
    const { scope } = this;
    const { about } = this.#message;
    if (about?.type !== "button" || this.placement.isRetry) return undefined;
    const into = scope.stored.messages.original(sourceKey(this.#message), pressId(about), 0);
    if (into === undefined)
      return this.#message.Body ? undefined : this.#refuse({ reason: "its button is no longer on the message" });
    return turnAway(scope, this.#message, {
      fate: "duplicate",
      reason: "one of its buttons had been pressed already",
      into,
    });
  }

  #refuse(why: Reason, reply?: string): Receipt {
    const { scope } = this;
    // Only a sender who has access is refused for length, and nothing else holds what they wrote.
    const isOversized = why.reason === textExcess(this.#message)?.reason;
    const excerpt = excerptOf(this.#message, isOversized ? KEPT_OF_OVERSIZED : undefined);
    const id = addExcerpt(scope, excerpt, { fate: "refused", ...why });
    if (reply !== undefined) {
      const turn = Turn.inScope(this.setups, scope, id);
      if (this.#speaks(turn)) post(scope, turn.reply("notice", turn.chunks({ markdown: reply })));
    }
    return { id, duplicate: false };
  }

  #exchangeRefusal(): Reason | undefined {
    return this.placement.isRetry ? undefined : exchangeRefusal(this.scope, this.#config, this.#message);
  }

  #speaks(turn: Turn): boolean {
    return !turn.muted && this.placement.broadcast?.isFirst !== false;
  }

  #admit(authority: Authority): Receipt {
    const { scope, setups, placement } = this;
    const judgement = new Judgement(scope, setups.current, placement, authority);
    const { gate } = judgement;
    if (gate.outcome !== "history") {
      const refusal = judgement.refusal();
      const ended = this.#exchangeRefusal();
      if (refusal) return this.#refuse({ reason: refusal.reason, key: refusal.key }, ended ? undefined : refusal.reply);
      if (ended) return this.#refuse(ended);
      if (placement.broadcast?.sitsOut) return this.#sitOut();
    }

    noteInteraction(scope, setups.current, this.#message, placement.route, gate.outcome === "history");
    const outcome = judgement.outcome();
    this.#applyControl(outcome);

    const prompt = judgement.promptOf(outcome);
    const waitsFor = prompt && this.#predecessor(prompt);
    const { reason, key } = placement.route;
    const turn = this.#store({ fate: "received", reason, key }, { message: this.#asStored(prompt), prompt, waitsFor });
    // Whoever is no approver must not take an approver's buttons away.
    const isForApprovers = commandOfButton(this.#message.about?.value) !== undefined;
    if (placement.broadcast?.isFirst !== false && !placement.isRetry && !isForApprovers)
      acknowledge(scope, turn, prompt !== undefined);
    this.#answer(turn, outcome, prompt !== undefined);
    if (prompt && !waitsFor) {
      // A model that the message has just chosen applies to it too.
      const current = outcome.overrides ? Turn.inScope(setups, scope, turn.id) : turn;
      scope.send(current.toSignal());
    }
    return { id: turn.id, duplicate: false };
  }

  /** The turn uses up the room's history for this agent too, unless an earlier turn here has yet to be shown it. */
  #sitOut(): Receipt {
    const { scope } = this;
    const source = sourceKey(this.#message);
    const isOwed = scope.pendingMessages().some((other) => other.source === source && other.entryId === null);
    if (!isOwed) takeHistory(scope, historySource(this.#traits, this.#message));
    const { id } = this.#store(SITS_OUT, { message: this.#asStored(undefined) });
    return { id, duplicate: false };
  }

  /** Chatter starts no run, so in a sequential broadcast it waits only to keep its place behind what does. */
  #predecessor({ kind }: Prompt): MessageRef | undefined {
    const after = this.placement.broadcast?.after;
    if (!after || kind !== "unaddressed") return after;
    return this.scope.stored.messages.held(this.scope.key).length > 0 ? after : undefined;
  }

  #applyControl({ control, reason }: Outcome): void {
    const asker = { sender: senderKey(this.#message), address: addressOf(this.#message) };
    if (control?.action === "stop") stopSession(this.scope, asker);
    if (control?.action !== "reset") return;
    reset(this.scope, { reason, ...asker });
    takeHistory(this.scope, sourceKey(this.#message));
  }

  /** `/send` is confirmed whichever way it goes, so the answer may use the policy from before or from after. */
  #answer(before: Turn, { overrides, answer, reason, key }: Outcome, runsToo: boolean): void {
    const { scope } = this;
    if (overrides) scope.updateSession(() => ({ overrides }));
    if (answer === undefined && runsToo) return;
    const speaks = this.#speaks(before) || this.#speaks(Turn.inScope(this.setups, scope, before.id));
    if (speaks && answer !== undefined) before.postNotice(scope, answer);
    if (runsToo) return;
    const unheard: Verdict = before.muted
      ? { fate: "withheld", reason: `${reason}, whose answer the send policy denies`, key: "session.sendPolicy" }
      : { fate: "silent", reason: `${reason}, which the broadcast's first agent answers` };
    setFate(
      scope,
      before.id,
      speaks ? { fate: "replying", reason, key } : withTrueCause(scope, this.#config, before.id, unheard),
    );
  }
}
