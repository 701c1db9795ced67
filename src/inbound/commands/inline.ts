import type { Directives, SessionOverrides } from "../../../machines/settings.ts";
import type { Obstacle } from "../../agent/model-choices.ts";
import { keyToExceed } from "../../rules/guests.ts";
import { formatDuration } from "./arguments.ts";
import { commandsOpenTo, type DirectiveName, helpText, usageOf, whoMayGive } from "./catalogue.ts";
import {
  chooseModel,
  describeModel,
  describeThinking,
  modelReport,
  obstacleToThinking,
  thinkingReport,
} from "./models.ts";
import type { CommandContext, Outcome } from "./outcome.ts";
import type { InlineCommand, Scanned } from "./parse.ts";
import { describeQueue, type EffectiveSettings, statusText } from "./status.ts";

const TITLES = { queue: "Queue", reasoning: "Reasoning", verbose: "Verbose", think: "Thinking", model: "Model" };

/** Queue options are laid over one by one, so `/queue cap:5` keeps the mode. */
function overlay<T extends Directives>(base: T, { queue, ...levels }: Directives): T {
  return { ...base, ...levels, ...(queue && { queue: { ...base.queue, ...queue } }) };
}

/** Carries out one message's commands in order, so that each sees what the earlier ones set. */
class InlineRun {
  #effective: EffectiveSettings;
  #overrides: SessionOverrides;
  #directives: Directives = {};
  #refusal: { reason: string; key?: string } | undefined;
  /** Text that was meant for one model must not go to another. */
  #dropsRest = false;

  constructor(
    private readonly context: CommandContext,
    private readonly rest: string | undefined,
    private readonly inRoom: boolean,
  ) {
    this.#effective = context.effective;
    this.#overrides = context.overrides;
  }

  outcomeOf(commands: readonly InlineCommand[]): Outcome {
    // The model comes first, since it decides which thinking levels there are.
    const ordered = commands.toSorted((a, b) => Number(b.name === "model") - Number(a.name === "model"));
    // A set, so that repeating a command does not multiply the answer.
    const answers = new Set(ordered.flatMap((command) => this.#obey(command) ?? []));
    const names = [...new Set(commands.map(({ name }) => `/${name}`))].join(", ");
    const text = this.#dropsRest ? undefined : this.rest;
    if (text !== this.rest) answers.add("The rest of your message was not sent to any model.");
    return {
      ...(this.#refusal ?? { reason: `${this.#alone ? "" : "inline "}command ${names}` }),
      ...(this.#overrides !== this.context.overrides && { overrides: this.#overrides }),
      ...(answers.size > 0 && { answer: [...answers].join("\n\n") }),
      ...(text !== undefined && { prompt: { text, directives: this.#directives, steer: false } }),
    };
  }

  get #alone(): boolean {
    return this.rest === undefined;
  }

  /** Returns its answer. */
  #obey({ name, request }: InlineCommand): string | undefined {
    const { authority, models } = this.context;
    const { hidesDetails } = this.context.restrictions;
    if (name === "help")
      return helpText(hidesDetails ? commandsOpenTo(authority, this.context.restrictions) : undefined);
    if (name === "status") {
      const thinking = describeThinking(models, this.#overrides);
      const facts = { ...this.context.status(this.#overrides.model), thinking, hidesDetails };
      return statusText(facts, this.#effective, this.inRoom);
    }
    if (request.kind === "report" && name === "model" && hidesDetails) {
      this.#refusal = { reason: "the model is not shown to guests", key: "guests.showDetails" };
      return "Only people whom this bot's owner has listed or paired can see its model.";
    }
    if (request.kind === "report") return this.#report(name);
    if (request.kind === "invalid") return `\`/${name}\` does not take that, so nothing changed. ${usageOf(name)}`;
    if (authority === "wildcard" && whoMayGive(name) === "named") {
      this.#refusal = { reason: `/${name} is not for senders whom only a wildcard admits`, key: "commands.allowFrom" };
      return `Only people whom this bot's owner has listed or paired can change \`/${name}\`, so nothing changed.`;
    }
    switch (request.kind) {
      case "clear":
        return this.#clear(name);
      case "choose":
        return this.#chooseModel(request.name);
      case "configure":
        this.#dropsRest = true;
        return "`/model` changes only this session. To change a default, edit the config.";
      case "set":
        return this.#set(name, request.directives);
    }
  }

  #valueOf(name: DirectiveName): string {
    if (name === "model") return describeModel(this.context.models, this.#overrides);
    if (name === "think") return describeThinking(this.context.models, this.#overrides);
    return name === "queue" ? describeQueue(this.#effective.queue) : this.#effective[name];
  }

  #report(name: DirectiveName): string {
    if (name === "model") return modelReport(this.context.models, this.#overrides);
    if (name === "think") return thinkingReport(this.context.models, this.#overrides);
    return `${TITLES[name]} is ${this.#valueOf(name)}. ${usageOf(name)}`;
  }

  #confirm(name: DirectiveName): string {
    return `${TITLES[name]} is now ${this.#valueOf(name)}.`;
  }

  #refuse(name: DirectiveName, { problem, key }: Obstacle): string {
    this.#refusal = { reason: `command /${name}, which was refused`, key };
    return `${problem} ${TITLES[name]} is still ${this.#valueOf(name)}.`;
  }

  #tooMuch(name: DirectiveName): string {
    const { cap, debounceMs } = this.context.configured.queue;
    const what = name === "queue" ? `go above cap ${cap} or debounce ${formatDuration(debounceMs)}` : "see more";
    return `Only people whom this bot's owner has listed or paired can ${what}.`;
  }

  #clear(name: DirectiveName): string {
    if (!this.#alone && name !== "model") return `Send \`/${name} reset\` as a message of its own.`;
    const { [name === "think" ? "thinking" : name]: _, ...others } = this.#overrides;
    this.#overrides = others;
    return name === "queue" ? "Queue settings are back to the configured ones." : this.#confirm(name);
  }

  /** Amid other text too it is stored, as in OpenClaw. */
  #chooseModel(name: string): string {
    const choice = chooseModel(this.context.models, name);
    if ("problem" in choice) {
      this.#dropsRest = true;
      return this.#refuse("model", choice);
    }
    if (choice.model === undefined) return this.#clear("model");
    this.#overrides = { ...this.#overrides, ...choice };
    return this.#confirm("model");
  }

  #set(name: DirectiveName, directives: Directives): string | undefined {
    const { thinking } = directives;
    const obstacle = thinking && obstacleToThinking(this.context.models, this.#overrides, thinking);
    const key = keyToExceed(this.context.restrictions, directives, this.context.configured);
    if (key) return this.#refuse(name, { problem: this.#tooMuch(name), key });
    if (obstacle) return this.#refuse(name, obstacle);
    if (!this.#alone) {
      this.#directives = overlay(this.#directives, directives);
      return undefined;
    }
    this.#overrides = overlay(this.#overrides, directives);
    this.#effective = overlay(this.#effective, directives);
    return this.#confirm(name);
  }
}

/** Alone, directives are stored on the session. Amid other text they go with that one prompt. */
export function runInline({ commands, rest }: Scanned, context: CommandContext, inRoom: boolean): Outcome {
  // Before the settings are read, which is work that most messages do not need.
  if (rest !== undefined && commands.length === 0)
    return { reason: "not a command", prompt: { text: rest, directives: {}, steer: false } };
  return new InlineRun(context, rest, inRoom).outcomeOf(commands);
}
