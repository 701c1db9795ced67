import { type Command, Help, type Option } from "commander";
import { table } from "../../config/reference/markdown.ts";
import { sentenceOf, SHARED_FLAGS } from "../declare.ts";

const HEAD = `<!-- Made by \`npm run reference\`. Edit the commands' help in src/cli/ instead. -->

# Command line

Every command, argument and flag of \`chartroom\`, as \`--help\` describes them. In a checkout, \`npm run build\` makes the
command and \`npx chartroom\` runs it.`;

const help = new Help();

/** Help is plain text with `code`. Outside code, Markdown would take `<id>` for a tag. */
const escaped = (text: string): string =>
  text.replace(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));

const isShared = ({ long }: Option): boolean => long !== undefined && SHARED_FLAGS.includes(long);
const leavesOf = (parent: Command): Command[] =>
  parent.commands.flatMap((command) => (command.commands.length > 0 ? leavesOf(command) : [command]));
const nameOf = (command: Command): string =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

function flagRow(option: Option): string[] {
  return [`\`${option.flags}\``, escaped(`${option.mandatory ? "required: " : ""}${help.optionDescription(option)}`)];
}

function flagTables(options: readonly Option[]): string[] {
  const headingOf = (option: Option): string => option.helpGroupHeading ?? "Options:";
  return [...new Set(options.map(headingOf))].map((heading) =>
    table(
      [heading.replace(/:$/, ""), "Meaning"],
      options.filter((option) => headingOf(option) === heading).map(flagRow),
    ),
  );
}

function commandText(command: Command, level: string): string[] {
  const aliases = command.aliases().map((alias) => `\`${alias}\``);
  const described = command.registeredArguments.filter(({ description }) => description);
  const rows = described.map((argument) => [`\`${argument.name()}\``, escaped(help.argumentDescription(argument))]);
  const isGroup = command.commands.length > 0;
  return [
    `${level} ${nameOf(command)}`,
    isGroup ? "" : `\`chartroom ${nameOf(command)} ${command.usage()}\``,
    escaped(command.summary() ? command.description() : sentenceOf(command.description())),
    aliases.length > 0 ? `\`${command.name()}\` can also be written ${aliases.join(" or ")}.` : "",
    rows.length > 0 ? table(["Arguments", "Meaning"], rows) : "",
    ...flagTables(command.options.filter((option) => !isShared(option))),
    ...command.commands.flatMap((child) => commandText(child, `${level}#`)),
  ];
}

/** docs/cli.md. The program's first paragraph says what Chartroom is, and is left out. */
export function commandReference(program: Command): string {
  const [, ...notes] = program.description().split("\n\n");
  const index = program.commands.map((command) => [
    `[\`${command.name()}\`](#${command.name()})`,
    escaped(help.subcommandDescription(command)),
  ]);
  const blocks = [
    HEAD,
    table(["Command", "What it does"], index),
    "## Every command",
    ...notes.map(escaped),
    ...flagTables(leavesOf(program)[0]?.options.filter(isShared) ?? []),
    ...program.commands.flatMap((command) => commandText(command, "##")),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
