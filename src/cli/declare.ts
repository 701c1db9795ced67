import type { Command } from "commander";

/** Loads a command's code only when it is run, so that no command waits for another's imports. */
export function lazily<Name extends string, Args extends unknown[]>(
  load: () => Promise<Record<NoInfer<Name>, (...args: Args) => void | Promise<void>>>,
  name: Name,
): (...args: Args) => Promise<void> {
  return async (...args) => (await load())[name](...args);
}

export function command(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .optionsGroup("Where things are:")
    .option("--config <file>", "the config file (default: <state>/chartroom.json5)")
    .option("--state-dir <dir>", "the state directory (default: ~/.chartroom)")
    .optionsGroup("Options:");
}

export function reportingCommand(parent: Command, usage: string, description: string): Command {
  return command(parent, usage, description).option("--json", "print the result as JSON");
}
