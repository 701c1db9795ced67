import type { Command } from "commander";

/** Loads a command's code only when it is run, so that no command waits for another's imports. */
export function lazily<Name extends string, Args extends unknown[]>(
  load: () => Promise<Record<NoInfer<Name>, (...args: Args) => void | Promise<void>>>,
  name: Name,
): (...args: Args) => Promise<void> {
  return async (...args) => (await load())[name](...args);
}

/** The flags that every command has. */
export const SHARED_FLAGS = ["--config", "--state-dir"];

export const sentenceOf = (summary: string): string => `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`;

/** A list of commands shows only the summary. The command's own help adds the notes. */
export function command(parent: Command, usage: string, summary: string, notes?: string): Command {
  return parent
    .command(usage)
    .summary(summary)
    .description(notes ? `${sentenceOf(summary)}\n\n${notes}` : sentenceOf(summary))
    .optionsGroup("Where things are:")
    .option("--config <file>", "the config file (default: <state>/chartroom.json5)")
    .option("--state-dir <dir>", "the state directory (default: ~/.chartroom)")
    .optionsGroup("Options:");
}

export function reportingCommand(parent: Command, usage: string, summary: string, notes?: string): Command {
  return command(parent, usage, summary, notes).option("--json", "print the result as JSON");
}
