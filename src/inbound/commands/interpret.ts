import type { Reason } from "../../../machines/fate.ts";
import { agentText, commandText, type InboundMessage } from "../../../machines/message.ts";
import type { Authority } from "../../rules/access/authority.ts";
import { oneOf } from "./arguments.ts";
import { BASIC_COMMANDS, helpText, type LeadingName, usageOf, whoMayGive } from "./catalogue.ts";
import { runInline } from "./inline.ts";
import { dropLapsedModel } from "./models.ts";
import type { CommandContext, Outcome, Prompt } from "./outcome.ts";
import { isWholeCommand, type ModelNames, parse, type Parsed, scan } from "./parse.ts";

type Effects = Omit<Outcome, "reason">;

const FOCUS_CODE_POINTS = 800;

const ONLY_BASICS = "That command is not open to you. You can use `/help`, `/new` and `/stop`.";
const CANNOT_STOP = "I cannot stop for you here, since this conversation is shared with other people.";

/** Whether a whole command is for this sender. Those that are for owners or approvers are refused with an answer later. */
function mayGive(authority: Authority, parsed: Parsed): boolean {
  if (authority !== "basic") return authority !== "none";
  const commands = parsed.kind === "leading" ? [parsed] : parsed.commands;
  return commands.every(({ name }) => BASIC_COMMANDS.includes(name));
}

/** Whether the message is a command that its sender may give. It skips the debounce and needs no mention. */
export function isControlCommand(message: InboundMessage, authority: Authority, models: ModelNames): boolean {
  if (authority === "none") return false;
  const parsed = parse(message, models);
  return isWholeCommand(parsed) && mayGive(authority, parsed);
}

/**
 * Why the message is refused, if it is a command that its sender may not give.
 * One who may give none gets no reply, unless they wrote a plain word such as "stop" and cannot know it for a command.
 */
export function commandRefusal(
  message: InboundMessage,
  authority: Authority,
  models: ModelNames,
  explainsStop: boolean,
): (Reason & { reply?: string }) | undefined {
  if (authority !== "none" && authority !== "basic") return undefined;
  const parsed = parse(message, models);
  if (!isWholeCommand(parsed) || mayGive(authority, parsed)) return undefined;
  const key = "commands.allowFrom";
  if (authority === "basic")
    return { reason: "the sender may give only /help, /new and /stop", key, reply: ONLY_BASICS };
  const isPlainStop = parsed.kind === "leading" && parsed.name === "stop" && !commandText(message).includes("/");
  return {
    reason: "the sender may not give commands",
    key,
    reply: explainsStop && isPlainStop ? CANNOT_STOP : undefined,
  };
}

/** Decides what an admitted message asks for. Ordinary text comes back as a prompt. */
export function interpret(message: InboundMessage, context: CommandContext): Outcome {
  return dropLapsedModel(context, (current) => outcomeOf(message, current));
}

const asPrompt = (text: string): Prompt => ({ text, directives: {}, steer: false });

function outcomeOf(message: InboundMessage, context: CommandContext): Outcome {
  const { authority, models } = context;
  if (authority === "none" || (authority === "basic" && !isControlCommand(message, authority, models)))
    return { reason: "not a command", prompt: asPrompt(agentText(message)) };
  const parsed = parse(message, models);
  if (parsed.kind === "scanned" && authority === "basic")
    return { reason: "command /help", answer: helpText(BASIC_COMMANDS) };
  if (parsed.kind === "scanned") return runInline(parsed, context, message.peer.kind !== "direct");

  const { name, args } = parsed;
  // An approver's own command never gets this far.
  if (name === "approve" || name === "deny") {
    const answer = `Only an approver can use \`/${name}\`, by typing it.`;
    return { answer, reason: `/${name} is for approvers`, key: "approvals.approvers" };
  }
  if (whoMayGive(name) === "owner" && context.authority !== "owner") {
    const answer = `Only an owner can use \`/${name}\`.`;
    return { answer, reason: `/${name} is for owners`, key: "commands.ownerAllowFrom" };
  }
  return { ...runLeading(name, args, message, context), reason: `command /${name}` };
}

function runLeading(
  name: Exclude<LeadingName, "approve" | "deny">,
  args: string,
  message: InboundMessage,
  context: CommandContext,
): Effects {
  switch (name) {
    case "stop":
      return { control: { action: "stop" }, answer: "Stopped." };
    case "new":
      return {
        control: { action: "reset" },
        ...(runTrailing(args, message, context) ?? { answer: "New session started." }),
      };
    case "usage":
      return { answer: context.usage() };
    case "compact": {
      const focus = Array.from(args).slice(0, FOCUS_CODE_POINTS).join("");
      return { control: { action: "compact", ...(focus !== "" && { focus }) } };
    }
    case "steer": {
      const effects = runTrailing(args, message, context) ?? { answer: usageOf("steer") };
      return { ...effects, ...(effects.prompt && { prompt: { ...effects.prompt, steer: true } }) };
    }
    case "activation":
      return message.peer.kind === "direct"
        ? { answer: "`/activation` works only in rooms." }
        : setActivation(args, context);
    case "send":
      return setSendPolicy(args, context);
  }
}

/** What follows `/new` or `/steer` is a message like any other, if there is anything. */
function runTrailing(text: string, message: InboundMessage, context: CommandContext): Effects | undefined {
  const hasAttachments = (message.attachments?.length ?? 0) > 0;
  if (text === "" && !hasAttachments) return undefined;
  if (context.authority === "basic") return { prompt: asPrompt(text) };
  return runInline(scan(text, hasAttachments, context.models), context, message.peer.kind !== "direct");
}

function setActivation(args: string, { overrides, effective }: CommandContext): Effects {
  const activation = oneOf(["mention", "always"], args);
  if (activation) return { overrides: { ...overrides, activation }, answer: `Activation is now ${activation}.` };
  return { answer: `Activation is ${effective.activation}. ${usageOf("activation")}` };
}

function setSendPolicy(args: string, context: CommandContext): Effects {
  const { sendPolicy, ...others } = context.overrides;
  switch (oneOf(["on", "off", "inherit"], args)) {
    case "on":
      return { overrides: { ...others, sendPolicy: "allow" }, answer: "Sending is now on." };
    case "off":
      return { overrides: { ...others, sendPolicy: "deny" }, answer: "Sending is now off." };
    case "inherit":
      return { overrides: others, answer: "Sending now follows the config." };
    case undefined: {
      const state = sendPolicy === undefined ? "follows the config" : `is ${sendPolicy === "allow" ? "on" : "off"}`;
      return { answer: `Sending ${state}. ${usageOf("send")}` };
    }
  }
}
