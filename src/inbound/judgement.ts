import { agentText, type InboundMessage } from "../../machines/message.ts";
import type { Prompt } from "../../storage/agent/messages.ts";
import { ModelChoices } from "../agent/model-choices.ts";
import type { Setup } from "../agent/setups.ts";
import type { Scope } from "../decisions/scope.ts";
import { type Authority, authorityIn } from "../rules/access/authority.ts";
import { commandContext } from "./commands/context.ts";
import { commandRefusal, interpret, isControlCommand } from "./commands/interpret.ts";
import type { Outcome } from "./commands/outcome.ts";
import { type Gate, gateMention } from "./mentions/gate.ts";
import type { Placement } from "./placement.ts";

/** What an admitted message is to its session: a request, a command or chatter. Finding out changes nothing. */
export class Judgement {
  readonly gate: Gate;
  readonly #message: InboundMessage;
  readonly #models: ModelChoices;
  readonly #isCommand: boolean;
  readonly #authority: Authority;
  readonly #isGuest: boolean;

  constructor(
    private readonly scope: Scope,
    private readonly setup: Setup,
    private readonly placement: Placement,
    given: Authority,
  ) {
    const { config, runtime, channels } = setup;
    const { message, route, listeners, screened } = placement;
    this.#isGuest = screened.admitted && screened.guest === true;
    this.#message = message;
    this.#models = new ModelChoices(config, runtime, route.agentId);
    this.#authority = authorityIn(config, route, message, given);
    this.#isCommand = isControlCommand(message, this.#authority, this.#models);
    this.gate = gateMention(config, channels.traits(message.channel), message, {
      agentId: route.agentId,
      agentIds: listeners,
      activation: scope.session()?.overrides.activation,
      isControlCommand: this.#isCommand,
    });
  }

  /** Why it is refused, if it is a command that its sender may not give. */
  refusal(): ReturnType<typeof commandRefusal> {
    const { outcome } = this.gate;
    const explainsStop = outcome === "request" && this.setup.config.commands?.basics !== false;
    return outcome === "history"
      ? undefined
      : commandRefusal(this.#message, this.#authority, this.#models, explainsStop);
  }

  /** What is not addressed to the bot is only ever text: it gives no directive and gets no answer. */
  outcome(): Outcome {
    const { scope, setup, gate } = this;
    const sender = { authority: this.#authority, isGuest: this.#isGuest, models: this.#models };
    const message = this.#message;
    if (gate.outcome === "request") return interpret(message, commandContext(scope, setup, this.placement, sender));
    return { reason: gate.reason, key: gate.key, prompt: { text: agentText(message), directives: {}, steer: false } };
  }

  promptOf({ control, prompt }: Pick<Outcome, "control" | "prompt">): Prompt | undefined {
    const { outcome, reason, key, mentioned } = this.gate;
    const common = {
      mentioned,
      ...(this.#isCommand && { fromCommand: true as const }),
      guest: this.#isGuest,
    };
    if (control?.action === "compact") return { ...common, kind: "compact", text: control.focus ?? "", directives: {} };
    if (!prompt) return undefined;
    const { text, directives, steer } = prompt;
    return {
      kind: outcome === "history" ? "unaddressed" : outcome,
      ...common,
      text,
      directives: steer ? { ...directives, queue: { ...directives.queue, mode: "steer" } } : directives,
      participants: this.placement.broadcast?.participants,
      gate: outcome === "history" ? { reason, key } : undefined,
      claimedBy: outcome === "request" ? this.setup.owners.find((owner) => owner.claims(this.#message))?.id : undefined,
    };
  }
}
