import type { Account } from "../../config/accounts.ts";
import type { Config } from "../../config/schema.ts";
import type { Authority } from "../../rules/access/authority.ts";
import type { Restrictions } from "../../rules/guests.ts";
import { THINKING_LEVELS } from "../../../machines/settings.ts";

const DIRECTIVES = ["model", "think", "queue", "reasoning", "verbose"] as const;

export type DirectiveName = (typeof DIRECTIVES)[number];
/** These also work amid other text. */
export type InlineName = DirectiveName | "help" | "status";
/** These work only as the start of a message, and take the rest of it as their argument. */
export type LeadingName = "new" | "stop" | "compact" | "usage" | "steer" | "activation" | "send" | "approve" | "deny";
export type CommandName = InlineName | LeadingName;

interface Command {
  name: CommandName;
  aliases?: string[];
  args?: string;
  description: string;
  /** `named`: any authorised sender may look, but a wildcard is not enough to change it. */
  who: "authorised" | "named" | "owner" | "approver";
}

const CATALOGUE: readonly Command[] = [
  { name: "help", who: "authorised", description: "List the commands" },
  { name: "status", who: "authorised", description: "Show the model, context and queue" },
  { name: "usage", who: "authorised", description: "Show your tokens and limits" },
  { name: "new", aliases: ["reset"], args: "[text]", who: "authorised", description: "Start with a fresh context" },
  { name: "stop", who: "authorised", description: "Stop the run and drop waiting messages" },
  { name: "compact", args: "[focus]", who: "authorised", description: "Summarise older turns to free context" },
  { name: "steer", aliases: ["tell"], args: "<text>", who: "authorised", description: "Add to the run in progress" },
  {
    name: "model",
    aliases: ["models"],
    args: "[<alias>|<provider/model>|default]",
    who: "named",
    description: "Show or choose the session's model",
  },
  {
    name: "think",
    aliases: ["thinking", "t"],
    args: [...THINKING_LEVELS, "default"].join("|"),
    who: "named",
    description: "Choose how hard the model thinks",
  },
  {
    name: "queue",
    args: "[steer|followup|collect|interrupt|reset] [debounce:<time>] [cap:<n>] [drop:summarize|old|new]",
    who: "authorised",
    description: "Choose what messages do during a run",
  },
  {
    name: "reasoning",
    aliases: ["reason"],
    args: "on|off|stream",
    who: "authorised",
    description: "Show or hide the model's reasoning",
  },
  { name: "verbose", aliases: ["v"], args: "on|off|full", who: "authorised", description: "Show or hide tool calls" },
  { name: "activation", args: "mention|always", who: "owner", description: "Choose whether a room needs a mention" },
  { name: "send", args: "on|off|inherit", who: "owner", description: "Allow or block this session's replies" },
  { name: "approve", args: "<id>", who: "approver", description: "Let a tool call run, or send a draft" },
  { name: "deny", args: "<id> [reason]", who: "approver", description: "Refuse a tool call, or discard a draft" },
];

const BY_WORD = new Map(
  CATALOGUE.flatMap((command) => [command.name, ...(command.aliases ?? [])].map((word) => [word, command] as const)),
);

/** For platforms that show a command menu. */
export const COMMAND_MENU = CATALOGUE.map(({ name, description }) => ({ name, description }));

export function commandMenu(config: Config, account: Account): typeof COMMAND_MENU {
  const native = account.first((settings) => settings.commands?.native) ?? config.commands?.native;
  return native === false ? [] : COMMAND_MENU;
}

/** The command that a name or alias stands for, in any letter case. */
export function commandNamed(word: string): CommandName | undefined {
  return BY_WORD.get(word.toLowerCase())?.name;
}

export function isInline(name: CommandName): name is InlineName {
  return name === "help" || name === "status" || DIRECTIVES.some((directive) => directive === name);
}

export function whoMayGive(name: CommandName): Command["who"] | undefined {
  return BY_WORD.get(name)?.who;
}

function syntaxOf(name: CommandName): string {
  const args = BY_WORD.get(name)?.args;
  return args === undefined ? `\`/${name}\`` : `\`/${name} ${args}\``;
}

export function usageOf(name: CommandName): string {
  return `Use ${syntaxOf(name)}.`;
}

/** What a person has in a session of their own, though they may give no other command. */
export const BASIC_COMMANDS: readonly CommandName[] = ["help", "new", "stop"];

/** What a sender who is no owner or approver can put to use. */
export function commandsOpenTo(authority: Authority, { hidesDetails }: Restrictions): CommandName[] {
  if (authority === "none") return [];
  if (authority === "basic") return [...BASIC_COMMANDS];
  return CATALOGUE.filter(({ name, who }) => {
    if (hidesDetails && (name === "verbose" || name === "reasoning")) return false;
    return who === "authorised" || (who === "named" && authority !== "wildcard");
  }).map(({ name }) => name);
}

export function helpText(only?: readonly CommandName[]): string {
  const listed = CATALOGUE.filter(({ name }) => only?.includes(name) !== false);
  const lines = listed.map(({ name, aliases = [], description, who }) => {
    const forms = [syntaxOf(name), ...aliases.map((alias) => `\`/${alias}\``)].join(" or ");
    return `- ${forms}: ${description}${who === "owner" || who === "approver" ? ` (${who}s only)` : ""}`;
  });
  return ["**Commands**", "", ...lines].join("\n");
}
