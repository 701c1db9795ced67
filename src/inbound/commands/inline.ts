import type { Directives, SessionOverrides } from "../../../machines/settings.ts";
import { type DirectiveName, helpText, usageOf } from "./catalogue.ts";
import type { CommandContext, Outcome } from "./outcome.ts";
import type { InlineCommand, Scanned } from "./parse.ts";
import { describeQueue, type EffectiveSettings, statusText } from "./status.ts";

const TITLES = { queue: "Queue", reasoning: "Reasoning", verbose: "Verbose" };

/** Queue options are laid over one by one, so `/queue cap:5` keeps the mode. */
function overlay<T extends Directives>(base: T, { queue, ...levels }: Directives): T {
  return { ...base, ...levels, ...(queue && { queue: { ...base.queue, ...queue } }) };
}

function valueOf(name: DirectiveName, settings: EffectiveSettings): string {
  return name === "queue" ? describeQueue(settings.queue) : settings[name];
}

function answerTo(
  { name, request }: InlineCommand,
  alone: boolean,
  context: CommandContext,
  inRoom: boolean,
): string | undefined {
  if (name === "help") return helpText();
  if (name === "status") return statusText(context.status(), context.effective, inRoom);
  switch (request.kind) {
    case "report":
      return `${TITLES[name]} is ${valueOf(name, context.effective)}. ${usageOf(name)}`;
    case "invalid":
      return `\`/${name}\` does not take that, so nothing changed. ${usageOf(name)}`;
    case "clear":
      return alone ? "Queue settings are back to the configured ones." : "Send `/queue reset` as a message of its own.";
    case "set":
      return alone ? `${TITLES[name]} is now ${valueOf(name, context.effective)}.` : undefined;
  }
}

/** Alone, directives are stored on the session. Amid other text they go with that one prompt. */
export function runInline({ commands, rest }: Scanned, context: CommandContext, inRoom: boolean): Outcome {
  const alone = rest === undefined;
  // Before the settings are read, which is work that most messages do not need.
  if (!alone && commands.length === 0)
    return { reason: "not a command", prompt: { text: rest, directives: {}, steer: false } };
  let { effective } = context;
  let overrides: SessionOverrides | undefined;
  let directives: Directives = {};
  // A set, so that repeating a command does not multiply the answer.
  const answers = new Set<string>();

  for (const command of commands) {
    const { request } = command;
    if (request.kind === "set" && alone) {
      overrides = overlay(overrides ?? context.overrides, request.directives);
      effective = overlay(effective, request.directives);
    } else if (request.kind === "set") {
      directives = overlay(directives, request.directives);
    } else if (request.kind === "clear" && alone) {
      overrides = { ...(overrides ?? context.overrides) };
      delete overrides.queue;
    }
    const answer = answerTo(command, alone, { ...context, effective }, inRoom);
    if (answer !== undefined) answers.add(answer);
  }

  const names = [...new Set(commands.map(({ name }) => `/${name}`))].join(", ");
  return {
    reason: `${alone ? "" : "inline "}command ${names}`,
    ...(overrides && { overrides }),
    ...(answers.size > 0 && { answer: [...answers].join("\n\n") }),
    ...(!alone && { prompt: { text: rest, directives, steer: false } }),
  };
}
