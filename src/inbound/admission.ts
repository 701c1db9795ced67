import type { ChannelTraits } from "../../channels/traits.ts";
import type { Reason, Verdict } from "../../machines/fate.ts";
import { addressOf, agentText, type InboundMessage, type Incoming, sourceKey } from "../../machines/message.ts";
import type { MessageRef, Prompt, Refusal } from "../../storage/agent/messages.ts";
import type { Session } from "../../storage/agent/sessions.ts";
import { ModelChoices } from "../agent/model-choices.ts";
import { historySource } from "../agent/record-inputs.ts";
import type { Setups } from "../agent/setups.ts";
import { senderKey, Turn } from "../agent/turn.ts";
import type { Config } from "../config/schema.ts";
import { addMessage, type NewMessage, setFate } from "../decisions/fates.ts";
import { takeHistory } from "../decisions/history.ts";
import type { Scope } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import { post } from "../outbound/outbox.ts";
import { updatesLastRoute } from "../routing/last-route.ts";
import { resetDue } from "../routing/reset.ts";
import type { Route } from "../routing/route.ts";
import { WEBCHAT } from "../routing/subject.ts";
import type { Authority } from "./access/authority.ts";
import { exchangeRefusal } from "./access/bot-exchange.ts";
import { commandContext } from "./commands/context.ts";
import { commandRefusal, interpret, isControlCommand } from "./commands/interpret.ts";
import type { Outcome } from "./commands/outcome.ts";
import { originalOf } from "./dedupe.ts";
import { excerptOf } from "./excerpt.ts";
import { KEPT_OF_OVERSIZED, textExcess } from "./limits.ts";
import { type Gate, gateMention } from "./mentions/gate.ts";
import { makeRoomFor } from "./refusals.ts";
import type { Screened } from "./screening.ts";
import { reset, stopSession } from "./session-control.ts";

/** One agent's copy of a message. */
export interface Placement {
  message: InboundMessage;
  route: Route;
  screened: Screened;
  /** The agents whose names count as a mention. */
  listeners: readonly string[];
  /** Set when several agents get it. Only the first answers a command, and one that it does not name sits out. */
  broadcast?: { participants: number; isFirst: boolean; sitsOut: boolean; after?: MessageRef };
  /** An operator asked for it again, so it is no redelivery. */
  isRetry?: true;
}

export interface Receipt {
  /** For a redelivery, the ID of the first copy. */
  id: number;
  duplicate: boolean;
}

/** Stores a message that goes no further. Anyone can send those, so both their size and their number are limited. */
function addExcerpt(scope: Scope, excerpt: Incoming, verdict: Verdict & Pick<Refusal, "fate">): number {
  const { id, source } = addMessage(scope, { message: excerpt }, verdict);
  const { peer, sender } = excerpt;
  const { fate, key = null } = verdict;
  makeRoomFor(scope, { fate, key, isDirect: peer.kind === "direct", source, senderId: sender?.id ?? null });
  return id;
}

/** If the message has come before, stores it as a duplicate. */
export function asDuplicate(scope: Scope, message: Incoming): Receipt | undefined {
  const original = originalOf(scope.stored, message, scope.now);
  if (original === undefined) return undefined;
  const verdict = { fate: "duplicate", reason: "the platform delivered it again", into: original } as const;
  addExcerpt(scope, excerptOf(message), verdict);
  return { id: original, duplicate: true };
}

/** Stores a message, acts on its commands and sends it to its session, all in one decision. */
export class Admission {
  readonly #config: Config;
  readonly #traits: ChannelTraits;
  readonly #message: InboundMessage;
  readonly #session: Session | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly placement: Placement,
    private readonly setups: Setups,
  ) {
    this.#config = setups.current.config;
    this.#message = placement.message;
    this.#traits = setups.current.channels.traits(placement.message.channel);
    this.#session = scope.session();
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
    if (!this.#session && this.#message.createIfMissing === false) {
      return this.#refuse({ reason: "it may not create a session, and there is none" });
    }
    return this.#admit(screened.authority);
  }

  #store(verdict: Verdict, extra?: Omit<NewMessage, "message">): Turn {
    const { id } = addMessage(this.scope, { message: this.#message, ...extra }, verdict);
    return Turn.inScope(this.setups, this.scope, id);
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
    const message = this.#message;
    const models = new ModelChoices(this.#config, setups.current.runtime, placement.route.agentId);
    const isCommand = isControlCommand(message, authority, models);
    const facts = {
      agentId: placement.route.agentId,
      agentIds: placement.listeners,
      activation: this.#session?.overrides.activation,
      isControlCommand: isCommand,
    };
    const gate = gateMention(this.#config, this.#traits, message, facts);
    if (gate.outcome !== "history") {
      const refusal = commandRefusal(message, authority, models) ?? this.#exchangeRefusal();
      if (refusal) return this.#refuse(refusal);
      if (placement.broadcast?.sitsOut) return this.#sitOut();
    }

    this.#touchSession(gate);
    // What is not addressed to the bot is only ever text: it gives no directive and gets no answer.
    const outcome: Outcome =
      gate.outcome === "request"
        ? interpret(message, commandContext(scope, setups.current, message, { authority, models }))
        : { reason: gate.reason, key: gate.key, prompt: { text: agentText(message), directives: {}, steer: false } };
    this.#applyControl(outcome);

    const prompt = this.#promptOf(outcome, gate, isCommand);
    const waitsFor = prompt && this.#predecessor(prompt);
    const { reason, key } = placement.route;
    const turn = this.#store({ fate: "received", reason, key }, { prompt, waitsFor });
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
    const { id } = this.#store({ fate: "silent", reason: "it names other agents of the broadcast" });
    return { id, duplicate: false };
  }

  /** Chatter starts no run, so in a sequential broadcast it waits only to keep its place behind what does. */
  #predecessor({ kind }: Prompt): MessageRef | undefined {
    const after = this.placement.broadcast?.after;
    if (!after || kind !== "unaddressed") return after;
    return this.scope.stored.messages.held(this.scope.key).length > 0 ? after : undefined;
  }

  /** Chatter that the bot only overhears is no interaction: it neither moves the last route nor puts off a reset. */
  #touchSession(gate: Gate): void {
    const { scope } = this;
    const message = this.#message;
    const session = this.#session;
    if (gate.outcome === "history" && session) return;
    const isAtRest = session?.state === "idle" || session?.state === "debouncing";
    const due = isAtRest ? resetDue(this.#config, message, session, scope.now, this.#traits) : undefined;
    if (due) appendEntry(scope, null, { role: "reset", reason: due.reason });

    const { channel, accountId, peer, threadId, roomName, sender } = message;
    const label = peer.kind === "direct" ? sender.name : roomName;
    const origin = channel === WEBCHAT ? undefined : { channel, accountId, peer, threadId, label };
    const moves =
      gate.outcome !== "history" && updatesLastRoute(this.#config, this.#traits, message, this.placement.route).updates;
    touchSession(scope, { origin, lastRoute: moves ? addressOf(message) : undefined });
  }

  #applyControl({ control, reason }: Outcome): void {
    const asker = { sender: senderKey(this.#message), address: addressOf(this.#message) };
    if (control?.action === "stop") stopSession(this.scope, asker);
    if (control?.action !== "reset") return;
    reset(this.scope, { reason, ...asker });
    takeHistory(this.scope, sourceKey(this.#message));
  }

  #promptOf({ control, prompt }: Outcome, gate: Gate, isCommand: boolean): Prompt | undefined {
    const common = { mentioned: gate.mentioned, ...(isCommand && { fromCommand: true as const }) };
    if (control?.action === "compact") return { ...common, kind: "compact", text: control.focus ?? "", directives: {} };
    if (!prompt) return undefined;
    const { text, directives, steer } = prompt;
    const { outcome, reason, key } = gate;
    return {
      ...common,
      kind: outcome === "history" ? "unaddressed" : outcome,
      text,
      directives: steer ? { ...directives, queue: { ...directives.queue, mode: "steer" } } : directives,
      participants: this.placement.broadcast?.participants,
      gate: outcome === "history" ? { reason, key } : undefined,
      claimedBy:
        outcome === "request" ? this.setups.current.owners.find((owner) => owner.claims(this.#message))?.id : undefined,
    };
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
    setFate(scope, before.id, speaks ? { fate: "replying", reason, key } : unheard);
  }
}
