import { agentText, commandText, type InboundMessage } from "../../../machines/message.ts";
import type { ModelChoices } from "../../agent/model-choices.ts";
import { MOST_ARGUMENTS, readArguments, type Request } from "./arguments.ts";
import { type CommandName, commandNamed, type InlineName, isInline, type LeadingName } from "./catalogue.ts";
import { proseWords, type Span, withoutSpans, type Word } from "./words.ts";

export interface InlineCommand extends Span {
  name: InlineName;
  request: Request;
}

/** Text with the inline commands taken out. */
export interface Scanned {
  commands: InlineCommand[];
  /** What is left for the model. Unset if the commands were the whole message. */
  rest?: string;
}

export type Parsed = { kind: "leading"; name: LeadingName; args: string } | ({ kind: "scanned" } & Scanned);

/** Tells the name of a model from any other word. */
export type ModelNames = Pick<ModelChoices, "meanings" | "withAlias">;

const STOP_PHRASE = /^(?:\/?stop|abort|esc|exit|interrupt|halt|please\s+stop)[\p{P}\s]*$/iu;

/** `/name`, `/name:` or `/name:argument`. Any other suffix makes it a path, or a command for another bot. */
function readName(word: string): { name: CommandName; attached: string } | undefined {
  const [, typed, attached = ""] = /^\/([a-z]+)(?::(.*))?$/i.exec(word) ?? [];
  const name = typed === undefined ? undefined : commandNamed(typed);
  return name && { name, attached };
}

/** A model's alias is a command of its own. Only at the start, since further on `/local` is more likely a path. */
function readCommand(word: string, leads: boolean, models: ModelNames): ReturnType<typeof readName> {
  const command = readName(word);
  const isAlias = !command && leads && word.startsWith("/") && models.withAlias(word.slice(1)) !== undefined;
  return isAlias ? { name: "model", attached: word.slice(1) } : command;
}

/** `leads`: nothing but other commands comes before it. */
function readInline(
  word: Word,
  following: readonly Word[],
  leads: boolean,
  models: ModelNames,
): InlineCommand | undefined {
  const { name, attached = "" } = readCommand(word.text, leads, models) ?? {};
  if (name === undefined || !isInline(name)) return undefined;
  const { start, end } = word;
  if (name === "help" || name === "status") {
    return attached === "" ? { name, request: { kind: "report" }, start, end } : undefined;
  }
  const candidates = attached === "" ? following : [{ ...word, text: attached }, ...following];
  const texts = candidates.map(({ text }) => text);
  const [request, used] = readArguments(name, texts, (text) => leads || models.meanings(text).length > 0);
  if (used > 0) return { name, request, start, end: candidates[used - 1]?.end ?? end };
  return { name, request: attached === "" ? request : { kind: "invalid" }, start, end };
}

function findInline(text: string, models: ModelNames): InlineCommand[] {
  if (!text.includes("/")) return [];
  const words = proseWords(text);
  const found: InlineCommand[] = [];
  let leads = true;
  for (const [at, word] of words.entries()) {
    if (word.start < (found.at(-1)?.end ?? 0)) continue;
    const command = readInline(word, words.slice(at + 1, at + 1 + MOST_ARGUMENTS), leads, models);
    if (command) found.push(command);
    else leads = false;
  }
  return found;
}

function isBareDirective({ name, request }: InlineCommand): boolean {
  return request.kind === "report" && name !== "help" && name !== "status";
}

/** Finds the inline commands in `text`. With attachments there is always something left to run. */
export function scan(text: string, hasAttachments: boolean, models: ModelNames): Scanned {
  const found = findInline(text, models);
  const [first] = found;
  if (first === undefined) return { commands: [], rest: text };
  if (withoutSpans(text, found).trim() === "") return { commands: found, ...(hasAttachments && { rest: "" }) };
  if (isBareDirective(first) && text.slice(0, first.start).trim() === "") {
    return { commands: [{ ...first, request: { kind: "invalid" } }] };
  }
  // In "what does /verbose do?" the name is only being talked about.
  const commands = found.filter((command) => !isBareDirective(command));
  return { commands, rest: withoutSpans(text, commands) };
}

/** An adapter may have wrapped the typed text in history, which must stay as it is, or cut its own name out of it. */
function restOfAgentText(message: InboundMessage, { commands, rest }: Required<Scanned>, models: ModelNames): string {
  const whole = agentText(message);
  const typed = commandText(message);
  if (commands.length === 0) return whole;
  const start = whole.lastIndexOf(typed);
  if (start >= 0) return whole.slice(0, start) + rest + whole.slice(start + typed.length);
  const unaddressed = whole.replace(/(?<=\/[a-z]{1,10})@\w+/gi, (suffix) => ":".padEnd(suffix.length));
  const spans = findInline(unaddressed, models).filter((command) => !isBareDirective(command));
  return withoutSpans(whole, spans.slice(-commands.length));
}

/** Reads the sender's own current text, and nothing that was quoted, forwarded or said before. */
export function parse(message: InboundMessage, models: ModelNames): Parsed {
  if (message.forwardedFrom !== undefined) return { kind: "scanned", commands: [], rest: agentText(message) };
  const text = commandText(message);
  const trimmed = text.trim();
  const hasAttachments = (message.attachments?.length ?? 0) > 0;
  if (!hasAttachments && STOP_PHRASE.test(trimmed)) return { kind: "leading", name: "stop", args: "" };

  const [word = ""] = trimmed.split(/\s/, 1);
  const head = readName(word);
  if (head && !isInline(head.name)) {
    return { kind: "leading", name: head.name, args: trimmed.slice(word.length - head.attached.length).trim() };
  }
  const { commands, rest } = scan(text, hasAttachments, models);
  if (rest === undefined) return { kind: "scanned", commands };
  return { kind: "scanned", commands, rest: restOfAgentText(message, { commands, rest }, models) };
}

/** Whether the message is a command and nothing else. */
export function isWholeCommand(parsed: Parsed): boolean {
  return parsed.kind === "leading" || parsed.rest === undefined;
}
